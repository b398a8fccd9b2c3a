"""Set up .venv with the pinned packages, then open the dashboard or run the tests.

python3 scripts/start.py [--port N]      the dashboard
python3 scripts/start.py test [ARGS]     the tests; ARGS go to pytest
python3 scripts/start.py setup           only install, developer tools included
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def python(*arguments: str) -> None:
    if status := subprocess.call([PYTHON, *arguments], cwd=ROOT):
        sys.exit(status)


def install(target: str) -> None:
    """Does nothing if the same was installed before from the same lists, so later starts work offline."""
    wanted = str(ROOT) + "".join(
        (ROOT / name).read_text("utf-8") for name in ("requirements.txt", "pyproject.toml")
    )
    stamp = ENVIRONMENT / f"installed{target}.txt"
    if stamp.exists() and stamp.read_text("utf-8") == wanted:
        return
    print("Installing into .venv. The first time, this takes a few minutes.", file=sys.stderr)
    venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    python("-m", "pip", "install", "--quiet", "--requirement", "requirements.txt", "--editable", target)
    stamp.write_text(wanted, "utf-8")


def install_browser() -> None:
    """The system's Chromium if there is one or it can be installed; otherwise Playwright's own."""
    if shutil.which("chromium"):
        return
    if Path("/etc/debian_version").exists() and os.geteuid() == 0:
        subprocess.call(["apt-get", "update", "-qq"])
        subprocess.call(["apt-get", "install", "-qq", "--yes", "chromium"])
    if not shutil.which("chromium"):
        python("-m", "playwright", "install", "chromium")


def main(arguments: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Dual-SVDAE needs Python 3.11 or later. Install it, and run this script with it.")
    if arguments[:1] == ["setup"]:
        install(".[test,lint]")
    elif arguments[:1] == ["test"]:
        install(".[test]")
        install_browser()
        python("-m", "pytest", *arguments[1:])
    else:
        install(".")
        python("-m", "dualsvdae", "app", *arguments)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
