"""Drawing figures where there is no window."""

import functools
import sys

from PySide6.QtGui import QGuiApplication


@functools.cache
def start_qt() -> object:
    """Fonts need an application object, but not a display."""
    # Elsewhere there is always a desktop, and its own platform knows the fonts.
    headless = ["-platform", "offscreen"] if sys.platform == "linux" else []
    return QGuiApplication.instance() or QGuiApplication(["embedding-explorer", *headless])
