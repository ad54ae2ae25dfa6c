"""The next action for a twin that is on its way to an aim."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from app.models.cloth.folds import hull_corners
from app.models.cloth.pbd import ParticleCloth
from app.models.motion.primitives import PickPlace
from app.models.tracking.action_search import best_of
from app.models.tracking.context import Context
from app.models.tracking.flap import Flap, Style
from app.models.tracking.likelihood import Likelihood
from app.models.tracking.reachable_region import ReachableRegion
from app.models.tracking.target_state import TargetState
from app.models.tracking.verdict import THRESHOLDS

type CanMake = Callable[[PickPlace], bool]
"""Whether the cell can make all of an action at once."""
_WORTHWHILE = 0.6
"""A correction must be expected to leave at most this share of the error."""
_STRAY = 0.4
"""A point is worth carrying if it has this share of the worst gap."""
_ROOM = 0.025
"""In cloth sizes, around a place: a corner that leaves the picture ends the run."""
_LEFT_BEHIND = 0.3
"""A corner that has this share of its move to go has not been carried."""


def next_action(
    context: Context, target: TargetState, guesses: Sequence[PickPlace], can_make: CanMake
) -> PickPlace | None:
    """None where nothing is expected to help."""
    cloth = context.twin
    assert cloth and context.goal
    untouched = target.begins_at(cloth)
    if untouched and (not target.action.arms or can_make(target.action)):
        return target.action if target.action.arms else None
    if target.flap and (action := _rest_of_fold(context, cloth, target.flap, can_make, not untouched)):
        return action
    if untouched:
        return target.action.only(0)
    actions = [*_corrections(cloth, target), *(guess.to(guess.places_m) for guess in guesses[:1])]
    best = best_of(cloth, [each if can_make(each) else each.only(0) for each in actions], target.error_m)
    goal = Likelihood(context.goal, context.size_m)
    helps = best.error < _WORTHWHILE * target.error_m(cloth) and goal.iou(best.result) >= THRESHOLDS.failing_iou
    return best.action if helps else None


def _rest_of_fold(
    context: Context, cloth: ParticleCloth, flap: Flap, can_make: CanMake, together: bool
) -> PickPlace | None:
    """For the corners that have yet to be carried: together, or else one after the other."""
    whole = flap.carry(cloth)
    left = np.flatnonzero((whole.places_m - whole.picks_m) @ flap.crease.towards > _LEFT_BEHIND * flap.lengths_m)
    if not len(left):
        return None
    if len(left) < whole.arms:
        style = flap.styles.second
        options = [flap.carry_corner(cloth, left[0], each) for each in (style, Style(style.lift))]
    elif whole.arms == 1 or (together and can_make(whole)):
        return whole
    else:
        options = flap.openings(cloth)
    region = ReachableRegion(context.observation, context.size_m, context.setting.layout)
    return max(options, key=lambda each: min(region.around_m(each.places_m)[0], _ROOM * context.size_m))


def _corrections(cloth: ParticleCloth, target: TargetState) -> Iterator[PickPlace]:
    """Carry the stray points that were held, or else stray corners, to where they belong."""
    now_m, wanted_m = cloth.positions_m[:, :2].astype(float), target.wanted_m(cloth)
    gaps_m = target.distances_m(cloth)
    held = sorted(target.held, key=lambda k: -gaps_m[k])
    corners = sorted(hull_corners(now_m, cloth.mesh.size_m), key=lambda k: -gaps_m[k])
    strays = [k for k in dict.fromkeys([*held, *corners]) if gaps_m[k] > _STRAY * gaps_m.max()] or [gaps_m.argmax()]
    for grip in [[k] for k in strays[:2]] + [held] * (len(held) == 2):
        yield PickPlace(now_m[grip], wanted_m[grip]).to(wanted_m[grip])
