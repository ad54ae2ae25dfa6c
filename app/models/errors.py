"""Errors that a user can act on. Each message says what happened and what to do, in a line."""

import difflib
import shlex
import subprocess
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple


class FoldstationError(Exception):
    """The root of every error that is shown without a traceback."""


class BadInput(FoldstationError, ValueError):
    """A file, an argument or a click that cannot be used."""


class NoCloth(BadInput):
    """The picture shows no cloth."""


class ClothOutOfView(BadInput):
    """The cloth runs over the edge of the picture."""


class UnknownDepthUnit(BadInput):
    """A stored depth picture whose unit no file gives, or is given in two ways."""


class Link(NamedTuple):
    """A part of an arm, by their names."""

    arm: str
    part: str = "fingers"


class UnsafeMotion(FoldstationError):
    """The safety gate refused a motion; nothing has moved."""

    def __init__(
        self,
        problem: str,
        place_m: Iterable[float] | None = None,
        link: Link | None = None,
        joints_rad: Mapping[str, Iterable[float]] | None = None,
    ) -> None:
        super().__init__(problem)
        self.place_m = None if place_m is None else tuple(map(float, place_m))
        """Where the tip would be, in the table frame."""
        self.link = link
        """What would break the limit."""
        self.joints_rad = {arm: tuple(map(float, angles)) for arm, angles in (joints_rad or {}).items()}
        """The posture of each arm at that instant, where joints were checked."""


class DeviceFault(FoldstationError):
    """A camera, an arm or a gripper failed or went silent."""


class StorageFault(FoldstationError):
    """Something could not be written."""


def choices(name: object, valid: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest valid one, and all of them."""
    valid = list(valid)
    nearest = difflib.get_close_matches(str(name), valid, n=1)
    guess = f"Did you mean '{nearest[0]}'? " if nearest else ""
    return f"{guess}Valid choices: {', '.join(valid)}."


def require_known_version(version: object, newest: int, name: object) -> None:
    """Ask before anything else is read: what a newer file lacks or adds would be a misleading complaint."""
    if str(version) not in map(str, range(1, newest + 1)):
        raise BadInput(f"{name} has format version {version}; this Foldstation reads up to {newest}. Upgrade it.")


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
