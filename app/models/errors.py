"""Errors that a user can act on. Each message says what happened and what to do, in a line."""

import difflib
from collections.abc import Iterable


class FoldstationError(Exception):
    """The root of every error that is shown without a traceback."""


class BadInput(FoldstationError, ValueError):
    """A file, an argument or a click that cannot be used."""


class NoCloth(BadInput):
    """The picture shows no cloth."""


class ClothOutOfView(BadInput):
    """The cloth runs over the edge of the picture."""


class UnknownDepthUnit(BadInput):
    """A stored depth picture whose unit no file gives."""


class UnsafeMotion(FoldstationError):
    """The safety gate refused a motion; nothing has moved."""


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
