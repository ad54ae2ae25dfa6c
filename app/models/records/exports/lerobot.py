"""LeRobot's format for pick-and-place policies: an episode for each cloth, and a frame for each action."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import astuple
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from app.models.action import Primitive
from app.models.frame import Frame
from app.models.proposal import Call
from app.models.records.events import Outcome
from app.models.records.exports.lerobot_layout import PICTURE, Dataset, task_of
from app.models.records.recording import Recording
from app.models.records.steps import Step

_MOVE_NAMES = ("pick{}_x_m", "pick{}_y_m", "pick{}_z_m", "place{}_x_m", "place{}_y_m", "place{}_z_m", "made{}")
_NAMES = {
    "action": [name.format(move) for move in (1, 2) for name in _MOVE_NAMES],
    "observation.intrinsics": ["fx", "fy", "cx", "cy"],
    "observation.depth_m": ["height", "width"],
}


def write(recordings: Sequence[Recording], path: Path) -> Generator[int]:
    dataset = Dataset(path, fps=1)
    for recording in recordings:
        made = [step for step in recording.steps if step.outcome is Outcome.DONE]
        for _, steps in groupby(made, lambda step: step.turn.registration):
            yield from _add_episode(dataset, list(steps))
        yield len(recording.turns) - len(made)
    dataset.describe()


def _add_episode(dataset: Dataset, steps: list[Step]) -> Iterator[int]:
    """With a row group for each step."""
    tables = (_table(dataset, step, index, step is steps[-1]) for index, step in enumerate(steps))
    table: pa.Table = next(tables)
    with pq.ParquetWriter(dataset.new_file(), table.schema) as writer:
        while table:
            writer.write_table(table)
            table = next(tables, None)
            yield 1
    dataset.end_episode({task_of(step) for step in steps})


def _table(dataset: Dataset, step: Step, index: int, last: bool) -> pa.Table:
    folder = step.turn.frame_folder
    row = _values(step) | {key: column[0] for key, column in dataset.indices([task_of(step)], index, last).items()}
    features = {key: _feature(key, value) for key, value in row.items()}
    dataset.require_like(features, f"{folder} is from another kind of camera")
    for key, value in row.items():
        samples = value.reshape(-1, 3) / 255 if key.startswith(PICTURE) else value.reshape(-1, 1)
        dataset.moments[key].add(value[None] if value.ndim == 1 else samples)
    return pa.table({key: _cell(key, value, folder) for key, value in row.items()})


def _values(step: Step) -> dict[str, np.ndarray]:
    frame, action = Frame.recorded(step.turn.frame_folder), np.zeros((2, len(_MOVE_NAMES)), np.float32)
    action[: len(step.moves)] = [(*move.pick_m, *move.place_m, 1) for move in step.moves]
    reached = bool(step.verdict and step.verdict.call is Call.REACHED)
    values = {
        f"{PICTURE}color": frame.color,
        "observation.depth_m": frame.depth_m,
        "observation.mask": frame.mask,
        "observation.intrinsics": np.array(astuple(frame.intrinsics)[2:], np.float32),
        "observation.table_from_camera": np.array(frame.table_from_camera, np.float32).ravel(),
        "action": action.ravel(),
        "in_turn": np.array([step.in_turn]),
        "is_drag": np.array([step.primitive is Primitive.DRAG]),
        "subgoal_index": np.array([step.turn.subgoal_index]),
        "next.subgoal_reached": np.array([reached if step.operator_call is None else step.operator_call]),
    }
    return {key: value for key, value in values.items() if value is not None}


def _feature(key: str, value: np.ndarray) -> dict[str, Any]:
    if key.startswith(PICTURE):
        return {"dtype": "image", "shape": value.shape, "names": ["height", "width", "channels"]}
    return {"dtype": value.dtype.name, "shape": value.shape, "names": _NAMES.get(key)}


def _cell(key: str, value: np.ndarray, folder: Path) -> pa.Array:
    if key.startswith(PICTURE):
        return pa.array([{"bytes": (folder / "color.png").read_bytes(), "path": "color.png"}])
    return pa.array(value) if value.shape == (1,) else pa.array([list(value)])
