"""Trying actions on a copy of a simulated cloth. Budgets count trials, not seconds, so that a seed repeats."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from app.models.arrays import Floats
from app.models.cloth.pbd import ParticleCloth
from app.models.motion.primitives import LIFT_PER_LENGTH, PickPlace

type Error = Callable[[ParticleCloth], float]

NOTHING = PickPlace(np.empty((0, 2)), np.empty((0, 2)))
_FIRST_STEP = 0.025
"""In cloth sizes."""
_FIRST_LIFT_STEP = 0.16
_LIFTS = 0.12, 0.65


class Rollout(NamedTuple):
    action: PickPlace
    result: ParticleCloth
    error: float


def best_of(cloth: ParticleCloth, actions: Iterable[PickPlace], error: Error) -> Rollout:
    """Of equals, the first."""
    results = ((action, cloth.after(action)) for action in actions)
    return min((Rollout(action, result, error(result)) for action, result in results), key=lambda trial: trial.error)


def refined(cloth: ParticleCloth, best: Rollout, error: Error, trials: int, margin: float = 0.0) -> Rollout:
    """A compass search: go on in a direction while that gains `margin`, and else turn back, or to the next one."""
    if not best.action.arms:
        return best
    steps = _first_steps(best.action, cloth.mesh.size_m)
    turned_back = False
    for _ in range(trials):
        trial = best_of(cloth, [steps[0].applied(best.action)], error)
        if trial.error < best.error - margin:
            best, turned_back = trial, True
        elif not turned_back:
            steps[0], turned_back = steps[0].scaled(-1), True
        else:
            steps, turned_back = [*steps[1:], steps[0].scaled(-0.5)], False
    return best


class _Step(NamedTuple):
    places_m: Floats
    lift: float = 0.0
    """As a share of the move's length."""

    def scaled(self, factor: float) -> _Step:
        return _Step(factor * self.places_m, factor * self.lift)

    def applied(self, action: PickPlace) -> PickPlace:
        moved = action.to(action.places_m + self.places_m)
        if not self.lift:
            return moved
        lift = (action.lift_m / action.length_m if action.lift_m else LIFT_PER_LENGTH[action.arms]) + self.lift
        return moved._replace(lift_m=float(np.clip(lift, *_LIFTS)) * moved.length_m)


def _first_steps(action: PickPlace, size_m: float) -> list[_Step]:
    """Further; aside, or one arm further than the other; and higher, which draws the cloth towards its crease."""
    way = (action.places_m - action.picks_m).mean(axis=0)
    along = way / max(float(np.linalg.norm(way)), 1e-9) * _FIRST_STEP * size_m
    aside, higher = _Step(np.array([-along[1], along[0]])), _Step(np.zeros(2), _FIRST_LIFT_STEP)
    skewed = [_Step(np.array([along, -along]) / 2)] if action.arms == 2 else []
    return [_Step(along), higher, *skewed, aside]
