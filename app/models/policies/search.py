"""Trying actions on a copy of a simulated cloth. Budgets count trials, not seconds, so that a seed repeats."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeAlias

import numpy as np

from app.models.arrays import Floats
from app.models.cloth.folds import Carry
from app.models.cloth.particles import ParticleCloth

Error: TypeAlias = Callable[[ParticleCloth], float]

NOTHING = Carry(np.empty((0, 2)), np.empty((0, 2)))
_FIRST_STEP = 0.025
"""In cloth sizes."""


class Trial(NamedTuple):
    carry: Carry
    result: ParticleCloth
    error: float


def best_of(cloth: ParticleCloth, carries: Iterable[Carry], error: Error) -> Trial:
    """Of equals, the first."""
    results = ((carry, cloth.after(carry)) for carry in carries)
    return min((Trial(carry, result, error(result)) for carry, result in results), key=lambda trial: trial.error)


def refined(cloth: ParticleCloth, best: Trial, error: Error, trials: int) -> Trial:
    """A compass search over the places: go on in a direction while that helps, and halve the step when none does."""
    if not len(best.carry.picks_m):
        return best
    steps_m = list(_directions(best.carry) * _FIRST_STEP * cloth.mesh.size_m)
    turned_back = False
    for _ in range(trials):
        trial = best_of(cloth, [best.carry._replace(places_m=best.carry.places_m + steps_m[0])], error)
        if trial.error < best.error:
            best, turned_back = trial, True
        elif not turned_back:
            steps_m[0], turned_back = -steps_m[0], True
        else:
            steps_m, turned_back = [*steps_m[1:], steps_m[0] / 2], False
    return best


def _directions(carry: Carry) -> Floats:
    """(directions, arms, 2): further, aside and, for two arms, one further than the other."""
    way = (carry.places_m - carry.picks_m).mean(axis=0)
    along = way / max(float(np.linalg.norm(way)), 1e-9)
    aside = np.array([-along[1], along[0]])
    if len(carry.picks_m) == 1:
        return np.array([[along], [aside]])
    return np.array([[along, along], [along / 2, -along / 2], [aside, aside]])
