"""The evidence behind a proposal. Views draw these by type and know no policy by name."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from app.models.arrays import Floats, HeightImage, Indices, Mask, Points3
from app.models.grid import Grid


@dataclass(frozen=True, eq=False)
class FlowLayer:
    """How far each visible point of the cloth has to travel to its place in the goal."""

    name: str
    grid: Grid
    flow_m: Floats
    """(cells, cells, 2): along the table's x and y."""
    mask: Mask


@dataclass(frozen=True, eq=False)
class HeatLayer:
    """Where a policy would pick or place."""

    name: str
    role: Literal["pick", "place"]
    grid: Grid
    heat: Floats
    """(cells, cells): 0 to 1, relative to the best cell."""
    for_pick_m: tuple[float, float] | None = None
    """Of one among several place maps: the pick that it answers. Views show one of them at a time."""


@dataclass(frozen=True, eq=False)
class KeypointLayer:
    """Named points on the cloth."""

    name: str
    labels: tuple[str, ...]
    points_m: Points3


@dataclass(frozen=True, eq=False)
class GhostLayer:
    """The cloth as it is expected to lie after an action."""

    name: str
    grid: Grid
    mask: Mask
    height_m: HeightImage
    iou: float | None
    """Against the sub-goal, where there is one."""


@dataclass(frozen=True, eq=False)
class DenoisingLayer:
    """Sampled actions on their way from noise."""

    name: str
    ends_m: Floats
    """(steps, samples, pick or place, 2). The last step shows the spread of the policy's answers."""


@dataclass(frozen=True, eq=False)
class GraphLayer:
    """The visible cloth as points, joined where they are near each other."""

    name: str
    points_m: Points3
    edges: Indices
    """(edges, 2)"""
    in_fabric: Mask
    """(edges,): those that run along the fabric, and not from one layer to another."""


type Layer = FlowLayer | HeatLayer | KeypointLayer | GhostLayer | DenoisingLayer | GraphLayer


def with_one_place_map(layers: Sequence[Layer]) -> list[Layer]:
    """Of place maps that each answer another pick, only the first."""
    others = [layer for layer in layers if isinstance(layer, HeatLayer) and layer.for_pick_m][1:]
    return [layer for layer in layers if layer not in others]
