"""The exceptions that the window and the command line show as a message, not a traceback."""


class UserError(Exception):
    """Something that the user can put right. The message names the cause and the way out."""


class LimitError(UserError):
    """Input past one of the stated limits, or a job that does not fit in memory."""


class Cancelled(Exception):
    """Raised inside a long function when its `Progress` is cancelled."""
