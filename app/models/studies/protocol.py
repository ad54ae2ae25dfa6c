"""All that is settled before a study's first trial."""

from datetime import datetime
from enum import StrEnum
from itertools import count, product
from typing import Any, ClassVar, Literal

import numpy as np

from app.models.files.config import Schema
from app.models.layout import Mode
from app.models.studies.study import HUMAN, PolicyEntry, Study

_CODE_NAMES = "Alder Birch Cedar Elm Fir Hazel Larch Maple Oak Pine Rowan Willow"


class Rule(StrEnum):
    """What decides a trial's success."""

    COVERAGE = "coverage"
    PAPER = "paper"
    TRUTH = "truth"
    """Of studies from before the paper fold, which compared a fold with the simulator's run of its recipe."""
    RATING = "rating"


class Task(Schema):
    """A goal with its terms."""

    goal: str
    sha256: str | None
    """Of the goal's files."""
    start: Literal["flat", "crumpled"]
    actions: int
    rule: Rule
    tolerance_m: float | None
    """Of a simulated fold. None is the limit that benchmarks set for its goal."""


class Trial(Schema):
    """Policy, goal and cloth are given by their names in the study."""

    number: int
    policy: str
    goal: str
    cloth: str
    start: int
    """Every policy makes one trial from each start."""
    seed: int
    participant: str | None
    """The pseudonym of whoever has a trial from this start."""
    practice: bool = False


class Protocol(Schema):
    FORMAT_VERSION: ClassVar[int] = 1

    version: int = FORMAT_VERSION
    frozen: datetime
    study: Study
    mode: Mode
    arms: int
    grasp: dict[str, Any]
    """The cell's keys on grasp adjustment."""
    tasks: dict[str, Task]
    cloths: dict[str, dict[str, Any] | None]
    """Each one's whole `simulated` section, in a simulation or a rehearsal."""
    sha256: dict[str, dict[str, str]]
    """Of each policy's weights and source."""
    code_names: dict[str, str]
    trials: list[Trial]

    def policy_of(self, trial: Trial) -> PolicyEntry:
        return next(entry for entry in self.study.policies if entry.name == trial.policy)

    def is_by_person(self, trial: Trial) -> bool:
        return self.policy_of(trial).policy == HUMAN

    def actor(self, trial: Trial) -> str:
        """Who makes the trial, as it may be shown before the study's end."""
        return (
            f"participant {trial.participant}"
            if self.is_by_person(trial)
            else f"policy {self.code_names[trial.policy]}"
        )

    def terms(self) -> list[tuple[str, str]]:
        """In words. It gives no code name away."""
        study, counted = self.study, self.study.counted_trials
        practice = f", after {study.practice} for practice with each goal" if study.people else ""
        return [
            ("Cell", f"{self.mode.lower()}, {self.arms} arm{'s' * (self.arms > 1)}"),
            ("Policies", ", ".join(entry.name for entry in study.policies)),
            ("Cloths", ", ".join(self.cloths)),
            ("Trials", f"{counted}, in the random order of seed {study.seed}{practice}"),
            ("Grasp", ", ".join(f"{key} {value}" for key, value in self.grasp.items())),
            *((f"Goal {name}", self._in_words(task)) for name, task in self.tasks.items()),
        ]

    def _in_words(self, task: Task) -> str:
        limit = f"{1000 * task.tolerance_m:g} mm" if task.tolerance_m else "the goal's limit"
        rule = {
            Rule.COVERAGE: f"coverage is above {self.study.rules.coverage:.0%}",
            Rule.PAPER: f"no two points that the paper fold stacks are over {limit} apart, on a 30 cm side",
            Rule.TRUTH: f"no point is over {limit} from its place, on a 30 cm side",
            Rule.RATING: "a blind rater says so",
        }
        return f"from {task.start}, in at most {task.actions} actions; a success if {rule[task.rule]}"


def draw_code_names(study: Study) -> dict[str, str]:
    """Not from the study's seed, with which every study of a lab would give the same names."""
    names = np.random.default_rng().permutation(_CODE_NAMES.split()).tolist()
    return {entry.name: name for entry, name in zip(study.policies, names, strict=False) if entry is not study.people}


def schedule(study: Study) -> list[Trial]:
    """One sitting for each participant: practice, then every policy from that participant's starts, shuffled."""
    rng, starts = np.random.default_rng(study.seed), count(1)
    planned: list[dict[str, Any]] = []

    def new_start(goal: str, cloth: str) -> dict[str, Any]:
        return {"goal": goal, "cloth": cloth, "start": next(starts), "seed": int(rng.integers(2**31))}

    for number in range(1, study.participants + 1):
        sitting = []
        for goal, cloth, _ in product(study.goals, study.cloths, range(study.repeats)):
            start = new_start(goal.name, cloth.name)
            sitting += [start | {"policy": entry.name} for entry in study.policies]
        sitting = [sitting[index] for index in rng.permutation(len(sitting))]
        if people := study.people:
            goals = [goal.name for goal in study.goals] * study.practice
            terms = {"policy": people.name, "practice": True}
            sitting[:0] = [new_start(goal, study.cloths[0].name) | terms for goal in goals]
        planned += [trial | {"participant": f"P{number:02d}" if people else None} for trial in sitting]
    return [Trial(number=number, **trial) for number, trial in enumerate(planned, start=1)]
