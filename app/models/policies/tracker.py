"""Any policy under the one judge, so that the console, `run`, studies, replay and scripts share a verdict."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, replace

from app.models.action import Move, Primitive, as_made, primitive_of
from app.models.cloth.cloth import Cloth
from app.models.errors import BadInput
from app.models.goal import Goal
from app.models.layers import GhostLayer
from app.models.layout import Layout
from app.models.observation import Observation
from app.models.perception.contour import find_corners
from app.models.policies.built_in import BuiltInPolicy
from app.models.policies.dragging import drag_before
from app.models.policies.policy import Policy
from app.models.proposal import Call, Proposal, Verdict
from app.models.tracking.context import Context, Setting
from app.models.tracking.judge import Judge
from app.models.tracking.verdict import THRESHOLDS

_MOST_DRAGS = 2
"""In a row: the second makes up for one that fell short or missed."""


class Tracker(Policy):
    """Asks its policy only while the judge finds more to do. A policy's only say in the verdict is that it is stuck."""

    def __init__(
        self,
        policy: Policy | BuiltInPolicy,
        weights_sha256: Mapping[str, str] | None = None,
        with_twin: bool = True,
        primitives: Collection[Primitive] = tuple(Primitive),
        dragging_arms: int = 0,
    ) -> None:
        """With `dragging_arms`, a fold that the cell refuses is put off for a drag that makes it possible."""
        self._primitives, self._drags = primitives, 0
        self._dragging_arms = dragging_arms if Primitive.DRAG in primitives else 0
        self._policy, self._judge = policy, Judge(with_twin)
        self.weights_sha256 = {**(weights_sha256 or {}), "judge": self._judge.sha256}
        self.thresholds = asdict(THRESHOLDS)
        self.reads_truth = isinstance(policy, BuiltInPolicy) and policy.reads_truth

    def reset(self, flat: Observation | None) -> None:
        self._judge.reset(flat)
        self._drags = 0
        if isinstance(self._policy, Policy):
            self._policy.reset(flat)

    def propose(self, observation: Observation, goal: Observation | None, setting: Setting | None = None) -> Proposal:
        for name, value in (("cloth", observation), ("goal", goal or observation)):
            if not isinstance(value, Observation):
                raise BadInput(f"The {name} is a {type(value).__name__}; pass a Frame through `observe` first.")
        if goal is not None:
            for picture in (observation, goal):
                picture.whole()
        context, verdict, evidence = self._judge.assess(observation, goal, setting or Setting())
        done = verdict.call in (Call.REACHED, Call.UNSURE)
        proposal = Proposal((), evidence, verdict) if done else self._ask(context, verdict)
        start_over = self._judge.spoiled and isinstance(self._policy, BuiltInPolicy) and self._policy.starts_over
        return replace(proposal, layers=(*proposal.layers, find_corners(observation)), start_over=start_over)

    def decide(
        self,
        observation: Observation,
        goal: Goal | None,
        index: int,
        layout: Layout | None,
        truth: Cloth | None,
        setting: Setting | None = None,
    ) -> Proposal:
        """`propose`, for one sub-goal of a whole goal in a cell. `setting` adds what only the cell's loop knows."""
        setting = replace(setting or Setting(), layout=layout, truth=truth, goal_name=goal.name if goal else None)
        if goal is None or (goal.flattens and index == 0):
            will_fold = goal is not None and len(goal.subgoals) > 1
            return self.propose(observation, None, replace(setting, will_fold=will_fold))
        before = goal.subgoals[index - 1] if index else goal.start
        return self.propose(observation, goal.subgoals[index], replace(setting, before=before))

    def executed(self, moves: Sequence[Move], in_turn: bool = False) -> None:
        self._drags = self._drags + 1 if primitive_of(moves) is Primitive.DRAG else 0
        for together in as_made(tuple(moves), in_turn):
            if together:
                self._judge.executed(together)
            if isinstance(self._policy, Policy):
                self._policy.executed(together)

    def close(self) -> None:
        if isinstance(self._policy, Policy):
            self._policy.close()

    def preview(self, moves: Sequence[Move]) -> GhostLayer | None:
        return self._judge.forecast(moves)

    def _ask(self, context: Context, verdict: Verdict) -> Proposal:
        if isinstance(self._policy, BuiltInPolicy):
            answer = self._policy.act(context)
        else:
            answer = self._policy.propose(context.observation, context.goal)
            if not answer.moves and answer.verdict.call is not Call.STUCK:
                answer = replace(answer, verdict=Verdict(Call.STUCK, "The policy has no move to make."))
        moves = tuple(answer.moves)
        if moves and answer.primitive not in self._primitives:
            raise BadInput(f"The policy proposed a {answer.primitive}, which load_policy's primitives do not name.")
        may_drag = moves and self._dragging_arms and self._drags < _MOST_DRAGS
        if may_drag and (drag := drag_before(moves, context, self._dragging_arms)):
            moves, refusal = drag
            verdict = replace(verdict, reason=f"{verdict.reason} {refusal} So the cloth is dragged first.")
        if answer.verdict.call is Call.STUCK:
            verdict = replace(verdict, call=Call.STUCK, reason=f"{verdict.reason} {answer.verdict.reason}")
        verdict = replace(verdict, doubt=self._judge.doubt(moves, verdict))
        return Proposal(moves, tuple(answer.layers), verdict, criterion=answer.criterion, by=answer.by)
