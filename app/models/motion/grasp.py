"""Where and how the fingers take the cloth: DRAPER's grasp protocol, with SSFold's alignment as the other choice."""

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from app.models.action import Move
from app.models.arrays import Points2
from app.models.layout import Layout
from app.models.observation import Observation

_EDGE_SPAN_M = 0.015
_AROUND_M = np.array(list(product(np.linspace(-0.012, 0.012, 7), repeat=2)))
_FURTHEST_INSETS = 4.0
"""A 30° corner has room for the inset this many insets from its point; a pick goes no further."""


@dataclass(frozen=True, eq=False)
class Grasp:
    """A move as a gripper makes it."""

    pick_m: Points2
    place_m: Points2
    yaw_rad: float
    """The direction along which the fingers close. They are alike after half a turn."""
    lift_m: float | None
    long_way: bool = False
    """The wrist takes the further of its two half turns."""
    swing_rad: float = 0.0
    """Of the elbow of an arm with seven joints, away from where its home has it."""


def grasp_for(move: Move, observation: Observation, layout: Layout) -> Grasp:
    ends_m = drawn_inside(np.array(move.pick_m[:2]), np.array(move.place_m[:2]), observation, layout.grasp_inset_m)
    return Grasp(*ends_m, _yaw_rad(move, observation, layout), move.lift_m)


def drawn_inside(
    pick_m: Points2, place_m: Points2, observation: Observation, inset_m: float
) -> tuple[Points2, Points2]:
    """The pick within the mask. The place shifts as its mirror image in the fold line, so the fold stays the same."""
    shift_m = _inside_m(pick_m, observation, inset_m) - pick_m
    across_m = place_m - pick_m
    if np.linalg.norm(across_m) > 2 * np.linalg.norm(shift_m):
        mirrored_m = shift_m - 2 * across_m * (shift_m @ across_m) / (across_m @ across_m)
    else:  # a nudge, whose fold line the new pick would lie beyond
        mirrored_m = shift_m
    return pick_m + shift_m, place_m + mirrored_m


def top_m(observation: Observation, point_m: Points2) -> float:
    """The cloth's height around a point. The point itself is usually on an edge, where the picture fades to 0."""
    return max(0.0, float(np.percentile(observation.grid.sample(observation.height_m, point_m[:2] + _AROUND_M), 90)))


def _inside_m(pick_m: Points2, observation: Observation, inset_m: float) -> Points2:
    """The nearest point that lies `inset_m` inside the mask, or as far as a narrow part of the cloth allows."""
    if not inset_m:
        return pick_m
    grid = observation.grid
    # No cell that matters is further off than the nearest one of the outline, and the insets beyond it.
    reach_m = np.linalg.norm(observation.outline_m - pick_m, axis=1).min() + (_FURTHEST_INSETS + 1) * inset_m
    middle, reach = grid.to_cells(pick_m), reach_m / grid.cell_m + 3
    (left, top), (right, bottom) = np.maximum([middle - reach, middle + reach + 1], 0).astype(int)
    part, depths_m = np.s_[top:bottom, left:right], np.zeros(observation.mask.shape, np.float32)
    to_outside = cv2.distanceTransform(observation.mask[part].astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    depths_m[part] = (to_outside - 0.5) * grid.cell_m
    if grid.sample(depths_m, [pick_m])[0] >= inset_m:
        return pick_m
    rows, columns = (np.argwhere(observation.mask[part]) + np.array([top, left])).T
    cells_m = grid.to_table(np.column_stack([columns, rows]))
    distances_m = np.linalg.norm(cells_m - pick_m, axis=1)
    near = distances_m <= distances_m.min() + _FURTHEST_INSETS * inset_m
    shortfalls_m = np.maximum(inset_m - depths_m[rows, columns][near], 0.0)
    return cells_m[near][np.lexsort([distances_m[near], shortfalls_m])[0]]


def _yaw_rad(move: Move, observation: Observation, layout: Layout) -> float:
    if move.yaw_rad is not None:
        return move.yaw_rad
    if layout.grasp_yaw == "along-move":
        x, y, _ = np.subtract(move.place_m, move.pick_m)
        return float(np.arctan2(y, x))
    outline_m = observation.outline_m
    nearest = np.linalg.norm(outline_m - move.pick_m[:2], axis=1).argmin()
    span = max(1, round(_EDGE_SPAN_M / observation.grid.cell_m))
    x, y = outline_m[(nearest + span) % len(outline_m)] - outline_m[(nearest - span) % len(outline_m)]
    return float(np.arctan2(y, x) + np.pi / 2)
