"""A goal goes along with a cloth that is dragged."""

from dataclasses import replace

import numpy as np

from app.models.geometry import similarity
from app.models.goal import Goal
from app.models.observation import Observation
from app.models.perception.contour import Contour

_TURNS_RAD = np.radians([0, -15, 15, -30, 30])
_EQUAL_IOU = 0.01


def goal_after_drag(goal: Goal, before: Observation, after: Observation) -> Goal:
    """Shifted and turned as the pictures show the cloth to be, since a drag may fall short, slew or miss."""
    rim, target = Contour.of(before, 200), Contour.of(after, 400)
    reaches_m, to_origin = before.size_m * np.geomspace(0.3, 0.05, 6), similarity(shift=-before.middle_m)
    placements = [rim.fitted(target, similarity(turn, after.middle_m) @ to_origin, reaches_m) for turn in _TURNS_RAD]
    fits = [after.iou(before.moved(placement)) for placement in placements]
    new_from_old = next(each for each, fit in zip(placements, fits, strict=True) if fit >= max(fits) - _EQUAL_IOU)
    return replace(
        goal,
        subgoals=tuple(subgoal.moved(new_from_old) for subgoal in goal.subgoals),
        start=goal.start and goal.start.moved(new_from_old),
    )
