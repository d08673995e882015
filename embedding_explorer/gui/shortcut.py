"""Putting the app in the system's menu of applications, for this user alone."""

import os
import plistlib
import re
import shlex
import subprocess
import sys
from pathlib import Path

import platformdirs

from embedding_explorer import __version__
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.places import APP_NAME, TITLE, resource

_LAUNCH = ("-c", "from embedding_explorer.cli.main import window; window()")
# The paths arrive in the environment, so that nothing in them is read as PowerShell.
_LINK_SCRIPT = (
    "$link = (New-Object -ComObject WScript.Shell).CreateShortcut($env:LINK); "
    "$link.TargetPath = $env:TARGET; "
    "$link.Arguments = $env:ARGUMENTS; $link.IconLocation = $env:ICON; $link.Save()"
)


def make_shortcut(system: str = sys.platform) -> Path:
    """Returns what it made. The shortcut starts this installation, and must be made again if that moves."""
    try:
        return {"win32": _start_menu_link, "darwin": _application_bundle}.get(system, _desktop_entry)()
    except (OSError, subprocess.CalledProcessError) as error:
        raise UserError(f"Could not make the shortcut: {error}.") from error


def describe_shortcut(path: Path) -> str:
    return f"Made {path}. Delete it to remove the app from the menu."


def _desktop_entry() -> Path:
    def quoted(argument: str) -> str:
        return '"' + re.sub(r'(["`$\\])', r"\\\1", argument).replace("\\", "\\\\").replace("%", "%%") + '"'

    path = platformdirs.user_data_path("applications") / f"{APP_NAME}.desktop"
    entry = {
        "Type": "Application",
        "Name": TITLE,
        "Comment": "Train word embeddings on your own text, and understand them",
        "Exec": " ".join([*map(quoted, (sys.executable, *_LAUNCH)), "%F"]),
        "Icon": resource("icons/app.svg"),
        "Categories": "Science;",
        "StartupWMClass": TITLE,
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        "[Desktop Entry]\n" + "".join(f"{key}={value}\n" for key, value in entry.items()), encoding="utf-8"
    )
    return path


def _application_bundle() -> Path:
    path = Path.home() / "Applications" / f"{TITLE}.app"
    about = {
        "CFBundleName": TITLE,
        "CFBundleExecutable": APP_NAME,
        "CFBundleIconFile": "app.icns",
        "CFBundlePackageType": "APPL",
        "CFBundleShortVersionString": __version__,
        "NSHighResolutionCapable": True,
    }
    files = {
        "Info.plist": plistlib.dumps(about),
        "Resources/app.icns": resource("icons/app.icns").read_bytes(),
        f"MacOS/{APP_NAME}": f"#!/bin/sh\nexec {shlex.join([sys.executable, *_LAUNCH])}\n".encode(),
    }
    for name, data in files.items():
        (path / "Contents" / name).parent.mkdir(parents=True, exist_ok=True)
        (path / "Contents" / name).write_bytes(data)
    (path / "Contents/MacOS" / APP_NAME).chmod(0o755)
    return path


def _start_menu_link() -> Path:
    path = Path(os.environ["APPDATA"], "Microsoft/Windows/Start Menu/Programs", f"{TITLE}.lnk")
    given = {
        "LINK": str(path),
        "TARGET": str(Path(sys.executable).with_name("pythonw.exe")),
        "ARGUMENTS": subprocess.list2cmdline(_LAUNCH),
        "ICON": str(resource("icons/app.ico")),
    }
    subprocess.run(
        ["powershell", "-NoProfile", "-Command", _LINK_SCRIPT],
        env=os.environ | given,
        check=True,
        capture_output=True,
    )
    return path
