"""LeRobot's dataset format, version 3: an episode for each cloth, and a frame for each action that was made."""

import json
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from dataclasses import astuple
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from app.models.errors import BadInput
from app.models.frame import Frame
from app.models.proposal import Call
from app.models.records.events import Outcome
from app.models.records.recording import Recording
from app.models.records.steps import Step

_QUANTILES = (1, 10, 50, 90, 99)
"""Percent. pi05 scales its states and actions by the first and the last."""
_KEPT_PER_FRAME = 499


class Moments:
    def __init__(self) -> None:
        self._frames, self._samples = 0, 0
        self._low: Any = np.inf
        self._high: Any = -np.inf
        self._sum: Any = 0.0
        self._squares: Any = 0.0
        self._kept: list[np.ndarray] = []

    def add(self, samples: np.ndarray) -> None:
        """One frame's (samples, channels)."""
        channels = np.ascontiguousarray(samples.T, float)
        kept = np.linspace(0, len(samples) - 1, min(len(samples), _KEPT_PER_FRAME)).astype(int)
        self._kept.append(samples[kept].astype(np.float32))
        self._frames, self._samples = self._frames + 1, self._samples + len(samples)
        self._low, self._high = np.minimum(self._low, channels.min(1)), np.maximum(self._high, channels.max(1))
        self._sum, self._squares = self._sum + channels.sum(1), self._squares + np.square(channels).sum(1)

    def stats(self, shape: tuple[int, ...]) -> dict[str, list[Any]]:
        mean = self._sum / self._samples
        std = np.sqrt(np.maximum(self._squares / self._samples - mean**2, 0))
        named = {"min": self._low, "max": self._high, "mean": mean, "std": std}
        quantiles = np.percentile(np.concatenate(self._kept), _QUANTILES, axis=0)
        named |= {f"q{percent:02}": value for percent, value in zip(_QUANTILES, quantiles, strict=True)}
        return {name: value.reshape(shape).tolist() for name, value in named.items()} | {"count": [self._frames]}


_FILES_PER_CHUNK = 1000
_DATA_PATH = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet"
_PICTURE = "observation.images."
_MOVE_NAMES = ("pick{}_x_m", "pick{}_y_m", "pick{}_z_m", "place{}_x_m", "place{}_y_m", "place{}_z_m", "made{}")
_NAMES = {
    "action": [name.format(move) for move in (1, 2) for name in _MOVE_NAMES],
    "observation.intrinsics": ["fx", "fy", "cx", "cy"],
    "observation.depth_m": ["height", "width"],
}


def write(recordings: Sequence[Recording], path: Path) -> Generator[int]:
    dataset = _Dataset(path)
    for recording in recordings:
        made = [step for step in recording.steps if step.outcome is Outcome.DONE]
        for _, steps in groupby(made, lambda step: step.turn.registration):
            yield from dataset.add_episode(list(steps))
        yield len(recording.turns) - len(made)
    dataset.describe()


class _Dataset:
    def __init__(self, root: Path) -> None:
        self._root, self._frames = root, 0
        self._episodes: list[dict[str, Any]] = []
        self._tasks: dict[str, int] = {}
        self._features: dict[str, dict[str, Any]] = {}
        self._moments: dict[str, Moments] = defaultdict(Moments)

    def add_episode(self, steps: list[Step]) -> Iterator[int]:
        """Each has a file of its own, with a row group for each step."""
        first, (chunk, file) = self._frames, divmod(len(self._episodes), _FILES_PER_CHUNK)
        tables = (self._table(step, index, step is steps[-1]) for index, step in enumerate(steps))
        table: pa.Table = next(tables)
        with pq.ParquetWriter(self._new(_DATA_PATH.format(chunk_index=chunk, file_index=file)), table.schema) as writer:
            while table:
                writer.write_table(table)
                table = next(tables, None)
                yield 1
        self._episodes.append(
            {
                "episode_index": len(self._episodes),
                "tasks": sorted({_task(step) for step in steps}),
                "length": len(steps),
                "dataset_from_index": first,
                "dataset_to_index": self._frames,
                "data/chunk_index": chunk,
                "data/file_index": file,
                "meta/episodes/chunk_index": 0,
                "meta/episodes/file_index": 0,
            }
        )

    def describe(self) -> None:
        if not self._episodes:
            raise BadInput("No action was made in these sessions, so there is nothing for a LeRobot dataset.")
        pq.write_table(pa.Table.from_pylist(self._episodes), self._new("meta/episodes/chunk-000/file-000.parquet"))
        # LeRobot reads this with pandas, and looks for the task's text in the index.
        index = {"name": "task", "field_name": "task", "pandas_type": "unicode", "numpy_type": "object"}
        pandas = {"index_columns": ["task"], "columns": [index | {"metadata": None}]}
        tasks = {"task_index": list(self._tasks.values()), "task": list(self._tasks)}
        pq.write_table(pa.table(tasks, metadata={"pandas": json.dumps(pandas)}), self._new("meta/tasks.parquet"))
        info = {
            "codebase_version": "v3.0",
            "robot_type": "foldstation",
            "total_episodes": len(self._episodes),
            "total_frames": self._frames,
            "total_tasks": len(self._tasks),
            "chunks_size": _FILES_PER_CHUNK,
            "data_files_size_in_mb": 100,
            "video_files_size_in_mb": 200,
            "fps": 1,
            "splits": {"train": f"0:{len(self._episodes)}"},
            "data_path": _DATA_PATH,
            "video_path": None,
            "features": self._features,
        }
        stats = {
            key: moments.stats((-1, 1, 1) if key.startswith(_PICTURE) else (-1,))
            for key, moments in self._moments.items()
        }
        for name, content in (("info", info), ("stats", stats)):
            self._new(f"meta/{name}.json").write_text(json.dumps(content, indent=1))

    def _table(self, step: Step, index: int, last: bool) -> pa.Table:
        folder = step.turn.frame_folder
        row = _values(step) | {
            "next.done": np.array([last]),
            "timestamp": np.array([index], np.float32),
            "frame_index": np.array([index]),
            "episode_index": np.array([len(self._episodes)]),
            "index": np.array([self._frames]),
            "task_index": np.array([self._tasks.setdefault(_task(step), len(self._tasks))]),
        }
        features = {key: _feature(key, value) for key, value in row.items()}
        self._features = self._features or features
        if features != self._features:
            raise BadInput(f"{folder} is from another kind of camera than the frames before. Export them apart.")
        for key, value in row.items():
            samples = value.reshape(-1, 3) / 255 if key.startswith(_PICTURE) else value.reshape(-1, 1)
            self._moments[key].add(value[None] if value.ndim == 1 else samples)
        self._frames += 1
        return pa.table({key: _cell(key, value, folder) for key, value in row.items()})

    def _new(self, name: str) -> Path:
        (self._root / name).parent.mkdir(parents=True, exist_ok=True)
        return self._root / name


def _task(step: Step) -> str:
    return step.turn.goal_name or "fold freely"


def _values(step: Step) -> dict[str, np.ndarray]:
    frame, action = Frame.recorded(step.turn.frame_folder), np.zeros((2, len(_MOVE_NAMES)), np.float32)
    action[: len(step.moves)] = [(*move.pick_m, *move.place_m, 1) for move in step.moves]
    reached = bool(step.verdict and step.verdict.call is Call.REACHED)
    values = {
        f"{_PICTURE}color": frame.color,
        "observation.depth_m": frame.depth_m,
        "observation.mask": frame.mask,
        "observation.intrinsics": np.array(astuple(frame.intrinsics)[2:], np.float32),
        "observation.table_from_camera": np.array(frame.table_from_camera, np.float32).ravel(),
        "action": action.ravel(),
        "in_turn": np.array([step.in_turn]),
        "subgoal_index": np.array([step.turn.subgoal_index]),
        "next.subgoal_reached": np.array([reached if step.operator_call is None else step.operator_call]),
    }
    return {key: value for key, value in values.items() if value is not None}


def _feature(key: str, value: np.ndarray) -> dict[str, Any]:
    if key.startswith(_PICTURE):
        return {"dtype": "image", "shape": value.shape, "names": ["height", "width", "channels"]}
    return {"dtype": value.dtype.name, "shape": value.shape, "names": _NAMES.get(key)}


def _cell(key: str, value: np.ndarray, folder: Path) -> pa.Array:
    if key.startswith(_PICTURE):
        return pa.array([{"bytes": (folder / "color.png").read_bytes(), "path": "color.png"}])
    return pa.array(value) if value.shape == (1,) else pa.array([list(value)])
