"""Every menu command, in one table."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu

from embedding_explorer.gui.dialogs.manual import ManualDialog
from embedding_explorer.gui.dialogs.word_list import edit_list
from embedding_explorer.gui.opener import recent_paths
from embedding_explorer.gui.theme import THEMES
from embedding_explorer.gui.widgets.parts import Action, fill_menu

if TYPE_CHECKING:
    from embedding_explorer.gui.window import MainWindow


class Command(NamedTuple):
    title: str
    run: Action
    shortcut: str = ""
    enabled: Callable[[], object] = lambda: True


def _menus(window: "MainWindow") -> dict[str, list[Command | None]]:
    """None draws a line."""
    session, opener, keeper, models = window.session, window.opener, window.keeper, window.models_panel

    def has_work() -> object:
        return session.entries or session.corpora

    def can_show(page: str) -> object:
        return page == "Learn" or has_work()

    def has_model() -> object:
        return session.entry

    def has_corpus() -> object:
        return session.corpus

    return {
        "&File": [
            Command("&New workspace", keeper.new, "Ctrl+N"),
            Command("&Open…", opener.ask_for_files, "Ctrl+O"),
            Command("Open a &folder…", opener.ask_for_folder, "Ctrl+Shift+O"),
            Command("Open &vectors…", opener.ask_for_vectors),
            Command("Open a pre&trained encoder…", opener.ask_for_encoder),
            Command("&Paste text…", opener.ask_for_text, "Ctrl+Shift+V"),
            Command("&Get data…", opener.ask_for_data),
            None,
            Command("&Save workspace", keeper.save, "Ctrl+S", has_work),
            Command("Save workspace &as…", lambda: keeper.save(ask=True), "Ctrl+Shift+S", has_work),
            Command("Save a copy &without the text…", keeper.save_without_text, "", lambda: session.entries),
            Command("&Export the figure…", window.export_figure, "Ctrl+E"),
            None,
            Command("&Quit", window.close, "Ctrl+Q"),
        ],
        "&Edit": [Command("&Undo the last removal", session.undo, "Ctrl+Z", lambda: session.undoable)],
        "&Model": [
            Command("&Prepare the corpus…", window.corpus_panel.prepare, "", has_corpus),
            Command("P&hrases…", window.corpus_panel.phrases, "", has_corpus),
            Command("&Train", window.train_panel.train, "Ctrl+T", has_corpus),
            None,
            *(Command(title, run, "", partial(models.applies, title)) for title, run in models.commands()),
        ],
        "&Words": [
            Command("&Find a word", window.start_finding, "Ctrl+F", has_work),
            Command("&Back", lambda: session.step(-1), "Alt+Left", lambda: session.can_step(-1)),
            Command("F&orward", lambda: session.step(1), "Alt+Right", lambda: session.can_step(1)),
            None,
            Command("&New word list…", partial(edit_list, window, session), "", has_work),
        ],
        "&View": [
            *(
                Command(
                    title,
                    partial(window.tabs.setCurrentIndex, at),
                    f"Ctrl+{(at + 1) % 10}",
                    partial(can_show, title),
                )
                for at, title in enumerate(window.pages)
            ),
            None,
            Command("Lay out with another &seed…", window.map_page.choose_seed, "", has_model),
            Command("&Full screen", window.toggle_full_screen, "F11"),
            None,
        ],
        "&Help": [
            Command("Ma&nual", lambda: ManualDialog(window).show(), "Shift+F1"),
            Command("&Lessons", partial(window.show_page, "Learn"), "F1"),
            Command("Try the &sample", opener.try_sample),
            Command("Open the starter &vectors", opener.open_starter),
            None,
            Command("Add to the applications &menu", window.add_shortcut),
            Command("&About", window.about),
        ],
    }


def add_menus(window: "MainWindow") -> dict[str, QAction]:
    """Returns the actions by title."""
    actions, menus, rules = {}, {}, []
    for name, commands in _menus(window).items():
        menu = menus[name] = window.menuBar().addMenu(name)
        for command in commands:
            if command is None:
                menu.addSeparator()
                continue
            action = actions[command.title.replace("&", "")] = menu.addAction(command.title)
            action.setShortcut(QKeySequence(command.shortcut))
            action.triggered.connect(lambda checked=False, run=command.run: run())
            rules.append((action, command.enabled))

    def enable(*ignored: object) -> None:
        for action, enabled in rules:
            action.setEnabled(bool(enabled()))

    session = window.session
    for signal in (
        session.corpus_changed,
        session.models_changed,
        session.model_changed,
        session.word_changed,
        session.undo_changed,
    ):
        signal.connect(enable)
    enable()

    recent = QMenu("Open &recent", window)
    menus["&File"].insertMenu(actions["Paste text…"], recent)
    _fill_when_shown(
        recent, lambda: [(path.name, partial(window.opener.open, [path])) for path in recent_paths()]
    )
    lists = menus["&Words"].addMenu("&Edit a word list")
    _fill_when_shown(
        lists, lambda: [(name, partial(edit_list, window, session, name)) for name in session.word_lists]
    )
    themes = QActionGroup(window)
    for key, title in THEMES.items():
        action = actions[title] = themes.addAction(menus["&View"].addAction(title))
        action.setCheckable(True)
        action.setChecked(key == window.theme)
        action.triggered.connect(lambda checked=False, key=key: window.set_theme(key))
    return actions


def _fill_when_shown(menu: QMenu, entries: Callable[[], list[tuple[str, Action]]]) -> None:
    menu.aboutToShow.connect(lambda: fill_menu(menu, entries()))
