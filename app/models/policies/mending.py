"""The next action for a twin that is on its way to an aim."""

from collections.abc import Iterator, Sequence

import numpy as np

from app.models.cloth.folds import Carry, hull_corners
from app.models.cloth.particles import ParticleCloth
from app.models.policies.search import best_of, refined
from app.models.policies.situation import Aim

_TRIALS = 8
_WORTHWHILE = 0.8
"""A correction must be expected to leave at most this share of the error."""


def next_action(cloth: ParticleCloth, aim: Aim, guesses: Sequence[Carry], arms: int) -> Carry | None:
    """None where nothing is expected to help."""
    error = aim.error_m
    if cloth is aim.start and 0 < len(aim.carry.picks_m) <= arms:
        return aim.carry
    carries = [
        *_corrections(cloth, aim, arms),
        *(guess.only(*range(min(arms, len(guess.picks_m)))) for guess in guesses),
    ]
    best = refined(cloth, best_of(cloth, carries, error), error, _TRIALS)
    return best.carry if best.error < _WORTHWHILE * error(cloth) else None


def _corrections(cloth: ParticleCloth, aim: Aim, arms: int) -> Iterator[Carry]:
    now_m, wanted_m = cloth.positions_m[:, :2].astype(float), aim.end.positions_m[:, :2].astype(float)
    corners = hull_corners(now_m, cloth.mesh.size_m)
    gaps_m = aim.gaps_m(cloth)
    for vertex in {*aim.held.tolist(), *corners[np.argsort(-gaps_m[corners])[:2]].tolist()}:
        yield Carry(now_m[[vertex]], wanted_m[[vertex]])
    if len(aim.held) == 2 == arms:
        yield Carry(now_m[aim.held], wanted_m[aim.held])
