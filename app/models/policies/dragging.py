"""Where the arms cannot make a fold, a drag that brings the cloth to where they can."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice, product

import cv2
import numpy as np

from app.models.action import Action, Move, Primitive
from app.models.arrays import Points2
from app.models.cloth.folds import hull_corners
from app.models.cloth.pbd import ParticleCloth
from app.models.errors import BadInput, UnsafeMotion
from app.models.geometry import lifted, similarity
from app.models.layout import Layout
from app.models.motion.limits import check_plan
from app.models.motion.planner import PlannedAction, plan_action
from app.models.motion.primitives import Drag, PickPlace
from app.models.motion.waypoints import GripperPoses
from app.models.observation import Observation
from app.models.policies.built_in import moves_for
from app.models.tracking.context import Context, Planner
from app.models.tracking.reachable_region import ReachableRegion

_LENGTHS_M = 0.06, 0.09, 0.13, 0.18, 0.24
_SLANTS_RAD = 0.0, -0.25, 0.25
_SHORTFALL = 0.06
"""In cloth sizes: the cloth gives before it follows."""
_LEAST_ROOM_M, _AMPLE_ROOM_M = 0.01, 0.06
_ROOM_WORTH, _ONE_ARM_COST_M, _SLANT_COST_M = 1.5, 0.03, 0.15
_MOST_TRIED = 10
_MOST_DISTORTION = 0.07
"""In cloth sizes: how far the twin may expect any point to stray from a rigid slide."""


def drag_before(moves: Action, context: Context, arms: int) -> tuple[Action, str] | None:
    """The drag and why it is needed. None where the moves can be made as the cloth lies, or after no drag either."""
    seen, layout = context.observation, context.setting.layout
    if layout is None or context.goal is None or context.setting.fixed_goal:
        return None
    plan = context.setting.planner or partial(_plan_for_tips, layout)
    if not (reason := refusal_of(plan, moves, seen)):
        return None
    for drag, shift_m in islice(_pulls(moves, context, layout, arms), _MOST_TRIED):
        pulls = tuple(replace(move, primitive=Primitive.DRAG) for move in moves_for(drag, seen))
        there = seen.moved(similarity(shift=shift_m))
        fold = tuple(_shifted(move, shift_m) for move in moves)
        if not (refusal_of(plan, fold, there) or refusal_of(plan, pulls, seen) or _distorts(pulls, context.twin)):
            return pulls, reason
    return None


def _shifted(move: Move, shift_m: Points2) -> Move:
    """Only to be planned, so its pixels stay."""
    pick_m, place_m = np.add([move.pick_m, move.place_m], lifted(shift_m)).tolist()
    return replace(move, pick_m=tuple(pick_m), place_m=tuple(place_m))


def _plan_for_tips(layout: Layout, moves: Action, observation: Observation) -> PlannedAction:
    return plan_action(moves, observation, layout, GripperPoses.at_home(layout), partial(check_plan, layout=layout))


def refusal_of(plan: Planner, moves: Action, observation: Observation) -> str | None:
    try:
        plan(moves, observation)
    except UnsafeMotion as refusal:
        return str(refusal)
    except BadInput:  # no drag mends that, and whoever plans the moves will say so
        return None
    return None


def _pulls(moves: Action, context: Context, layout: Layout, arms: int) -> Iterator[tuple[Drag, Points2]]:
    """With the shift that each gives, short ones that leave room first. The cloth stays in view, and meets nothing."""
    seen, size_m = context.observation, context.size_m
    region, hull_m = ReachableRegion(seen, size_m, None), cv2.convexHull(seen.outline_m.astype(np.float32))[:, 0]
    ends_m, found = PickPlace.of(moves).ends_m.reshape(-1, 2), []
    for (picks_m, bearing_rad, cost_m), length_m in product(_grasps(seen, arms), _LENGTHS_M):
        way = np.array([np.cos(bearing_rad), np.sin(bearing_rad)])
        drag, shift_m = Drag(picks_m, picks_m + (length_m + _SHORTFALL * size_m) * way), length_m * way
        in_view_m = region.around_m(np.vstack([hull_m, ends_m]) + shift_m).min()
        room_m = min(float(layout.room_m(ends_m + shift_m).min()), float(in_view_m))
        if room_m > _LEAST_ROOM_M and layout.room_m(drag.ends_m.reshape(-1, 2)).min() > 0:
            found.append((length_m + cost_m - _ROOM_WORTH * min(room_m, _AMPLE_ROOM_M), drag, shift_m))
    for _, drag, shift_m in sorted(found, key=lambda each: each[0]):
        if not _sweeps_something(np.vstack([hull_m, hull_m + shift_m]), context, layout):
            yield drag, shift_m


def _grasps(seen: Observation, arms: int) -> Iterator[tuple[Points2, float, float]]:
    """Picks, the bearing of their pull, and what is against them. Cloth can only be pulled, and by its corners."""
    corners_m = seen.outline_m[hull_corners(seen.outline_m, seen.size_m)]
    for corner_m, next_m in zip(corners_m, np.roll(corners_m, 1, axis=0), strict=True):
        outwards, side = complex(*(corner_m - seen.middle_m)), complex(*(next_m - corner_m))
        yield corner_m[None], float(np.angle(outwards)), _ONE_ARM_COST_M
        normal = 1j * side * np.sign((outwards / (1j * side)).real)
        for slant_rad in _SLANTS_RAD if arms == 2 else ():
            yield np.array([corner_m, next_m]), float(np.angle(normal)) + slant_rad, _SLANT_COST_M * abs(slant_rad)


def _sweeps_something(points_m: Points2, context: Context, layout: Layout) -> bool:
    """The gate minds the arms, and not the cloth that trails behind them."""
    swept_m, top_m = cv2.convexHull(points_m.astype(np.float32)), context.observation.height_m.max()
    for _, low_m, high_m in context.setting.obstacles.with_declared(layout):
        box_m = np.array([low_m[:2], (high_m[0], low_m[1]), high_m[:2], (low_m[0], high_m[1])], np.float32)
        if low_m[2] < top_m + layout.clearance_m and cv2.intersectConvexConvex(swept_m, box_m)[0] > 0:
            return True
    return False


def _distorts(pulls: Action, twin: ParticleCloth | None) -> bool:
    if twin is None:
        return False
    before, after = (cloth.positions_m[:, :2] @ [1, 1j] for cloth in (twin, twin.after(PickPlace.of(pulls))))
    before, after = before - before.mean(), after - after.mean()
    turned = before * np.exp(1j * np.angle(after @ before.conj()))
    return bool(np.abs(after - turned).max() > _MOST_DISTORTION * twin.mesh.size_m)
