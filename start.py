"""Set Embedding Explorer up in `.venv` beside this file, then run it. Needs only Python 3.11 or later.

python start.py                 opens the window
python start.py COMMAND ...     runs one of the app's commands
python start.py --test ...      runs the tests, passing any other arguments to pytest
python start.py --dev           only installs the development tools
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
TWO_WORKERS = ("--numprocesses=2", "--dist=worksteal")


def install(with_tools: bool) -> None:
    """Does nothing if this version of pyproject.toml is installed already."""
    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    stamp = ENVIRONMENT / "installed.txt"
    done = stamp.read_text().split() if stamp.exists() and PYTHON.exists() else []
    if done[:1] == [digest] and ("dev" in done or not with_tools):
        return
    print("Installing into .venv. This happens once, and takes a few minutes.", file=sys.stderr)
    try:
        if not done:
            venv.create(ENVIRONMENT, with_pip=True, clear=True, symlinks=os.name != "nt")
    except (subprocess.CalledProcessError, SystemExit):
        sys.exit("This Python cannot make environments. On Debian or Ubuntu: sudo apt install python3-venv")
    command = [str(PYTHON), "-m", "pip", "install", "--editable", ".[dev]" if with_tools else "."]
    if subprocess.call(command, cwd=ROOT, stdout=sys.stderr):
        sys.exit("The installation failed. Check the messages above, and that this computer is online.")
    stamp.write_text(f"{digest} {'dev' * with_tools}")


def main(arguments: list) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Embedding Explorer needs Python 3.11 or later. The README shows how to get one.")
    mode = arguments[0] if arguments else ""
    install(with_tools=mode in ("--test", "--dev"))
    if mode == "--dev":
        return 0
    if mode == "--test":
        return subprocess.call([str(PYTHON), "-m", "pytest", *TWO_WORKERS, *arguments[1:]], cwd=ROOT)
    return subprocess.call([str(PYTHON), "-m", "embedding_explorer", *arguments])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
