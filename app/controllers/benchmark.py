"""Benchmark suites, driven through the product's own loop."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from app.controllers.options import Options
from app.controllers.progress import MAX_ACTIONS
from app.controllers.running import run_goal
from app.controllers.workers import in_parallel
from app.hardware.simulated.cell import simulated_cell
from app.models.errors import BadInput
from app.models.evaluation.case import Case, Outcome
from app.models.evaluation.ffn import ffn_case, list_ffn_goals
from app.models.evaluation.fold import fold_case
from app.models.evaluation.summary import Row, ffn_summary, fold_summary
from app.models.evaluation.verdicts import judge_case
from app.models.layout import open_table
from app.models.learning.window import window_around
from app.models.policies.policy import Policy
from app.models.relief import Relief

FOLD_CASES = 200
_PICTURE_CELLS = 160
_VERDICT_CASES_PER_CASE = 0.3


@dataclass(eq=False)
class Benchmark:
    """`new_policy` is sent to other processes, so it is a plain function or a partial of one."""

    suite: str
    new_policy: Callable[[], Policy]
    goals: Path | None = None
    world: str = "builtin"
    cases: int | None = None
    seed: int = 0
    arms: int = 2
    outcomes: list[Outcome] = field(default_factory=list)
    verdicts: list[tuple[str | None, bool]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._verdict_cases = 0
        self._cases: list[Callable[[], Case]]
        if self.suite == "ffn":
            if self.goals is None:
                raise BadInput("The ffn suite needs FabricFlowNet's goals: give their folder with --goals.")
            goals = list_ffn_goals(self.goals)
            chosen = np.linspace(0, len(goals) - 1, min(self.cases or len(goals), len(goals))).round().astype(int)
            self._cases = [partial(ffn_case, *goals[k], self.world, self.seed) for k in chosen]
        else:
            if self.goals is not None:
                raise BadInput("The fold suite draws its own goals; leave out --goals.")
            self._cases = [partial(fold_case, k, self.world, self.seed) for k in range(self.cases or FOLD_CASES)]
            self._verdict_cases = 2 * max(1, round(_VERDICT_CASES_PER_CASE * len(self._cases) / 2))

    @property
    def total(self) -> int:
        return len(self._cases) + self._verdict_cases

    def run(self, workers: int | None = None) -> Iterator[None]:
        """Yields after each of the `total` cases."""
        for outcome in in_parallel(partial(play, new_policy=self.new_policy, arms=self.arms), self._cases, workers):
            self.outcomes.append(outcome)
            yield
        judge = partial(judge_case, world=self.world, seed=self.seed, new_policy=self.new_policy)
        for verdict in in_parallel(judge, range(self._verdict_cases), workers):
            self.verdicts.append(verdict)
            yield

    def summary(self) -> dict[str, Row]:
        return ffn_summary(self.outcomes) if self.suite == "ffn" else fold_summary(self.outcomes, self.verdicts)


def play(make_case: Callable[[], Case], new_policy: Callable[[], Policy], arms: int = 2) -> Outcome:
    case = make_case()
    cloth, idle = case.cloth, case.score(case.cloth.positions_m)
    cell = simulated_cell(cloth, case.scene, open_table(arms), table_from_camera=case.believed_pose)
    result = run_goal(Options(cell=cell, goal=case.goal, policy=new_policy(), fixed_goal=case.fixed_goal, record=False))
    scores = case.score(cloth.positions_m) | {"reached": result.reached, "actions": result.actions}
    if scores.get("success") is False:
        scores["actions"] = MAX_ACTIONS * len(case.goal.subgoals)
    wanted = (result.state.goal or case.goal).subgoals[-1]
    grid = window_around(wanted.outline_m, cloth.positions_m[:, :2], wanted.size_m, _PICTURE_CELLS)
    return Outcome(case.name, case.group, scores, idle, Relief.of(wanted, grid), Relief.of(cloth, grid))
