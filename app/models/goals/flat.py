"""The flat cloth, pictured or known by its sides alone, and as a sub-goal."""

from dataclasses import replace

import cv2
import numpy as np

from app.models.arrays import Affine, Points2
from app.models.camera import Intrinsics, Viewpoint, looking_down
from app.models.errors import BadInput
from app.models.frame import Frame
from app.models.geometry import similarity
from app.models.goal import FLATTEN, Goal
from app.models.goals.alignment import align_goal, subgoal_shown
from app.models.layout import Layout
from app.models.observation import Observation
from app.models.perception.flatness import height_levels_m, is_heap
from app.models.perception.observe import observe

SIDES_M = 0.05, 2.5
_THICKNESS_M = 0.003
_PIXELS = 400
_HIDDEN_PER_HEIGHT = 17.0
_STILL_FLAT_COVERAGE = 0.9


def flat_towel(width_m: float, length_m: float) -> Observation:
    """It lies at the table's origin, as a camera straight above would see it."""
    for side_m in (width_m, length_m):
        if not SIDES_M[0] <= side_m <= SIDES_M[1]:
            raise BadInput(f"A cloth's side is {SIDES_M[0]} to {SIDES_M[1]} metres, not {side_m:g}.")
    height_m = 2 * max(width_m, length_m)
    view = Viewpoint(Intrinsics.centred(_PIXELS, _PIXELS, 1.5 * _PIXELS), looking_down(height_m))
    points_m = view.to_table(np.dstack(np.meshgrid(*[np.arange(_PIXELS)] * 2)), _THICKNESS_M)
    mask = (np.abs(points_m[..., 0]) <= width_m / 2) & (np.abs(points_m[..., 1]) <= length_m / 2)
    depth_m = (height_m - _THICKNESS_M * mask).astype(np.float32)
    return observe(
        Frame(depth_m=depth_m, mask=mask, intrinsics=view.intrinsics, table_from_camera=view.table_from_camera)
    )


def flat_over(flat: Observation, heap: Observation) -> Observation:
    """The flat cloth laid on the heap, with their long sides and middles together."""
    return flat.moved(box_pose(heap.outline_m) @ np.linalg.inv(box_pose(flat.outline_m)))


def box_pose(points_m: Points2) -> Affine:
    """Of the smallest rectangle around the points, with x along its long side."""
    middle_m, (across_m, along_m), turn_deg = cv2.minAreaRect(points_m.astype(np.float32))
    return similarity(np.radians(turn_deg + 90 * (along_m > across_m)), middle_m)


def flatten_goal(flat: Observation, heap: Observation) -> Goal:
    return Goal(FLATTEN, (flat_over(flat, heap),), flattens=True)


def needs_flattening(goal: Goal, flat: Observation, current: Observation) -> bool:
    """Whether the cloth is neither at the start of an aligned goal, nor anywhere on the way."""
    if current.area_m2 >= _STILL_FLAT_COVERAGE * flat.area_m2:  # as a larger cloth does while still a heap
        return current is not flat and is_heap(current) and not is_heap(flat) and subgoal_shown(goal, current) is None
    return goal.start is not None and subgoal_shown(goal, current) is None


def after_flattening(goal: Goal, flat: Observation, heap: Observation) -> Goal:
    """The goal with flattening as its first sub-goal."""
    return replace(goal, subgoals=(flat_over(flat, heap), *goal.subgoals), flattens=True, vertex_cells=())


def laid_on_flattened(goal: Goal, flat: Observation, current: Observation, layout: Layout | None = None) -> Goal:
    """The folds of a goal that begins with flattening, aligned to where the cloth has come to lie."""
    there = flat_over(flat, current)
    folds = align_goal(replace(goal, subgoals=goal.subgoals[1:]), current, there, layout)
    return replace(folds, subgoals=(there, *folds.subgoals))


def guessed_flat(heap: Observation, least_m2: float = 0.0) -> Observation:
    """A square towel for a cloth that was never seen flat. The higher a heap, the more of it is hidden."""
    low_m, _, _ = height_levels_m(heap)
    rise = (heap.height_m[heap.mask].mean() - min(low_m, 0.015 * heap.size_m)) / heap.size_m
    area_m2 = max(heap.area_m2 * float(np.clip(1 + _HIDDEN_PER_HEIGHT * rise, 1, 3.5)), least_m2)
    side_m = float(np.clip(np.sqrt(area_m2), *SIDES_M))
    return flat_towel(side_m, side_m)
