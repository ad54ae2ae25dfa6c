"""What to tell a user who lacks an optional part of the installation."""

import shlex
import subprocess
import sys
from pathlib import Path

from app.models.errors import BadInput

_ROOT = Path(__file__).parents[2]


def pip_command(*arguments: str) -> str:
    """For the environment that is running, whichever one the user's shell has activated."""
    if getattr(sys, "frozen", False):
        return "A bundle cannot be added to: install Foldstation with pip instead."
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return f"Run: {join([sys.executable, '-m', 'pip', 'install', *arguments])}"


def extra_command(extra: str) -> str:
    """No index has Foldstation, so pip knows its name only where it is installed, as a checkout need not be."""
    if (_ROOT / "pyproject.toml").exists():
        return pip_command("--editable", f"{_ROOT}[{extra}]")
    return pip_command(f"foldstation[{extra}]")


def missing_extra(extra: str, needed_by: str) -> BadInput:
    return BadInput(f"{needed_by} needs the extra foldstation[{extra}]. {extra_command(extra)}")
