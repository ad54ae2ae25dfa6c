"""Putting a session's events together into turns and steps."""

from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import groupby
from pathlib import Path
from typing import Any

from app.models.action import Action
from app.models.records.encoding import restore
from app.models.records.events import (
    CellChosen,
    ConfirmationLapsed,
    Edited,
    Ended,
    Expected,
    Failed,
    GoalLaid,
    Intent,
    Judged,
    MotionSampled,
    Observed,
    Outcome,
    Overruled,
    PolicyChosen,
    Progressed,
    Proposed,
    Refused,
    Registered,
    Rejected,
    SessionEvent,
    StepEnded,
    Stopped,
    Truth,
    UnusablePicture,
    parse,
)
from app.models.records.reading import Event, read_event, read_events
from app.models.records.steps import EventIds, Remark, Step, Turn

_PICTURED = (Observed, Truth)
_EVENTS_KEPT = 12
"""Enough for all that a step and its result refer to."""


@dataclass(eq=False)
class Recording:
    """Where the cell, the policy or the goal changed, the last is named; each turn names its own."""

    folder: Path
    turns: list[Turn] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    complete: bool = False
    """The session was ended in order, whether or not it reached its goal."""
    reached: bool | None = None
    mode: str | None = None
    cell: str | None = None
    policy: str | None = None
    goal: str | None = None

    def by_picture(self) -> list[list[Turn]]:
        """Turns share a picture where one sub-goal was reached and the next begun."""
        return [list(turns) for _, turns in groupby(self.turns, lambda turn: turn.look)]


def read_recording(folder: Path) -> Recording:
    """Reads no picture, so it is quick and small for any length of session."""
    assembly = _Assembly(folder)
    for row in read_events(folder, typed=False):
        assembly.take(row)
    return assembly.recording


class _Assembly:
    """Its events are parsed without their pictures, so the values inside them are still plain JSON."""

    def __init__(self, folder: Path) -> None:
        self.recording = Recording(folder)
        self._load = lru_cache(_EVENTS_KEPT)(partial(_whole_event, folder))
        self._standing: EventIds = {}
        """The events that hold until another of their kind."""
        self._flat: EventIds = {}
        self._subgoal_index = 0
        self._unseen: Step | None = None
        """The step whose result has not been pictured yet."""

    def take(self, row: Event) -> None:
        recording, turns = self.recording, self.recording.turns
        match event := parse(row.kind, row.data):
            case PolicyChosen():
                recording.policy, self._standing[PolicyChosen] = event.name, row.id
            case GoalLaid():
                recording.goal, self._standing[GoalLaid], self._subgoal_index = event.name, row.id, 0
            case CellChosen():
                self._begin_anew(event, row)
                recording.cell, recording.mode = event.name, event.mode
            case Registered():
                self._begin_anew(event, row)
                self._register(event, row)
            case Observed() | UnusablePicture():
                self._look(event, row)
            case Proposed():
                self._propose(event, row)
            case Intent():
                self._intend(event, row)
            case StepEnded():
                step = recording.steps[event.step - 1]
                step.outcome, step.motion_s = Outcome(event.outcome), event.duration_s
                self._unseen = None if step.outcome is Outcome.NOT_EXECUTED else step
            case Judged():
                recording.steps[event.step - 1].verdict = restore(event.verdict)
            case Overruled() if event.step is not None:
                recording.steps[event.step - 1].operator_call = event.reached
            case Progressed():
                self._subgoal_index = event.subgoal
            case Ended():
                recording.complete, recording.reached = True, event.reached
            case Truth() | Expected() | MotionSampled() if turns:
                turns[-1].events[type(event)] = row.id
            case Edited() | Rejected() | Refused() | ConfirmationLapsed() | Failed() | Stopped() if turns:
                text = row.data.get("reason") or row.data.get("message", "")
                turns[-1].remarks.append(Remark(row.kind, row.time_s, _moves(row.data), text))

    def _begin_anew(self, event: SessionEvent, row: Event) -> None:
        self._standing = _only(self._standing, CellChosen, PolicyChosen) | {type(event): row.id}
        self._flat, self._unseen, self._subgoal_index = {}, None, 0

    def _register(self, event: Registered, row: Event) -> None:
        turns, steps = self.recording.turns, self.recording.steps
        if turns and (turn := turns[-1]).frame_folder == self._folder(row):
            self._flat = _only(turn.events, *_PICTURED)
            if not (turn.verdict or turn.step):  # it was taken under the last cloth's registration and goal
                self._place(turn, 0, event, row)
            if steps and steps[-1].result is turn:
                steps[-1].result = None  # that picture is of a cloth laid out anew

    def _look(self, event: SessionEvent, row: Event) -> None:
        turn = Turn(row.time_s, self._folder(row), row.id, self._load)
        self.recording.turns.append(turn)
        self._place(turn, self._subgoal_index, event, row)
        if isinstance(event, Observed):
            turn.looking_s = event.duration_s
            if self._unseen:
                self._unseen.result, self._unseen = turn, None

    def _propose(self, event: Proposed, row: Event) -> None:
        turn, proposal = self.recording.turns[-1], row.data["proposal"]
        if turn.verdict or turn.step:
            turn = self._again(turn)
        self._place(turn, event.subgoal, event, row)
        turn.time_s, turn.proposing_s = row.time_s, event.duration_s
        turn.proposed, turn.verdict = _moves(proposal), restore(proposal["verdict"])
        turn.proposed_by = proposal.get("by")

    def _intend(self, event: Intent, row: Event) -> None:
        turns = self.recording.turns
        if not turns:
            self._look(event, row)
        turn = self._again(turns[-1]) if turns[-1].step else turns[-1]
        self._place(turn, event.subgoal, event, row)
        how = tuple(event.arms), event.edited, bool(event.in_turn)
        turn.step = Step(event.step, turn, row.time_s, _moves(row.data), *how)
        self.recording.steps.append(turn.step)

    def _again(self, turn: Turn) -> Turn:
        """Another turn on the same picture."""
        self.recording.turns.append(replace(turn, looking_s=None, remarks=[], step=None))
        return self.recording.turns[-1]

    def _place(self, turn: Turn, subgoal_index: int, event: SessionEvent, row: Event) -> None:
        """A cloth is registered, and its goal laid, only after the look that begins the turn."""
        turn.events = _only(turn.events, *_PICTURED, Proposed) | self._standing | {type(event): row.id}
        turn.subgoal_index, turn.mode, turn.policy_name = subgoal_index, self.recording.mode, self.recording.policy
        turn.flat_events, turn.goal_name = self._flat, self.recording.goal if GoalLaid in self._standing else None

    def _folder(self, row: Event) -> Path:
        return self.recording.folder / row.data.get("observation", row.data)["frame"]["folder"]


def _whole_event(folder: Path, event_id: int) -> SessionEvent | None:
    row = read_event(folder, event_id)
    return parse(row.kind, row.data)


def _only(ids: EventIds, *kinds: type[SessionEvent]) -> EventIds:
    return {kind: ids[kind] for kind in kinds if kind in ids}


def _moves(data: dict[str, Any]) -> Action:
    return tuple(map(restore, data.get("moves", ())))
