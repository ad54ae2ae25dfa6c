"""The product's values as JSON, with their arrays beside it in NumPy's format. Nothing is pickled."""

import io
import json
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from enum import EnumType
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from app.models.action import Move
from app.models.frame import Frame
from app.models.goal import Goal
from app.models.grid import Grid
from app.models.layers import DenoisingLayer, FlowLayer, GhostLayer, GraphLayer, HeatLayer, KeypointLayer
from app.models.motion.plan import MotionPlan
from app.models.observation import Observation
from app.models.proposal import Proposal, Verdict

_TYPES: dict[str, Any] = {
    "Move": Move,
    "Goal": Goal,
    "Grid": Grid,
    "MotionPlan": MotionPlan,
    "Observation": Observation,
    "Proposal": Proposal,
    "Verdict": Verdict,
    "FlowLayer": FlowLayer,
    "HeatLayer": HeatLayer,
    "KeypointLayer": KeypointLayer,
    "GhostLayer": GhostLayer,
    "DenoisingLayer": DenoisingLayer,
    "GraphLayer": GraphLayer,
}
"""These tags and the classes' field names are the stored format, whatever a class comes to be called."""
_TAGS = {kind: tag for tag, kind in _TYPES.items()}


def encode(data: Mapping[str, Any], store_frame: Callable[[Frame], str]) -> tuple[str, bytes | None]:
    arrays: list[np.ndarray] = []

    def plain(value: Any) -> Any:
        if isinstance(value, Frame):
            return {"type": "Frame", "folder": store_frame(value)}
        if isinstance(value, np.ndarray):
            arrays.append(value)
            return {"type": "array", "name": f"arr_{len(arrays) - 1}"}
        if is_dataclass(value):
            kind = Observation if isinstance(value, Observation) else type(value)  # a sub-goal may know its recipe
            return {"type": _TAGS.get(kind, kind.__name__)} | {
                each.name: getattr(value, each.name) for each in fields(value)
            }
        if isinstance(value, BaseModel):
            return value.model_dump(mode="json")
        return value.item() if isinstance(value, np.generic) else str(value)

    text, archive = json.dumps(data, default=plain), io.BytesIO()
    if not arrays:
        return text, None
    np.savez_compressed(archive, *arrays, allow_pickle=False)
    return text, archive.getvalue()


def decode(text: str, archive: bytes | None, folder: Path) -> dict[str, Any]:
    """Values of a type that is not known here stay dictionaries."""
    arrays = np.load(io.BytesIO(archive), allow_pickle=False) if archive else {}

    def typed(entry: dict[str, Any]) -> Any:
        name = entry.get("type", "")
        if name == "Frame":
            return Frame.recorded(folder / entry["folder"])
        if name == "array":
            return arrays[entry["name"]]
        return restore(entry) if name in _TYPES else entry

    return json.loads(text, object_hook=typed)


def restore(entry: Any) -> Any:
    """The value of a plain entry that needs nothing from beside it, such as a move or a verdict."""
    kind = _TYPES[entry["type"]]
    if kind is Observation and "recipe" in entry:
        from app.models.goals.recipe import Recipe
        from app.models.goals.render import RecipeSubgoal  # which loads the simulator

        kind, entry = RecipeSubgoal, entry | {"recipe": Recipe.model_validate(entry["recipe"])}
    return kind(**{each.name: _as(each.type, entry[each.name]) for each in fields(kind) if each.name in entry})


def _as(kind: Any, value: Any) -> Any:
    if isinstance(kind, EnumType):
        return kind(value)
    return tuple(value) if isinstance(value, list) else value
