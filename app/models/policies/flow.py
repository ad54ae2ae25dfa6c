"""FabricFlowNet's way of folding, alone and with the twin's help. A heap is left to the best way of flattening."""

from contextlib import suppress
from functools import partial

from app.models.errors import BadInput, UnsafeMotion
from app.models.motion.planner import fits_together
from app.models.motion.primitives import PickPlace
from app.models.networks.augmented_views import VIEWS
from app.models.networks.flow import FlowNetwork
from app.models.networks.flow_estimator import FlowEstimator, FlowPrediction, estimator_for
from app.models.networks.flow_paper import PaperNetwork
from app.models.networks.transporter import TransporterNetwork
from app.models.policies.built_in import BuiltInPolicy, Parts, moves_for
from app.models.policies.dragging import refusal_of
from app.models.policies.transporter import GainPolicy
from app.models.proposal import Call, Proposal, Verdict
from app.models.tracking.context import Context
from app.models.tracking.correction import next_action
from app.models.tracking.recipe_steps import RecipeFollower
from app.models.tracking.target_state import TargetFinder


class NetworkPolicy(BuiltInPolicy):
    """Does what its network says. With one arm it makes the longer of two moves, and refinement makes the other."""

    def __init__(self, estimator: FlowEstimator, arms: int, flattener: BuiltInPolicy) -> None:
        self._estimator, self._arms, self._flattener = estimator, arms, flattener

    def act(self, context: Context) -> Proposal:
        return self._flattener.act(context) if context.goal is None else self._fold(context)

    def _fold(self, context: Context) -> Proposal:
        assert context.goal
        return self._as_predicted(context, self._estimator.read(context.observation, context.goal, context.size_m))

    def _as_predicted(self, context: Context, prediction: FlowPrediction) -> Proposal:
        action = prediction.actions[0]
        return Proposal(moves_for(action.to(action.places_m), context.observation)[: self._arms], prediction.layers)


class FlowPolicy(NetworkPolicy):
    """Makes the paper fold that the sub-goal shows, and corrects only where the twin expects that to help."""

    def __init__(
        self, estimator: FlowEstimator, arms: int, flattener: BuiltInPolicy, recipes: RecipeFollower | None = None
    ) -> None:
        super().__init__(estimator, arms, flattener)
        self._targets = TargetFinder(estimator, recipes)

    def _fold(self, context: Context) -> Proposal:
        prediction, target = self._targets.update(context)
        # Where the twin finds nothing to do on a sub-goal that is plainly not reached, it is the twin that errs.
        if target is None or context.twin is None or not (target.action.arms or context.tries):
            return self._as_predicted(context, prediction)
        action = next_action(context, target, prediction.actions, partial(self._can_make, context))
        answer = partial(Proposal, layers=prediction.layers, criterion="the fold that the sub-goal shows")
        if action is None:
            return answer(verdict=Verdict(Call.STUCK, "No action is expected to bring it nearer."))
        if target.flap and action.arms == 1 and target.begins_at(context.twin):
            # A corner that can be laid nearly in its place spares the cloth a drag.
            options = action, *target.flap.shortened(action)
            action = next((each for each in options if not _is_refused(context, each)), action)
        return answer(moves_for(action, context.observation))

    def _can_make(self, context: Context, action: PickPlace) -> bool:
        """Two moves that the cell would make in turn are better made as two actions, with a look between them."""
        seen, layout, plan = context.observation, context.setting.layout, context.setting.planner
        if action.arms == 1:
            return True
        if self._arms == 1 or (layout and not fits_together(action, layout)):
            return False
        with suppress(BadInput, UnsafeMotion):  # a refusal is for a drag to mend, or else for the operator
            return not (plan and plan(moves_for(action, seen), seen).in_turn)
        return True


def _is_refused(context: Context, action: PickPlace) -> bool:
    seen, plan = context.observation, context.setting.planner
    return bool(plan and refusal_of(plan, moves_for(action, seen), seen))


def flow_estimator(parts: Parts) -> FlowEstimator:
    return estimator_for(parts.weights(FlowNetwork).network, VIEWS)


def best_flattener(parts: Parts) -> BuiltInPolicy:
    return GainPolicy(parts.weights(TransporterNetwork).network, parts.arms)


def flow(parts: Parts) -> BuiltInPolicy:
    return FlowPolicy(flow_estimator(parts), parts.arms, best_flattener(parts))


def flow_paper(parts: Parts) -> BuiltInPolicy:
    return NetworkPolicy(estimator_for(parts.weights(PaperNetwork).network, 1), parts.arms, best_flattener(parts))
