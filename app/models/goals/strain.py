"""How hard a goal is for a cell's arms where it lies, by their reach and separation."""

from itertools import pairwise

import numpy as np

from app.models.arrays import Affine
from app.models.cloth.folds import hull_corners, mirror_fold
from app.models.geometry import transform
from app.models.goal import Goal
from app.models.goals.creases import crease_between
from app.models.layout import Layout
from app.models.motion.planner import fits_together
from app.models.motion.primitives import PickPlace

_SPARE_REACH_M = 0.03
"""Nearer the limit an arm is stretched, and its links may yet refuse."""
_IN_TURN, _STRETCHED, _OUT_OF_REACH = 1, 2, 10


class Strain:
    def __init__(self, goal: Goal, layout: Layout) -> None:
        """The goal has a start. Sub-goals that show no straight crease do not count."""
        assert goal.start
        self._layout, self._actions = layout, list[PickPlace]()
        size_m = goal.start.size_m
        for before, after in pairwise((goal.start, *goal.subgoals)):
            corners_m = before.outline_m[hull_corners(before.outline_m, size_m)]
            if len(corners_m) and (crease := crease_between(before, after, size_m)):
                ends_m = crease.point_m - crease.towards, crease.point_m + crease.towards
                self._actions.append(mirror_fold(corners_m, *ends_m, size_m))

    def __call__(self, new_from_old: Affine) -> int:
        """0 where every fold can be made at once and with reach to spare."""
        return sum(self._of(PickPlace(*transform(new_from_old, each.ends_m))) for each in self._actions)

    def _of(self, action: PickPlace) -> int:
        spare_m = min(spare_reach_m(action.only(move), self._layout) for move in range(action.arms))
        in_turn = action.arms == 2 and not fits_together(action, self._layout)
        return _IN_TURN * in_turn + _STRETCHED * (spare_m < _SPARE_REACH_M) + _OUT_OF_REACH * (spare_m < 0)


def spare_reach_m(move: PickPlace, layout: Layout) -> float:
    """Of the arm that has most, along the whole of one move."""
    way_m = np.linspace(move.picks_m[0], move.places_m[0], 9)
    distances_m = [(np.linalg.norm(way_m - arm.base_m, axis=1), arm.reach_m) for arm in layout.arms.values()]
    return max(float(np.minimum(at - least, most - at).min()) for at, (least, most) in distances_m)
