"""The next action for a twin that is on its way to an aim."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from app.models.cloth.folds import hull_corners
from app.models.cloth.pbd import ParticleCloth
from app.models.motion.primitives import PickPlace
from app.models.tracking.action_search import best_of
from app.models.tracking.flap import Flap
from app.models.tracking.likelihood import Likelihood
from app.models.tracking.target_state import TargetState
from app.models.tracking.verdict import THRESHOLDS

type CanMake = Callable[[PickPlace], bool]
"""Whether the cell can make an action, both its moves together."""
_WORTHWHILE = 0.6
"""A correction must be expected to leave at most this share of the error."""
_STRAY = 0.4
"""A point is worth carrying if it has this share of the worst gap."""
_LEFT_BEHIND = 0.3
"""A corner that has this share of its move to go has not been carried."""


def next_action(
    cloth: ParticleCloth, target: TargetState, goal: Likelihood, guesses: Sequence[PickPlace], can_make: CanMake
) -> PickPlace | None:
    """None where nothing is expected to help."""
    if target.flap and (action := _rest_of_fold(cloth, target.flap, can_make)):
        return action
    if target.begins_at(cloth):
        whole = target.action
        return None if not whole.arms else whole if can_make(whole) else whole.only(0)
    actions = [*_corrections(cloth, target), *(guess.to(guess.places_m) for guess in guesses[:1])]
    best = best_of(cloth, [each if can_make(each) else each.only(0) for each in actions], target.error_m)
    helps = best.error < _WORTHWHILE * target.error_m(cloth) and goal.iou(best.result) >= THRESHOLDS.failing_iou
    return best.action if helps else None


def _rest_of_fold(cloth: ParticleCloth, flap: Flap, can_make: CanMake) -> PickPlace | None:
    """For the corners that have yet to be carried: together, or else one after the other."""
    whole = flap.carry(cloth)
    left = np.flatnonzero((whole.places_m - whole.picks_m) @ flap.crease.towards > _LEFT_BEHIND * flap.lengths_m)
    if len(left) < whole.arms:
        return flap.carry_corner(cloth, left[0], flap.styles.second) if len(left) else None
    if whole.arms == 1 or can_make(whole):
        return whole
    openings = [flap.carry_corner(cloth, corner, flap.styles.first) for corner in flap.order]
    return next(filter(can_make, openings), openings[0])


def _corrections(cloth: ParticleCloth, target: TargetState) -> Iterator[PickPlace]:
    """Carry the stray points that were held, or else stray corners, to where they belong."""
    now_m, wanted_m = cloth.positions_m[:, :2].astype(float), target.wanted_m(cloth)
    gaps_m = target.distances_m(cloth)
    held = sorted(target.held, key=lambda k: -gaps_m[k])
    corners = sorted(hull_corners(now_m, cloth.mesh.size_m), key=lambda k: -gaps_m[k])
    strays = [k for k in dict.fromkeys([*held, *corners]) if gaps_m[k] > _STRAY * gaps_m.max()] or [gaps_m.argmax()]
    for grip in [[k] for k in strays[:2]] + [held] * (len(held) == 2):
        yield PickPlace(now_m[grip], wanted_m[grip]).to(wanted_m[grip])
