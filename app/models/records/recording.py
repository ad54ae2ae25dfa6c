"""Putting a session's events together into turns and steps."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any

from app.models.action import Action
from app.models.records.encoding import restore
from app.models.records.reading import Event, read_event, read_events
from app.models.records.steps import Outcome, Remark, Step, Turn

_REMARKS = ("edit", "rejection", "refusal", "lapse", "error", "stop")
_PICTURED = ("observation", "truth")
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
    for event in read_events(folder, typed=False):
        assembly.take(event)
    return assembly.recording


class _Assembly:
    def __init__(self, folder: Path) -> None:
        self.recording = Recording(folder)
        self._load = lru_cache(_EVENTS_KEPT)(lambda event_id: read_event(folder, event_id).data)
        self._standing: dict[str, int] = {}
        """The events that hold until another of their kind."""
        self._subgoal_index = 0
        self._unseen: Step | None = None
        """The step whose result has not been pictured yet."""

    def take(self, event: Event) -> None:
        kind, data, recording = event.kind, event.data, self.recording
        if kind in ("cell", "policy", "goal", "registration"):
            self._set_scene(event)
        elif kind in ("observation", "unusable picture"):
            self._look(event)
        elif kind == "proposal":
            self._propose(event)
        elif kind == "intent":
            self._intend(event)
        elif kind in ("outcome", "verdict", "overrule") and data["step"] is not None:
            self._complete(recording.steps[data["step"] - 1], kind, data)
        elif kind == "progress":
            self._subgoal_index = data["subgoal"]
        elif kind == "end":
            recording.complete, recording.reached = True, data["reached"]
        elif kind in ("truth", "expectation") and recording.turns:
            recording.turns[-1].events[kind] = event.id
        elif kind in _REMARKS and recording.turns:
            text = data.get("reason") or data.get("message", "")
            recording.turns[-1].remarks.append(Remark(kind, event.time_s, _moves(data), text))

    def _set_scene(self, event: Event) -> None:
        if event.kind in ("cell", "registration"):
            self._standing = {kind: self._standing[kind] for kind in ("cell", "policy") if kind in self._standing}
            self._unseen = None
        if event.kind == "registration":
            self._register(event)
        else:
            setattr(self.recording, event.kind, event.data["name"])
            self.recording.mode = event.data.get("mode", self.recording.mode)
        if event.kind != "policy":
            self._subgoal_index = 0
        self._standing[event.kind] = event.id

    def _register(self, event: Event) -> None:
        turns, steps = self.recording.turns, self.recording.steps
        if turns and (turn := turns[-1]).frame_folder == self._folder(event):
            self._standing |= {f"flat {kind}": turn.events[kind] for kind in _PICTURED if kind in turn.events}
            if steps and steps[-1].result is turn:
                steps[-1].result = None  # that picture is of a cloth laid out anew

    def _look(self, event: Event) -> None:
        turn = Turn(event.time_s, self._folder(event), event.id, self._load, {})
        turn.looking_s = event.data.get("duration_s")
        self.recording.turns.append(turn)
        self._place(turn, self._subgoal_index, event)
        if self._unseen and event.kind == "observation":
            self._unseen.result, self._unseen = turn, None

    def _propose(self, event: Event) -> None:
        turn, proposal = self.recording.turns[-1], event.data["proposal"]
        if turn.verdict or turn.step:
            turn = self._again(turn)
        self._place(turn, event.data["subgoal"], event)
        turn.time_s, turn.proposing_s = event.time_s, event.data["duration_s"]
        turn.proposed, turn.verdict = _moves(proposal), restore(proposal["verdict"])

    def _intend(self, event: Event) -> None:
        turns, data = self.recording.turns, event.data
        if not turns:
            self._look(event)
        turn = self._again(turns[-1]) if turns[-1].step else turns[-1]
        self._place(turn, data["subgoal"], event)
        in_turn = data.get("in_turn", False)
        turn.step = Step(data["step"], turn, event.time_s, _moves(data), tuple(data["arms"]), data["edited"], in_turn)
        self.recording.steps.append(turn.step)

    def _complete(self, step: Step, kind: str, data: dict[str, Any]) -> None:
        if kind == "outcome":
            step.outcome, step.motion_s = Outcome(data["outcome"]), data["duration_s"]
            self._unseen = None if step.outcome is Outcome.NOT_EXECUTED else step
        elif kind == "verdict":
            step.verdict = restore(data["verdict"])
        else:
            step.operator_call = data["reached"]

    def _again(self, turn: Turn) -> Turn:
        """Another turn on the same picture."""
        self.recording.turns.append(replace(turn, looking_s=None, remarks=[], step=None))
        return self.recording.turns[-1]

    def _place(self, turn: Turn, subgoal_index: int, event: Event) -> None:
        """A cloth is registered, and its goal laid, only after the look that begins the turn."""
        own = {kind: turn.events[kind] for kind in (*_PICTURED, "proposal") if kind in turn.events}
        turn.events = own | self._standing | {event.kind: event.id}
        turn.subgoal_index, turn.mode, turn.policy_name = subgoal_index, self.recording.mode, self.recording.policy
        turn.goal_name = self.recording.goal if "goal" in self._standing else None

    def _folder(self, event: Event) -> Path:
        return self.recording.folder / event.data.get("observation", event.data)["frame"]["folder"]


def _moves(data: dict[str, Any]) -> Action:
    return tuple(map(restore, data.get("moves", ())))
