"""How hard a goal is for a cell's arms where it lies, by their reach and separation."""

from itertools import pairwise

import numpy as np

from app.models.arrays import Affine
from app.models.cloth.folds import hull_corners, mirror_fold
from app.models.geometry import lifted, transform
from app.models.goal import Goal
from app.models.goals.creases import crease_between
from app.models.layout import Layout
from app.models.motion.limits import within_limits
from app.models.motion.planner import HOVER_M, fits_together
from app.models.motion.primitives import PickPlace
from app.models.obstacles import NO_OBSTACLES

_SPARE_M = 0.03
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
        moves = [action.only(move) for move in range(action.arms)]
        if action.arms == 2 and fits_together(action, self._layout):
            return 0
        if not all(_can_carry(move, self._layout, 0.0) for move in moves):
            return _OUT_OF_REACH
        stretched = not all(_can_carry(move, self._layout, _SPARE_M) for move in moves)
        return _IN_TURN * (action.arms == 2) + _STRETCHED * stretched


def _can_carry(move: PickPlace, layout: Layout, spare_m: float) -> bool:
    """Whether some arm can make the move, and go this much further at both ends, while the other waits at home."""
    beyond = spare_m / move.length_m
    way_m = move.picks_m + np.linspace(-beyond, 1 + beyond, 9)[:, None] * (move.places_m - move.picks_m)
    homes_m = np.array([arm.home.tip_m for arm in layout.arms.values()])
    paths_m = (np.where(moving[:, None], lifted(way_m, HOVER_M)[:, None], homes_m) for moving in np.eye(len(homes_m)))
    return any(within_limits(tips_m, layout, NO_OBSTACLES).all() for tips_m in paths_m)
