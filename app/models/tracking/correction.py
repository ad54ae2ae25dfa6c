"""The next action for a twin that is on its way to an aim."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np

from app.models.cloth.folds import hull_corners
from app.models.cloth.pbd import ParticleCloth
from app.models.motion.primitives import PickPlace
from app.models.tracking.action_search import best_of, refined
from app.models.tracking.target_state import TargetState

type CanMake = Callable[[PickPlace], bool]
"""Whether the cell can make an action's two moves together."""
_TRIALS = 10
_WORTHWHILE = 0.6
"""A correction must be expected to leave at most this share of the error."""
_STRAY = 0.4
"""A point is worth carrying if it has this share of the worst gap."""
# Lengths below are shares of a move's length.
_OPENINGS = (0.0, 0.03, 0.26), (0.23, 0.2, 0.32), (0.22, 0.12, 0.32)
"""How far short one arm stops, how far it keeps out from the other corner, and how high it lifts.

One layer is laid low and straight. A stack pleats unless its first corner is drawn short and wide. These did best
over random fabrics and sizes, so they hold where the twin's fabric is not the cloth's.
"""
_SHORT_FLAP_OPENINGS = (0.08, 0.0, 0.44), (0.04, 0.0, 0.5), (0.0, 0.0, 0.32)
"""For a flap much wider than its shorter move is long: short and high leaves the rest free to follow."""
_SHORT_FLAP = 0.7
_STYLES = (0.02, 0.31), (0.01, 0.25), (0.07, 0.3), (0.03, 0.45)
"""How far outwards of its place a stray point is pulled, which draws out slack, and how high it is lifted."""


def next_action(
    cloth: ParticleCloth, target: TargetState, guesses: Sequence[PickPlace], can_make: CanMake
) -> PickPlace | None:
    """None where nothing is expected to help."""
    if target.begins_at(cloth):
        if target.action.arms == 2 and not can_make(target.action):
            return _first_of_two(target)
        return target.action if target.action.arms else None
    guesses = [guess.to(guess.places_m) for guess in guesses[:2]]
    guesses = [guess if guess.arms == 1 or can_make(guess) else guess.only(0) for guess in guesses]
    actions = [action for action in _corrections(cloth, target) if action.arms == 1 or can_make(action)]
    best = best_of(cloth, [*actions, *guesses], target.error_m)
    best = refined(cloth, best, target.error_m, _TRIALS)
    return best.action if best.error < _WORTHWHILE * target.error_m(cloth) else None


def _first_of_two(target: TargetState) -> PickPlace:
    """For one arm: the opening of a two-arm fold that leaves second actions the best odds."""

    def prospect_m(opening: PickPlace) -> float:
        cloth = target.start.after(opening)
        return sum(target.error_m(cloth.after(second)) for second in islice(_corrections(cloth, target), 2))

    def opening(arm: int, short: float, aside: float, lift: float) -> PickPlace:
        (pick_m, place_m), other_m = target.action.ends_m[:, arm], target.action.places_m[1 - arm]
        length_m, outwards = float(np.linalg.norm(place_m - pick_m)), place_m - other_m
        place_m = place_m + short * (pick_m - place_m) + aside * length_m * outwards / np.linalg.norm(outwards)
        return PickPlace(pick_m[None], place_m[None], lift * length_m)

    picks_m, places_m = target.action.ends_m
    is_short = np.linalg.norm(places_m - picks_m, axis=1).min() < _SHORT_FLAP * np.linalg.norm(picks_m[0] - picks_m[1])
    openings = [opening(arm, *style) for style in (_SHORT_FLAP_OPENINGS if is_short else _OPENINGS) for arm in (0, 1)]
    return min(openings, key=prospect_m)


def _corrections(cloth: ParticleCloth, target: TargetState) -> Iterator[PickPlace]:
    """Carry the stray points that were held, or else stray corners, to where they belong; the likeliest first."""
    now_m, wanted_m = cloth.positions_m[:, :2].astype(float), target.end.positions_m[:, :2].astype(float)
    gaps_m = target.gaps_m(cloth)
    held = sorted(target.held, key=lambda k: -gaps_m[k])
    corners = sorted(hull_corners(now_m, cloth.mesh.size_m), key=lambda k: -gaps_m[k])
    strays = [k for k in dict.fromkeys([*held, *corners]) if gaps_m[k] > _STRAY * gaps_m.max()] or [gaps_m.argmax()]
    grips = [[k] for k in strays[:2]] + [held] * (len(held) == 2)
    for grip in grips:
        action = PickPlace(now_m[grip], wanted_m[grip])
        outwards = action.places_m - wanted_m.mean(axis=0)
        outwards /= np.linalg.norm(outwards, axis=1, keepdims=True) + 1e-9
        for beyond, lift in _STYLES:
            yield action.to(action.places_m + beyond * action.length_m * outwards)._replace(
                lift_m=lift * action.length_m
            )
