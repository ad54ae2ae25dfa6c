"""The events of a session, as its writers and its readers share them. Each `kind` and field name is stored."""

from dataclasses import dataclass, fields
from enum import StrEnum
from pathlib import Path
from typing import Any, ClassVar, dataclass_transform

import numpy as np
from numpy.typing import NDArray

from app.models.action import Action
from app.models.arrays import Floats, Indices, Points2, Points3
from app.models.frame import Frame
from app.models.goal import Goal
from app.models.layers import GhostLayer
from app.models.motion.plan import MotionPlan
from app.models.observation import Observation
from app.models.perception.mask import MaskHints
from app.models.proposal import Proposal, Verdict


class Outcome(StrEnum):
    """How a confirmed motion ended."""

    DONE = "done"
    STOPPED = "stopped"
    NOT_EXECUTED = "not executed"
    UNKNOWN = "outcome unknown"
    """The intent is on record and its end is not."""


_BY_KIND: dict[str, type[SessionEvent]] = {}


@dataclass_transform(frozen_default=True, eq_default=False)
class SessionEvent:
    kind: ClassVar[str]

    def __init_subclass__(cls, kind: str) -> None:
        cls.kind, _BY_KIND[kind] = kind, dataclass(frozen=True, eq=False)(cls)

    @property
    def data(self) -> dict[str, Any]:
        return vars(self)


def parse(kind: str, data: dict[str, Any]) -> SessionEvent | None:
    """None for a kind that is not known here. A field that the writer did not have yet is None."""
    known: Any = _BY_KIND.get(kind)
    return known and known(**{each.name: data.get(each.name) for each in fields(known)})


class Started(SessionEvent, kind="start"):
    seed: int


class CellChosen(SessionEvent, kind="cell"):
    name: str
    mode: str
    settings: dict[str, Any]
    table_from_camera: list[list[float]] | None


class PolicyChosen(SessionEvent, kind="policy"):
    name: str
    weights_sha256: dict[str, str]
    thresholds: dict[str, float] | None = None
    """The judge's."""


class HintsChanged(SessionEvent, kind="mask hints"):
    hints: MaskHints


class Observed(SessionEvent, kind="observation"):
    observation: Observation
    duration_s: float | None = None


class UnusablePicture(SessionEvent, kind="unusable picture"):
    frame: Frame


class Vouched(SessionEvent, kind="vouching"):
    frame: Frame


class Registered(SessionEvent, kind="registration"):
    frame: Frame
    size_m: float


class Truth(SessionEvent, kind="truth"):
    """Where a simulated cloth's vertices lie. It is for replay, and reaches no policy."""

    positions_m: Points3
    rest_m: Points2
    triangles: Indices
    fabric: dict[str, Any]


class Crumpled(SessionEvent, kind="crumpling"):
    pass


class GoalLaid(SessionEvent, kind="goal"):
    name: str
    fixed: bool
    goal: Goal
    realigned: bool = False


class Proposed(SessionEvent, kind="proposal"):
    subgoal: int
    proposal: Proposal
    duration_s: float


class Judged(SessionEvent, kind="verdict"):
    step: int
    verdict: Verdict


class Progressed(SessionEvent, kind="progress"):
    subgoal: int
    marks: tuple[str, ...]


class Overruled(SessionEvent, kind="overrule"):
    step: int | None
    subgoal: int
    verdict: Verdict | None
    reached: bool


class Edited(SessionEvent, kind="edit"):
    moves: Action


class Rejected(SessionEvent, kind="rejection"):
    moves: Action


class Refused(SessionEvent, kind="refusal"):
    moves: Action
    reason: str


class ConfirmationLapsed(SessionEvent, kind="lapse"):
    reason: str


class Intent(SessionEvent, kind="intent"):
    step: int
    subgoal: int
    moves: Action
    arms: tuple[str, ...]
    frame: Frame
    edited: bool
    plan: MotionPlan | None = None
    in_turn: bool = False
    unattended: bool = False
    doubt: str | None = None
    """Why a step that hands have shown may be wrong."""


class StepEnded(SessionEvent, kind="outcome"):
    step: int
    outcome: Outcome
    duration_s: float | None


class MotionSampled(SessionEvent, kind="motion"):
    """What was measured and seen during a step. Times are from its start, on the cell's clock."""

    step: int
    fps: int
    """Of the pictures, as it was asked for."""
    times_s: Floats
    states: Floats
    """(times, 5 × arms): x, y, z, yaw and grip."""
    picture_times_s: Floats
    jpeg_ends: Indices
    jpegs: NDArray[np.uint8]
    """The pictures' files, end to end."""


class Expected(SessionEvent, kind="expectation"):
    """What the twin made of a step."""

    step: int
    ghost: GhostLayer


class RecoveryIntent(SessionEvent, kind="recovery intent"):
    stage: str
    plan: MotionPlan


class RecoveryEnded(SessionEvent, kind="recovery outcome"):
    stage: str
    outcome: Outcome
    duration_s: float


class DryRunIntent(SessionEvent, kind="dry run intent"):
    plan: MotionPlan


class DryRunEnded(SessionEvent, kind="dry run outcome"):
    outcome: Outcome
    duration_s: float


class MotionIntent(SessionEvent, kind="motion intent"):
    plan: MotionPlan


class MotionDone(SessionEvent, kind="motion done"):
    pass


class Arming(SessionEvent, kind="arming"):
    armed: bool


class Stopped(SessionEvent, kind="stop"):
    pass


class Released(SessionEvent, kind="release"):
    pass


class Failed(SessionEvent, kind="error"):
    message: str


class RunToEnd(SessionEvent, kind="run to the end"):
    most_actions: int


class Ended(SessionEvent, kind="end"):
    reached: bool


class Tagged(SessionEvent, kind="tag"):
    step: int | None
    tag: str
    present: bool


class TrialBegun(SessionEvent, kind="trial"):
    study: str
    number: int
    policy: str
    goal: str
    cloth: str
    start: int
    seed: int
    participant: str | None
    practice: bool


class ClothNamed(SessionEvent, kind="cloth"):
    name: str


class TrialEnded(SessionEvent, kind="trial end"):
    ending: str
    reason: str
    thinking_s: float | None


class GoalCaptured(SessionEvent, kind="captured goal"):
    folder: Path


class GoalDesigned(SessionEvent, kind="designed goal"):
    path: Path
    recipe: dict[str, Any]
