"""Goals follow the cloth: a goal pictured elsewhere is moved to where the cloth lies."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from app.models.arrays import Affine
from app.models.geometry import similarity, transform
from app.models.goal import Goal
from app.models.goals.fold_fit import placements_of_fold
from app.models.goals.strain import Strain
from app.models.layout import Layout
from app.models.observation import Observation
from app.models.perception.contour import Contour

_SAME_CLOTH_IOU = 0.78
"""A square fits a rectangle of 4 by 5 a little better than this, and its own half fold far worse."""
_SAME_STATE_IOU = 0.95
_STILL_FLAT_AREA = 0.93
_EQUAL_IOU = 0.015
_EQUAL_FOLD_FIT = 0.1
_EQUAL_TURN_RAD = np.radians(4)
_NOISE_PER_SIDE = 0.007
_TURNS = 72


def align_goal(goal: Goal, current: Observation, flat: Observation | None = None, layout: Layout | None = None) -> Goal:
    """The goal shifted and turned onto the cloth, never mirrored, and scaled only if it has a start state.

    `flat` is the registered cloth. The start is laid on it, or on `current` while that still lies flat. Of
    placements that are equally right, it takes the one that the arms of `layout` can make best.
    """
    if not goal.subgoals:
        return goal
    if flat is None and goal.start is not None and subgoal_shown(goal, current) is not None:
        return goal  # partly folded where it was pictured: its outline is no longer that of the start
    new_from_old = None if goal.start is None else _by_start(goal, current, flat, layout)
    if new_from_old is None:
        new_from_old = _by_unmoved_part(goal.subgoals, current)
    pictured = goal.start or goal.subgoals[0]
    if _travel_m(new_from_old, pictured) < _NOISE_PER_SIDE * np.sqrt(current.area_m2):
        return goal
    return replace(
        goal,
        subgoals=tuple(subgoal.moved(new_from_old) for subgoal in goal.subgoals),
        start=goal.start and goal.start.moved(new_from_old),
    )


def subgoal_shown(goal: Goal, cloth: Observation) -> int | None:
    """The index of the sub-goal whose outline the cloth has as it lies, unless that of the start fits better."""
    overlaps = [cloth.iou(subgoal) for subgoal in goal.subgoals]
    return (
        int(np.argmax(overlaps))
        if max(overlaps) > max(_SAME_STATE_IOU, cloth.iou(goal.start) if goal.start else 0)
        else None
    )


def _by_start(goal: Goal, current: Observation, flat: Observation | None, layout: Layout | None) -> Affine | None:
    """None if the start is not the shape of the cloth, and so says nothing about its size."""
    start = goal.start
    assert start
    still_flat = flat is None or abs(np.log(current.area_m2 / flat.area_m2)) < -np.log(_STILL_FLAT_AREA)
    cloth = current if flat is None or still_flat else flat
    scale = np.sqrt((flat or current).area_m2 / start.area_m2)
    to_origin, centre_m = similarity(shift=-start.middle_m), cloth.middle_m
    turned = [similarity(turn, centre_m, scale) @ to_origin for turn in np.arange(_TURNS) * 2 * np.pi / _TURNS]
    overlaps = np.array([cloth.iou(start.moved(placement)) for placement in turned])
    peaks = (
        (overlaps >= np.roll(overlaps, 1)) & (overlaps >= np.roll(overlaps, -1)) & (overlaps > overlaps.max() - 0.08)
    )
    rim, target = Contour.of(start, 200), Contour.of(cloth, 400)
    reaches_m = np.full(6, 0.3 * np.sqrt(cloth.area_m2))
    placements = [rim.fitted(target, turned[index], reaches_m) for index in np.flatnonzero(peaks)]
    fits = [cloth.iou(start.moved(placement)) for placement in placements]
    if flat is None and max(fits) < _SAME_CLOTH_IOU:
        return None
    best = _best(placements, fits, _EQUAL_IOU)
    if layout:
        strains = list(map(Strain(goal, layout), best))
        best = [placement for placement, strain in zip(best, strains, strict=True) if strain == min(strains)]
    return _least_change(best, start)


def _by_unmoved_part(subgoals: Sequence[Observation], current: Observation) -> Affine:
    placements, fits = placements_of_fold(subgoals[0], current)
    return _least_change(_best(placements, fits, _EQUAL_FOLD_FIT), subgoals[0])


def _best(placements: list[Affine], fits: list[float], equal: float) -> list[Affine]:
    return [placement for placement, fit in zip(placements, fits, strict=True) if fit >= max(fits) - equal]


def _least_change(best: list[Affine], pictured: Observation) -> Affine:
    """The one that turns least, and of those the one that travels least."""
    turns_rad = [abs(np.arctan2(placement[1, 0], placement[0, 0])) for placement in best]
    least = [
        placement for placement, turn in zip(best, turns_rad, strict=True) if turn < min(turns_rad) + _EQUAL_TURN_RAD
    ]
    return min(least, key=lambda placement: _travel_m(placement, pictured))


def _travel_m(new_from_old: Affine, pictured: Observation) -> float:
    return float(np.linalg.norm(transform(new_from_old, pictured.outline_m) - pictured.outline_m, axis=1).mean())
