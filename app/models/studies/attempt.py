"""One try at a trial: how it ended, and what its session measures."""

from collections import Counter
from enum import StrEnum
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from app.models.arrays import Floats
from app.models.files.config import Schema
from app.models.geometry import similarity
from app.models.goal import FLATTEN
from app.models.layout import Mode
from app.models.observation import Observation
from app.models.records.events import Outcome
from app.models.records.reading import read_events
from app.models.records.recording import read_recording
from app.models.records.steps import Step

_TURNS = 72


class Ending(StrEnum):
    STOPPED = "stopped by itself"
    BUDGET = "out of actions"
    POLICY_ERROR = "policy error"
    REFUSED = "refused"
    LOST = "cloth out of view"
    VOID = "void"
    """It does not count, and the trial is run again."""

    @property
    def is_orderly(self) -> bool:
        """The cloth then decides the trial."""
        return self in (Ending.STOPPED, Ending.BUDGET)


class Measures(Schema):
    actions: int
    coverage: list[float]
    """At the start, and after each action whose result was seen."""
    iou: list[float]
    """Likewise, against the last sub-goal as it lies. Empty for flattening."""
    best_fit_iou: float | None
    thinking_s: float
    motion_s: float
    edited_actions: int
    """Of a policy, changed before they were made."""
    changes: int
    """Clicks, drags, undoing and rejecting."""
    refusals: int
    handed_over: dict[str, int] = {}  # noqa: RUF012 - pydantic copies it
    """The actions that other networks made for the policy, by their names."""


class Attempt(Schema):
    trial: int
    session: str
    """Its folder's name."""
    ending: Ending = Ending.VOID
    reason: str = "The program was closed, or died, in mid-trial."
    scripted: bool = False
    """No person can have made its clicks, or given its rating."""
    match: float | None = None
    """The IoU of a real cloth with the ghost of its start."""
    measures: Measures | None = None
    passed: bool | None = None
    """Of a simulated fold, against the paper fold."""
    gap_mm: float | None = None
    worst_mm: float | None = None
    """How far its worst point truly lies from its place."""
    idle_mm: float | None = None
    """What doing nothing leaves of the measure that decides. A success leaves under half, however small the fold."""
    rating: bool | None = None
    rating_scripted: bool = False


def last_subgoal(session: Path) -> Observation | None:
    """As it was laid in the end; None for flattening."""
    goals = [event.data["goal"] for event in read_events(session, ["goal"])]
    return goals[-1].subgoals[-1] if goals and goals[-1].name != FLATTEN else None


def measure(session: Path, flat: Observation | None, person_s: float | None) -> Measures:
    """`person_s` is a participant's thinking time, and None in a policy's trial."""
    recording = read_recording(session)
    steps = [step for step in recording.steps if step.outcome is Outcome.DONE]
    first = steps[0].turn if steps else recording.turns[-1]
    seen = list(filter(None, [first.observation, *(step.after for step in steps)]))
    wanted = last_subgoal(session) if seen else None
    remarks = [remark.kind for turn in recording.turns for remark in turn.remarks]
    return Measures(
        actions=len(steps),
        coverage=[min(1.0, each.area_m2 / flat.area_m2) for each in seen] if flat else [],
        iou=[each.iou(wanted) for each in seen] if wanted else [],
        best_fit_iou=best_fit_iou(seen[-1], wanted) if wanted else None,
        thinking_s=sum(turn.proposing_s or 0.0 for turn in recording.turns) if person_s is None else person_s,
        motion_s=sum(_motion_s(step, recording.mode) for step in steps),
        edited_actions=sum(step.edited for step in steps) if person_s is None else 0,
        changes=remarks.count("edit") + remarks.count("rejection"),
        refusals=remarks.count("refusal"),
        handed_over=Counter(filter(None, (step.turn.proposed_by for step in steps))),
    )


def best_fit_iou(cloth: Observation, goal: Observation) -> float:
    """The greatest IoU over every turn and shift of the goal."""

    def shortfall(pose: Floats) -> float:
        return -cloth.iou(goal.moved(similarity(pose[0], middle_m + pose[1:] * cloth.size_m) @ to_origin))

    middle_m, to_origin = cloth.outline_m.mean(axis=0), similarity(shift=-goal.outline_m.mean(axis=0))
    start = min((np.array([turn, 0, 0]) for turn in np.linspace(0, 2 * np.pi, _TURNS, endpoint=False)), key=shortfall)
    options = {"initial_simplex": start + 0.05 * np.eye(4, 3), "xatol": 2e-3, "fatol": 1e-3}
    return max(cloth.iou(goal), -float(minimize(shortfall, start, method="Nelder-Mead", options=options).fun))


def _motion_s(step: Step, mode: str | None) -> float:
    """A simulation may run flat out, so there it is the plan's own time. A rehearsal records its cell's clock."""
    plan = step.plan if mode == Mode.SIMULATION else None
    return float(plan.times_s[-1]) if plan else step.motion_s or 0.0
