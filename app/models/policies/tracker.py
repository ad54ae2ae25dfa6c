"""Any policy under the one judge, so that the console, `run`, studies, replay and scripts share a verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace

from app.models.action import Move, as_made
from app.models.cloth.cloth import Cloth
from app.models.errors import BadInput
from app.models.goal import Goal
from app.models.layers import GhostLayer
from app.models.layout import Layout
from app.models.observation import Observation
from app.models.perception.contour import find_corners
from app.models.policies.built_in import BuiltInPolicy
from app.models.policies.policy import Policy
from app.models.proposal import Call, Proposal, Verdict
from app.models.tracking.context import Context, Setting
from app.models.tracking.judge import Judge
from app.models.tracking.verdict import THRESHOLDS


class Tracker(Policy):
    """Asks its policy only while the judge finds more to do. A policy's only say in the verdict is that it is stuck."""

    def __init__(
        self, policy: Policy | BuiltInPolicy, weights_sha256: Mapping[str, str] | None = None, with_twin: bool = True
    ) -> None:
        self._policy, self._judge = policy, Judge(with_twin)
        self.weights_sha256 = {**(weights_sha256 or {}), "judge": self._judge.sha256}
        self.thresholds = asdict(THRESHOLDS)
        self.reads_truth = isinstance(policy, BuiltInPolicy) and policy.reads_truth

    def reset(self, flat: Observation | None) -> None:
        self._judge.reset(flat)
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
        self, observation: Observation, goal: Goal | None, index: int, layout: Layout | None, truth: Cloth | None
    ) -> Proposal:
        """`propose`, for one sub-goal of a whole goal in a cell."""
        name = goal.name if goal else None
        if goal is None or (goal.flattens and index == 0):
            will_fold = goal is not None and len(goal.subgoals) > 1
            return self.propose(observation, None, Setting(layout, None, will_fold, truth, name))
        before = goal.subgoals[index - 1] if index else goal.start
        return self.propose(observation, goal.subgoals[index], Setting(layout, before, False, truth, name))

    def executed(self, moves: Sequence[Move], in_turn: bool = False) -> None:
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
        if answer.verdict.call is Call.STUCK:
            verdict = replace(verdict, call=Call.STUCK, reason=f"{verdict.reason} {answer.verdict.reason}")
        verdict = replace(verdict, doubt=self._judge.doubt(moves, verdict))
        return Proposal(moves, tuple(answer.layers), verdict, criterion=answer.criterion, by=answer.by)
