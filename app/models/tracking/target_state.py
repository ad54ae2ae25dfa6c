"""A sub-goal as a state of the twin."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from app.models.arrays import Floats, Indices, Points2
from app.models.cloth.folds import hull_corners
from app.models.cloth.pbd import ParticleCloth
from app.models.goals.creases import crease_between
from app.models.goals.paper_fold import Crease
from app.models.motion.primitives import PickPlace
from app.models.networks.flow_estimator import FlowEstimator, FlowPrediction
from app.models.observation import Observation
from app.models.tracking.action_search import NOTHING, best_of
from app.models.tracking.context import Context
from app.models.tracking.flap import Flap
from app.models.tracking.likelihood import Likelihood
from app.models.tracking.paper import Paper
from app.models.tracking.recipe_steps import RecipeFollower
from app.models.tracking.twin import matches

_MARGIN = 0.025
"""The twin's creases have quirks of their own, so a second reading of a picture must be more like it by this much."""
_PAPER_MARGIN = 0.1
"""The same, against a paper fold. A picture shows some cloth's slips, which are not to be copied."""
_SAME_CREASE_RAD = np.radians(15)
_UNMOVED = 0.025
_CORNER_REACH = 0.06
"""In cloth sizes."""


@dataclass(frozen=True, eq=False)
class TargetState:
    """The sub-goal as the end of an action on the twin, so that hidden layers have their places too."""

    start: ParticleCloth
    action: PickPlace
    end: ParticleCloth
    sure: bool
    """Whether the end matches the sub-goal's picture. If not, it is only the nearest that one action came."""
    flap: Flap | None = None
    """Where the sub-goal is a straight fold. Its paper is then the aim, and `end` only a forecast."""

    def begins_at(self, cloth: ParticleCloth) -> bool:
        return cloth.mesh is self.start.mesh and (
            np.abs(cloth.positions_m - self.start.positions_m).max() < _UNMOVED * cloth.mesh.size_m
        )

    def is_made_by(self, action: PickPlace, cloth: ParticleCloth) -> bool:
        if action.arms != self.action.arms or not self.begins_at(cloth):
            return False
        return bool(np.abs(action.ends_m - self.action.ends_m).max() < _UNMOVED * cloth.mesh.size_m)

    def holds_for(self, cloth: ParticleCloth) -> bool:
        return self.begins_at(cloth) or (self.sure and self.action.arms > 0 and cloth.mesh is self.start.mesh)

    @property
    def held(self) -> Indices:
        if self.flap:
            return self.flap.held
        return np.linalg.norm(self.start.positions_m[:, :2] - self.action.picks_m[:, None], axis=2).argmin(axis=1)

    def wanted_m(self, cloth: ParticleCloth) -> Points2:
        """Where each vertex belongs."""
        return self.flap.wanted_m(cloth) if self.flap else self.end.positions_m[:, :2].astype(float)

    def distances_m(self, cloth: ParticleCloth) -> Floats:
        """How far each vertex is from there."""
        return np.linalg.norm(cloth.positions_m[:, :2] - self.wanted_m(cloth), axis=1)

    def gap_m(self, cloth: ParticleCloth) -> float:
        """The worst. That of a paper fold counts the earlier creases too, and a bunch whose layers lie together."""
        if self.flap:
            return max(self.flap.after.gap_m(cloth), float(self.flap.after.distances_m(cloth).max()))
        return float(self.distances_m(cloth).max())

    def error_m(self, cloth: ParticleCloth) -> float:
        """One stray corner spoils a fold, so the worst gap counts beside the mean."""
        distances_m = self.flap.after.distances_m(cloth) if self.flap else self.distances_m(cloth)
        return float(distances_m.mean()) + 0.25 * self.gap_m(cloth)

    def paper_of(self, cloth: ParticleCloth) -> Paper:
        """What the cloth is meant to be by now, for the next crease to start from."""
        if self.flap and cloth.mesh is self.start.mesh:
            for paper in (self.flap.after, self.flap.before)[:: -1 if self.begins_at(cloth) else 1]:
                if paper.covers(cloth):
                    return paper
        return Paper.of(cloth)


class TargetFinder:
    """The judge has one, and so has each policy that plans on the twin."""

    def __init__(self, estimator: FlowEstimator, recipes: RecipeFollower | None = None) -> None:
        self._estimator, self._recipes = estimator, recipes
        self._goal: Observation | None = None
        self.target: TargetState | None = None

    def update(self, context: Context) -> tuple[FlowPrediction, TargetState | None]:
        """The flow to the sub-goal, and its target while there is a twin."""
        goal, twin, size_m = context.goal, context.twin, context.size_m
        assert goal
        prediction = _predict(self._estimator, context.observation, goal, size_m)
        if twin is None:
            self.target = None
        elif goal is not self._goal or self.target is None or not self.target.holds_for(twin):
            likelihood = Likelihood(goal, size_m)
            if self._recipes and not context.tries and (step := self._recipes.step(context)):
                action, end, flap = step, twin.after(step), None
            else:
                paper = self.target.paper_of(twin) if self.target else Paper.of(twin)
                flap = _flap_shown(context, paper.laid_on(twin), prediction.actions[0])
                action, end, flap = _likeliest(twin, likelihood, prediction.actions, flap, context.setting.fixed_goal)
            self.target = TargetState(twin, action, end, matches(self._estimator, end, likelihood, size_m), flap)
        self._goal = goal
        return prediction, self.target


_predict = lru_cache(maxsize=2)(FlowEstimator.read)


def _flap_shown(context: Context, paper: Paper, predicted: PickPlace) -> Flap | None:
    """The network knows how much cloth a crease takes up, and the outline gives its direction better."""
    assert context.goal
    pick_m, place_m = predicted.ends_m.mean(axis=1)
    if np.linalg.norm(place_m - pick_m) < _CORNER_REACH * context.size_m:
        return None
    crease = Crease.between(pick_m, place_m)
    edge = crease_between(context.observation, context.goal, context.size_m)
    if edge and edge.towards @ crease.towards > np.cos(_SAME_CREASE_RAD):
        crease = Crease(pick_m + edge.towards * (edge.towards @ (crease.point_m - pick_m)), edge.towards)
    return Flap.over(crease, paper)


def _likeliest(
    cloth: ParticleCloth, likelihood: Likelihood, predicted: Sequence[PickPlace], flap: Flap | None, fixed: bool
) -> tuple[PickPlace, ParticleCloth, Flap | None]:
    """The straight fold, unless doing nothing or one of the network's actions is clearly more like the picture.

    A `fixed` goal means its picture where it lies, slips and all, and those the network reads.
    """
    first, *others = (_at_corners(action, cloth) for action in predicted)
    best, rival = (best_of(cloth, [NOTHING, *actions], likelihood.error) for actions in ([first], others))
    if rival.error < best.error - _MARGIN:
        best = rival
    if flap:
        straight = best_of(cloth, [flap.carry(cloth)], likelihood.error)
        if straight.error < best.error + _PAPER_MARGIN * bool(best.action.arms):
            best = best if fixed and best.action.arms and best.error < straight.error + _MARGIN else straight
            return best.action, best.result, flap
    return best.action, best.result, None


def _at_corners(action: PickPlace, cloth: ParticleCloth) -> PickPlace:
    """With its picks on the twin's corners, where they are near."""
    points_m, size_m = cloth.positions_m[:, :2].astype(float), cloth.mesh.size_m
    corners_m = points_m[hull_corners(points_m, size_m)]
    gaps_m = np.linalg.norm(corners_m - action.picks_m[:, None], axis=2)
    near = gaps_m.min(axis=1, keepdims=True) < _CORNER_REACH * size_m
    return PickPlace(np.where(near, corners_m[gaps_m.argmin(axis=1)], action.picks_m), action.places_m).to(
        action.places_m
    )
