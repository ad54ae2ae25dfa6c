"""FabricFlowNet's way of folding, alone and with the twin's help. A heap is left to the best way of flattening."""

from functools import partial

from app.models.motion.planner import fits_together
from app.models.motion.primitives import PickPlace
from app.models.networks.augmented_views import VIEWS
from app.models.networks.flow import FlowNetwork
from app.models.networks.flow_estimator import FlowEstimator, FlowPrediction, estimator_for
from app.models.networks.flow_paper import PaperNetwork
from app.models.networks.transporter import TransporterNetwork
from app.models.policies.built_in import BuiltInPolicy, Parts, moves_for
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
        layout = context.setting.layout

        def can_make(action: PickPlace) -> bool:
            return action.arms == 1 or (self._arms == 2 and (layout is None or fits_together(action, layout)))

        action = next_action(context, target, prediction.actions, can_make)
        answer = partial(Proposal, layers=prediction.layers, criterion="the fold that the sub-goal shows")
        if action is None:
            return answer(verdict=Verdict(Call.STUCK, "No action is expected to bring it nearer."))
        return answer(moves_for(action, context.observation))


def flow_estimator(parts: Parts) -> FlowEstimator:
    return estimator_for(parts.weights(FlowNetwork).network, VIEWS)


def best_flattener(parts: Parts) -> BuiltInPolicy:
    return GainPolicy(parts.weights(TransporterNetwork).network, parts.arms)


def flow(parts: Parts) -> BuiltInPolicy:
    return FlowPolicy(flow_estimator(parts), parts.arms, best_flattener(parts))


def flow_paper(parts: Parts) -> BuiltInPolicy:
    return NetworkPolicy(estimator_for(parts.weights(PaperNetwork).network, 1), parts.arms, best_flattener(parts))
