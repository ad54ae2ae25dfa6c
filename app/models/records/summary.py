"""A session as a list of steps."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from app.models.records.reading import read_events

_NAMED = ("cell", "policy", "goal")


class Outcome(StrEnum):
    """How a confirmed motion ended."""

    DONE = "done"
    STOPPED = "stopped"
    NOT_EXECUTED = "not executed"
    UNKNOWN = "outcome unknown"
    """The intent is on record and its end is not."""


@dataclass
class RecordedStep:
    number: int
    subgoal: int
    moves: list[dict[str, Any]]
    arms: list[str]
    edited: bool
    frame: Path
    time_s: float
    executed: bool | None = None
    """None where the outcome is unknown."""
    outcome: Outcome = Outcome.UNKNOWN
    duration_s: float | None = None
    verdict: dict[str, Any] | None = None
    """The product's call on the result."""
    operator_call: str | None = None


@dataclass
class Summary:
    """Where the cell, the policy or the goal changed, the last is named."""

    steps: list[RecordedStep] = field(default_factory=list)
    complete: bool = False
    """The session was ended in order, whether or not it reached its goal."""
    reached: bool | None = None
    mode: str | None = None
    cell: str | None = None
    policy: str | None = None
    goal: str | None = None


def summarise(folder: Path) -> Summary:
    summary = Summary()
    for event in read_events(folder, (*_NAMED, "intent", "outcome", "verdict", "overrule", "end"), typed=False):
        data = event.data
        if event.kind in _NAMED:
            setattr(summary, event.kind, data["name"])
            summary.mode = data.get("mode", summary.mode)
        elif event.kind == "intent":
            moves, frame = [_untyped(move) for move in data["moves"]], folder / data["frame"]["folder"]
            step = RecordedStep(data["step"], data["subgoal"], moves, data["arms"], data["edited"], frame, event.time_s)
            summary.steps.append(step)
        elif event.kind == "end":
            summary.complete, summary.reached = True, data["reached"]
        elif data["step"] is not None:
            _complete(summary.steps[data["step"] - 1], event.kind, data)
    return summary


def _complete(step: RecordedStep, kind: str, data: dict[str, Any]) -> None:
    if kind == "outcome":
        step.outcome, step.duration_s = Outcome(data["outcome"]), data["duration_s"]
        step.executed = step.outcome is Outcome.DONE
    elif kind == "verdict":
        step.verdict = _untyped(data["verdict"])
    else:
        step.operator_call = "reached" if data["reached"] else "not reached"


def _untyped(entry: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if key != "type"}
