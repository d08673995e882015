"""Writing, renaming and deleting a word list."""

from PySide6.QtWidgets import QWidget

from embedding_explorer.core.errors import UserError
from embedding_explorer.gui.dialogs import asking
from embedding_explorer.gui.dialogs.simple import TextDialog
from embedding_explorer.gui.session import Session
from embedding_explorer.text.word_lists import format_words, parse_words

_LONGEST_EDITABLE_LIST = 20_000


def edit_list(parent: QWidget, session: Session, old_name: str = "") -> None:
    def accept(name: str, text: str) -> None:
        if name != old_name and name in session.word_lists:
            raise UserError("There is already a list of that name.")
        if old_name and name != old_name and text.strip():
            session.word_lists = {key: words for key, words in session.word_lists.items() if key != old_name}
        session.set_list(name if text.strip() else old_name, parse_words(text))

    if len(session.word_lists.get(old_name, ())) > _LONGEST_EDITABLE_LIST:
        if asking.choose(parent, "This list is too long to edit as text. Delete it?", ["Delete"]):
            session.set_list(old_name, ())
        return
    help = "Words, separated by spaces, commas or lines. Leave it empty to delete the list."
    TextDialog(
        parent,
        "Word list",
        help,
        accept,
        old_name or "My list",
        format_words(session.word_lists.get(old_name, ())),
    ).open()
