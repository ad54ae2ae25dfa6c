"""One row for each step."""

import csv
from collections.abc import Generator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from app.models.files.writing import as_text
from app.models.records.recording import Recording
from app.models.records.steps import Step
from app.models.records.tags import Tags, read_tags

_ENDS = [(end, unit, axes) for end in ("pick", "place") for unit, axes in (("m", "xyz"), ("px", "xy"))]
_COLUMNS = [
    *("session", "step", "time", "mode", "policy", "goal", "subgoal", "outcome", "edited", "in_turn"),
    *("call", "iou", "coverage", "mean_flow_m", "operator_reached", "tags", "session_tags"),
    *("looking_s", "proposing_s", "thinking_s", "motion_s", "frame_before", "frame_after", "arm1", "arm2"),
    *(f"{end}{move}_{axis}_{unit}" for move in (1, 2) for end, unit, axes in _ENDS for axis in axes),
    "acted_by",
    "primitive",
]


def write(recordings: Sequence[Recording], path: Path) -> Generator[int]:
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.DictWriter(file, _COLUMNS)
        table.writeheader()
        for recording in recordings:
            tags = read_tags(recording.folder)
            for turn in recording.turns:
                if turn.step:
                    table.writerow({key: as_text(value) for key, value in _row(recording, turn.step, tags).items()})
                yield 1


def _row(recording: Recording, step: Step, tags: Tags) -> dict[str, object]:
    turn = step.turn
    row: dict[str, object] = {
        "session": str(recording.folder),
        "step": step.number,
        "time": datetime.fromtimestamp(step.time_s, UTC).isoformat(),
        "mode": turn.mode,
        "policy": turn.policy_name,
        "acted_by": turn.proposed_by or turn.policy_name,
        "goal": turn.goal_name,
        "subgoal": turn.subgoal_index,
        "outcome": step.outcome,
        "edited": step.edited,
        "in_turn": step.in_turn,
        "primitive": step.primitive,
        "operator_reached": step.operator_call,
        "tags": ";".join(tags.get(step.number, ())),
        "session_tags": ";".join(tags.get(None, ())),
        "looking_s": turn.looking_s,
        "proposing_s": turn.proposing_s,
        "thinking_s": step.thinking_s,
        "motion_s": step.motion_s,
        "frame_before": str(turn.frame_folder),
        "frame_after": step.result and str(step.result.frame_folder),
    }
    if step.verdict:
        row |= {key: getattr(step.verdict, key) for key in ("call", "iou", "coverage", "mean_flow_m")}
    row |= {f"arm{number}": arm for number, arm in enumerate(step.arms, start=1)}
    for number, move in enumerate(step.moves, start=1):
        for end, unit, axes in _ENDS:
            values = zip(axes, getattr(move, f"{end}_{unit}"), strict=True)
            row |= {f"{end}{number}_{axis}_{unit}": value for axis, value in values}
    return row
