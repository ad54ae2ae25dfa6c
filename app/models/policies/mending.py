"""The next action for a twin that is on its way to an aim."""

from collections.abc import Iterator, Sequence

import numpy as np

from app.models.cloth.folds import Carry, hull_corners
from app.models.cloth.particles import ParticleCloth
from app.models.policies.search import Trial, best_of, refined
from app.models.policies.situation import Aim

_TRIALS = 10
_WORTHWHILE = 0.7
"""A correction must be expected to leave at most this share of the error."""
_OPENING_LIFTS = 0.32, 0.45, 0.6
_STYLES = (0.0, 0.32), (0.07, 0.22), (0.07, 0.48)
"""How far past its place a point is pulled, which draws out slack, and how high: both as shares of its way."""


def next_action(cloth: ParticleCloth, aim: Aim, guesses: Sequence[Carry], arms: int) -> Carry | None:
    """None where nothing is expected to help."""
    if aim.begins_at(cloth):
        if aim.carry.arms > arms:
            return _first_of_two(aim)
        return aim.carry if aim.carry.arms else None
    guesses = [guess.only(0) if arms == 1 else guess.to(guess.places_m) for guess in guesses[:2]]
    best = best_of(cloth, [*_corrections(cloth, aim, arms), *guesses], aim.error_m)
    best = refined(cloth, best, aim.error_m, _TRIALS)
    return best.carry if best.error < _WORTHWHILE * aim.error_m(cloth) else None


def _first_of_two(aim: Aim) -> Carry:
    """For one arm: the opening of a two-arm fold after which a second action comes nearest."""

    def finished(opening: Carry) -> Trial:
        cloth = aim.start.after(opening)
        return best_of(cloth, _corrections(cloth, aim, arms=1, most=1), aim.error_m)

    singles = [aim.carry.only(arm) for arm in (0, 1)]
    openings = [single._replace(lift_m=lift * single.length_m) for single in singles for lift in _OPENING_LIFTS]
    return min(openings, key=lambda opening: finished(opening).error)


def _corrections(cloth: ParticleCloth, aim: Aim, arms: int, most: int = 3) -> Iterator[Carry]:
    """Carry the stray points that were held, or else stray corners, to where they belong."""
    now_m, wanted_m = cloth.positions_m[:, :2].astype(float), aim.end.positions_m[:, :2].astype(float)
    gaps_m = aim.gaps_m(cloth)
    held, corners = (
        sorted(group, key=lambda k: -gaps_m[k]) for group in (aim.held, hull_corners(now_m, cloth.mesh.size_m))
    )
    strays = [k for k in dict.fromkeys([*held, *corners]) if gaps_m[k] > 0.4 * gaps_m.max()] or [gaps_m.argmax()]
    grips = [[k] for k in strays[:most]] + [held] * (len(held) == arms == 2)
    for grip in grips:
        ways_m = wanted_m[grip] - now_m[grip]
        for beyond, lift in _STYLES:
            carry = Carry(now_m[grip], wanted_m[grip], lift * float(np.linalg.norm(ways_m, axis=1).max()))
            yield carry.to(carry.places_m + beyond * ways_m)
