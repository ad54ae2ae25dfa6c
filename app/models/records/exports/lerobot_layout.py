"""The folders and metadata of LeRobot's dataset format, version 3. Each episode has files of its own."""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from app.models.errors import BadInput
from app.models.records.steps import Step

PICTURE = "observation.images."
VIDEO_PATH = "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4"
_DATA_PATH = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet"
_FILES_PER_CHUNK = 1000
_QUANTILES = (1, 10, 50, 90, 99)
"""Percent. pi05 scales its states and actions by the first and the last."""
_KEPT_AT_ONCE = 499


class Moments:
    def __init__(self) -> None:
        self._frames, self._samples = 0, 0
        self._low: Any = np.inf
        self._high: Any = -np.inf
        self._sum: Any = 0.0
        self._squares: Any = 0.0
        self._kept: list[np.ndarray] = []

    def add(self, samples: np.ndarray, frames: int = 1) -> None:
        """(samples, channels), from this many frames."""
        channels = np.ascontiguousarray(samples.T, float)
        kept = np.linspace(0, len(samples) - 1, min(len(samples), _KEPT_AT_ONCE)).astype(int)
        self._kept.append(samples[kept].astype(np.float32))
        self._frames, self._samples = self._frames + frames, self._samples + len(samples)
        self._low, self._high = np.minimum(self._low, channels.min(1)), np.maximum(self._high, channels.max(1))
        self._sum, self._squares = self._sum + channels.sum(1), self._squares + np.square(channels).sum(1)

    def stats(self, shape: tuple[int, ...]) -> dict[str, list[Any]]:
        mean = self._sum / self._samples
        std = np.sqrt(np.maximum(self._squares / self._samples - mean**2, 0))
        named = {"min": self._low, "max": self._high, "mean": mean, "std": std}
        quantiles = np.percentile(np.concatenate(self._kept), _QUANTILES, axis=0)
        named |= {f"q{percent:02}": value for percent, value in zip(_QUANTILES, quantiles, strict=True)}
        return {name: value.reshape(shape).tolist() for name, value in named.items()} | {"count": [self._frames]}


def task_of(step: Step) -> str:
    return step.turn.goal_name or "fold freely"


class Dataset:
    def __init__(self, root: Path, fps: int) -> None:
        self.fps, self._root, self._frames = fps, root, 0
        self.moments: dict[str, Moments] = defaultdict(Moments)
        self._episodes: list[dict[str, Any]] = []
        self._tasks: dict[str, int] = {}
        self._features: dict[str, dict[str, Any]] = {}

    def new_file(self, pattern: str = _DATA_PATH, **names: str) -> Path:
        """For the episode in hand."""
        chunk, file = divmod(len(self._episodes), _FILES_PER_CHUNK)
        return self._new(pattern.format(chunk_index=chunk, file_index=file, **names))

    def indices(self, tasks: Sequence[str], first: int, ends: bool) -> dict[str, np.ndarray]:
        """Numbers the next frames, one for each task, as (frames, 1) columns. `first` counts within the episode."""
        counted = np.arange(len(tasks))[:, None]
        columns = {
            "next.done": (counted == len(tasks) - 1) & ends,
            "timestamp": ((first + counted) / self.fps).astype(np.float32),
            "frame_index": first + counted,
            "episode_index": np.full_like(counted, len(self._episodes)),
            "index": self._frames + counted,
            "task_index": np.array([[self._tasks.setdefault(task, len(self._tasks))] for task in tasks]),
        }
        self._frames += len(tasks)
        return columns

    def require_like(self, features: dict[str, dict[str, Any]], difference: str) -> None:
        self._features = self._features or features
        if features != self._features:
            raise BadInput(f"{difference} than the frames before. Export them apart.")

    def end_episode(self, tasks: Collection[str], video_key: str | None = None) -> None:
        chunk, file = divmod(len(self._episodes), _FILES_PER_CHUNK)
        first = self._episodes[-1]["dataset_to_index"] if self._episodes else 0
        length = self._frames - first
        video = {"chunk_index": chunk, "file_index": file, "from_timestamp": 0.0, "to_timestamp": length / self.fps}
        self._episodes.append(
            {
                "episode_index": len(self._episodes),
                "tasks": sorted(tasks),
                "length": length,
                "dataset_from_index": first,
                "dataset_to_index": self._frames,
                "data/chunk_index": chunk,
                "data/file_index": file,
                "meta/episodes/chunk_index": 0,
                "meta/episodes/file_index": 0,
            }
            | {f"videos/{video_key}/{key}": value for key, value in video.items() if video_key}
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
            "fps": self.fps,
            "splits": {"train": f"0:{len(self._episodes)}"},
            "data_path": _DATA_PATH,
            "video_path": VIDEO_PATH if any(each["dtype"] == "video" for each in self._features.values()) else None,
            "features": self._features,
        }
        stats = {
            key: moments.stats((-1, 1, 1) if key.startswith(PICTURE) else (-1,))
            for key, moments in self.moments.items()
        }
        for name, content in (("info", info), ("stats", stats)):
            self._new(f"meta/{name}.json").write_text(json.dumps(content, indent=1))

    def _new(self, name: str) -> Path:
        (self._root / name).parent.mkdir(parents=True, exist_ok=True)
        return self._root / name
