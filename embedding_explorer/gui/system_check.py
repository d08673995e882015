"""Naming the system packages that Qt lacks on Linux, before it aborts without saying."""

import ctypes
import os
import sys

from embedding_explorer.core.errors import UserError

# library → (Debian and Ubuntu, Fedora)
_FOR_DRAWING = {
    "libEGL.so.1": ("libegl1", "libglvnd-egl"),
    "libGL.so.1": ("libgl1", "libglvnd-glx"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon"),
}
_FOR_X11 = {
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm"),
    "libxcb-image.so.0": ("libxcb-image0", "xcb-util-image"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms"),
    "libxcb-render-util.so.0": ("libxcb-render-util0", "xcb-util-renderutil"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
}


def check_system(*, window: bool) -> None:
    """Figures need the drawing libraries. A window also needs a display."""
    if sys.platform != "linux":
        return
    platform = os.environ.get("QT_QPA_PLATFORM") or (
        "wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb"
    )
    on_x11 = window and platform == "xcb"
    missing = [
        names
        for library, names in (_FOR_DRAWING | (_FOR_X11 if on_x11 else {})).items()
        if not _loads(library)
    ]
    if missing:
        debian, fedora = (" ".join(names) for names in zip(*missing, strict=True))
        raise UserError(
            "Qt needs system libraries that are not installed.\n"
            f"  Debian or Ubuntu:  sudo apt install {debian}\n"
            f"  Fedora:            sudo dnf install {fedora}"
        )
    if on_x11 and not os.environ.get("DISPLAY"):
        raise UserError("There is no display to open the window on. The commands need none: see --help.")


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
