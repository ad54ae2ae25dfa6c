"""Foldstation's Python interface. Names load on first use, so that the command line starts at once."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from app.models.camera import Intrinsics
    from app.models.errors import FoldstationError
    from app.models.frame import Frame
    from app.models.perception.observe import observe
    from app.models.policies.catalogue import load_policy

__all__ = ["FoldstationError", "Frame", "Intrinsics", "load_policy", "observe"]

_HOMES = {
    "FoldstationError": "errors",
    "Frame": "frame",
    "Intrinsics": "camera",
    "load_policy": "policies.catalogue",
    "observe": "perception.observe",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'app' has no attribute {name!r}")
    return getattr(import_module(f"app.models.{_HOMES[name]}"), name)
