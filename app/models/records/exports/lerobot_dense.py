"""LeRobot's format for continuous policies: video, with each arm's measured state and the next as its action."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import av
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from app.models.arrays import ColorImage
from app.models.errors import BadInput
from app.models.records.events import MotionSampled, Outcome
from app.models.records.exports.lerobot_layout import VIDEO_PATH, Dataset, task_of
from app.models.records.motion import STATE_NAMES, EvenMotion
from app.models.records.recording import Recording
from app.models.records.steps import Step

_COLOR = "observation.images.color"
_CODEC_OPTIONS = {"g": "2", "crf": "23", "preset": "veryfast"}
"""Every other frame is a key frame, because a learner seeks at random."""
_FRAMES_PER_STATISTIC, _STRIDE_PX = 50, 4


def write(recordings: Sequence[Recording], path: Path, fps: int) -> Generator[int]:
    dataset = Dataset(path, fps)
    for recording in recordings:
        for steps in _episodes(recording):
            _add_episode(dataset, steps, recording.folder)
            yield len(steps)
        yield len(recording.turns) - sum(map(len, _episodes(recording)))
    dataset.describe()


def _episodes(recording: Recording) -> list[list[Step]]:
    """One for each cloth. A stop ends it, since the way back from there is not sampled."""
    moved = [step for step in recording.steps if step.outcome is not Outcome.NOT_EXECUTED]
    runs = groupby(moved, lambda step: (step.turn.registration, step.outcome))
    return [list(steps) for (_, outcome), steps in runs if outcome is Outcome.DONE]


def _add_episode(dataset: Dataset, steps: list[Step], session: Path) -> None:
    """The pauses between its steps are left out."""
    motions = [_motion(step, dataset.fps, session) for step in steps]
    states = np.concatenate([motion.states() for motion in motions])
    lengths = [len(motion.times_s) for motion in motions]
    names = [f"{arm}.{name}" for arm in steps[0].turn.arms for name in STATE_NAMES]
    columns = {
        "observation.state": states,
        "action": np.concatenate([states[1:], states[-1:]]),
        "edited": np.repeat([step.edited for step in steps], lengths)[:, None],
        "subgoal_index": np.repeat([step.turn.subgoal_index for step in steps], lengths)[:, None],
    } | dataset.indices(np.repeat([task_of(step) for step in steps], lengths).tolist(), 0, ends=True)
    video = dataset.new_file(VIDEO_PATH, video_key=_COLOR)
    features = {_COLOR: _write_video(chain.from_iterable(each.pictures() for each in motions), video, dataset)}
    for key, values in columns.items():
        named = names if key in ("observation.state", "action") else None
        features[key] = {"dtype": values.dtype.name, "shape": values.shape[1:], "names": named}
        dataset.moments[key].add(values, len(values))
    dataset.require_like(features, f"{session} has other arms or another kind of camera")
    table = {key: values[:, 0] if values.shape[1] == 1 else list(values) for key, values in columns.items()}
    pq.write_table(pa.table(table), dataset.new_file())
    dataset.end_episode({task_of(step) for step in steps}, _COLOR)


def _motion(step: Step, fps: int, session: Path) -> EvenMotion:
    if (samples := step.turn.event(MotionSampled)) is None:
        raise BadInput(
            f"Step {step.number} of {session} has no pictures of its motion. Record with --record-fps, "
            "or leave out --fps to get a frame for each action."
        )
    if fps > samples.fps:
        raise BadInput(f"{session} was recorded at {samples.fps} frames a second, so --fps can be at most that.")
    return EvenMotion(samples, fps)


def _write_video(pictures: Iterator[ColorImage], path: Path, dataset: Dataset) -> dict[str, Any]:
    """Gives the feature that describes it."""
    first = next(pictures)
    height, width = (side // 2 * 2 for side in first.shape[:2])  # as the codec needs them
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", dataset.fps, _CODEC_OPTIONS)
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = width, height, "yuv420p"
        for picture in _counted(chain([first], pictures), dataset):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture[:height, :width]), "rgb24")
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    info = {"height": height, "width": width, "codec": "h264", "pix_fmt": "yuv420p", "fps": dataset.fps, "channels": 3}
    return {
        "dtype": "video",
        "shape": (height, width, 3),
        "names": ["height", "width", "channels"],
        "info": {f"video.{key}": value for key, value in info.items()} | {"has_audio": False},
    }


def _counted(pictures: Iterable[ColorImage], dataset: Dataset) -> Iterator[ColorImage]:
    for index, picture in enumerate(pictures):
        if index % _FRAMES_PER_STATISTIC == 0:
            dataset.moments[_COLOR].add(picture[::_STRIDE_PX, ::_STRIDE_PX].reshape(-1, 3) / 255)
        yield picture
