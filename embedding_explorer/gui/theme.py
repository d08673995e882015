"""Light and dark, following the system unless the user chooses."""

import re
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFontInfo, QIcon, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from embedding_explorer.core.places import resource
from embedding_explorer.gui.figures.style import DARK, LIGHT, Style, mixed

THEMES = {"system": "Follow the system", "light": "Light", "dark": "Dark"}


def current_style() -> Style:
    return DARK if QApplication.palette().window().color() == QColor(DARK.paper) else LIGHT


def icon(name: str) -> QIcon:
    return QIcon(str(resource(f"icons/{name}.svg")))


def apply_theme(window: QWidget, theme: str) -> None:
    dark = (
        QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        if theme == "system"
        else theme == "dark"
    )
    style = DARK if dark else LIGHT
    palette, role = QPalette(QColor(style.panel), QColor(style.paper)), QPalette.ColorRole
    for colour, roles in (
        (style.paper, (role.Window, role.Base, role.ToolTipBase)),
        (style.ink, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
        (style.accent, (role.Highlight, role.Link, role.LinkVisited)),
        (style.on_accent, (role.HighlightedText,)),
        (style.soft_ink, (role.PlaceholderText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    QApplication.setPalette(palette)
    sheet = Template(resource("window.qss").read_text(encoding="utf-8")).substitute(
        vars(style),
        tint=mixed(style.paper, style.accent, 0.2 if dark else 0.11).name(),
        hover=mixed(style.paper, style.ink, 0.07).name(),
        edge=mixed(style.rule, style.muted, 0.5).name(),
        warning_tint=mixed(style.paper, "#ff9500", 0.16).name(),
        tick=LIGHT.accent,
        icons=resource("icons").as_posix(),
    )
    window.setStyleSheet(sheet)


def enlarged_text(zoom: float) -> str:
    """A style sheet that scales the usual text, and every size that the window's own sheet names."""
    named = re.findall(
        r"^(.+?) \{.*font-size: (\d+)px", resource("window.qss").read_text(encoding="utf-8"), re.MULTILINE
    )
    sizes = [("QWidget", QFontInfo(QApplication.font()).pixelSize()), *named]
    return "".join(f"{name} {{ font-size: {round(zoom * int(size))}px; }}" for name, size in sizes) * (
        zoom != 1
    )
