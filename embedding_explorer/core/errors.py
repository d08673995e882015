"""The exceptions that the window and the command line show as a message, not a traceback."""


class UserError(Exception):
    """Something that the user can put right. The message names the cause and the way out."""


class LimitError(UserError):
    """Input past one of the stated limits, or a job that does not fit in memory."""


class Cancelled(Exception):
    """Raised inside a long function when its `Progress` is cancelled."""


def explain(error: BaseException) -> str:
    """What to tell the user about an error that no check foresaw."""
    if isinstance(error, MemoryError):
        return "The computer ran out of memory. Close other programs, or try a smaller job."
    return f"Something went wrong inside the app ({error!r}). Your work is still here."
