"""Errors that a user can act on. Each message says what happened and what to do, in a line."""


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
