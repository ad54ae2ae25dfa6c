"""A session in plain values, as `foldstation show` prints it."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from app.models.records.events import Outcome
from app.models.records.recording import read_recording
from app.models.records.steps import Step


@dataclass
class RecordedStep:
    number: int
    subgoal: int
    moves: list[dict[str, Any]]
    arms: list[str]
    edited: bool
    frame: Path
    time_s: float
    executed: bool | None
    """None where the outcome is unknown."""
    outcome: Outcome
    duration_s: float | None
    verdict: dict[str, Any] | None
    operator_call: str | None
    acted_by: str | None


@dataclass
class Summary:
    steps: list[RecordedStep]
    complete: bool
    reached: bool | None
    mode: str | None
    cell: str | None
    policy: str | None
    goal: str | None


def summarise(folder: Path) -> Summary:
    read = read_recording(folder)
    steps = [_plain(step) for step in read.steps]
    return Summary(steps, read.complete, read.reached, read.mode, read.cell, read.policy, read.goal)


def _plain(step: Step) -> RecordedStep:
    return RecordedStep(
        number=step.number,
        subgoal=step.turn.subgoal_index,
        moves=[asdict(move) for move in step.moves],
        arms=list(step.arms),
        edited=step.edited,
        frame=step.turn.frame_folder,
        time_s=step.time_s,
        executed=None if step.outcome is Outcome.UNKNOWN else step.outcome is Outcome.DONE,
        outcome=step.outcome,
        duration_s=step.motion_s,
        verdict=asdict(step.verdict) if step.verdict else None,
        operator_call={True: "reached", False: "not reached", None: None}[step.operator_call],
        acted_by=step.turn.proposed_by or step.turn.policy_name,
    )
