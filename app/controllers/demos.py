"""Dense demonstrations by `auto` in simulation, a session each."""

import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from app.controllers.benchmark import rehearsed_cell, staged_case
from app.controllers.options import Options
from app.controllers.running import run_goal
from app.models.errors import BadInput
from app.models.evaluation.case import Case
from app.models.evaluation.site import Site
from app.models.evaluation.training_cases import ANY_CLOTH, TrainingCases, check_goal, training_rng
from app.models.garments.garment import BY_TYPE
from app.models.goal import FLATTEN
from app.models.records.motion import Sampling

_TRIES = 4
_GOALS, _SHARES = (None, BY_TYPE, FLATTEN), (0.5, 0.25, 0.25)
"""None is any fold of a towel."""


@dataclass(frozen=True)
class Demos:
    """It names its files by `Path`, so that they reach a cluster's nodes."""

    out: Path
    sampling: Sampling
    seed: int = 0
    goal: str | Path | None = None
    """None mixes towels' folds, garments' and flattening."""
    cell: str | Path | None = None

    def check(self) -> None:
        if self.goal != FLATTEN:
            check_goal(self.goal)
        if self.cell is not None:
            rehearsed_cell(self.cell)

    def folder(self, number: int) -> Path:
        """Named for its settings, so that a command with others does not take it for its own."""
        names = [Path(each).stem for each in (self.goal, self.cell) if each]
        return self.out / "-".join([*names, f"{self.sampling.fps}fps", str(self.seed), f"{number:06d}"])

    def make(self, number: int) -> bool:
        """Only what succeeds by the benchmark's measure is kept, so a failure is tried again on another cloth."""
        unfinished = self.out / f".{self.folder(number).name}"
        for attempt in range(_TRIES):
            shutil.rmtree(unfinished, ignore_errors=True)
            if self._succeeds(training_rng(np.random.default_rng([self.seed, number, attempt])), unfinished):
                unfinished.rename(self.folder(number))
                return True
        shutil.rmtree(unfinished, ignore_errors=True)
        return False

    def _succeeds(self, rng: np.random.Generator, session: Path) -> bool:
        case, cell = staged_case(partial(self._draw, rng), 2, self.cell, None)
        options = Options(
            cell=cell,
            goal=case.goal,
            policy="auto",
            fixed_goal=case.fixed_goal,
            flat=case.flat,
            out=session,
            sampling=self.sampling,
        )
        try:
            result = run_goal(options)
        except BadInput:  # as of a fold that springs back
            return False
        return bool(result.actions and case.score(case.cloth.positions_m)["success"])

    def _draw(self, rng: np.random.Generator, site: Site | None = None) -> Case:
        goal, cases = self.goal or _GOALS[rng.choice(len(_GOALS), p=_SHARES)], TrainingCases(site=site)
        return cases.flatten(ANY_CLOTH, rng) if goal == FLATTEN else cases.fold(goal, rng)
