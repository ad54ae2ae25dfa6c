"""A trial's pictures as the camera took them, for the report and for rating."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from app.models.arrays import ColorImage
from app.models.frame import Frame
from app.models.records.recording import read_recording
from app.models.studies.attempt import last_subgoal
from app.views.reports.colors import height_colors

_MARGIN = 1.25


def trial_frames(session: Path) -> tuple[list[Frame], Frame | None]:
    """The start and each result that was seen, and the last sub-goal where there is one."""
    recording = read_recording(session)
    first = recording.steps[0].turn if recording.steps else recording.turns[-1]
    turns, wanted = [first, *(step.result for step in recording.steps if step.result)], last_subgoal(session)
    return [Frame.recorded(turn.frame_folder) for turn in turns], wanted.frame if wanted else None


def close_ups(frames: Sequence[Frame], side_px: int) -> list[ColorImage]:
    """Each around its cloth, and all at one scale."""
    boxes = np.array([_cloth_box(frame) for frame in frames])
    return [
        _close_up(frame, box[:2] + box[2:] / 2, _MARGIN * boxes[:, 2:].max(), side_px)
        for frame, box in zip(frames, boxes, strict=True)
    ]


def _cloth_box(frame: Frame) -> np.ndarray:
    """In widths of the frame, since a goal may come from another camera."""
    lens = frame.intrinsics
    box = (0, 0, lens.width, lens.height) if frame.mask is None else cv2.boundingRect(frame.mask.view(np.uint8))
    return np.divide(box, lens.width)


def _close_up(frame: Frame, centre: np.ndarray, side: float, side_px: int) -> ColorImage:
    picture, width = frame.color, frame.intrinsics.width
    if picture is None:
        assert frame.depth_m is not None
        picture = height_colors(-frame.depth_m, *np.percentile(-frame.depth_m[frame.depth_m > 0], (1, 99.9)))
    cut = cv2.getRectSubPix(picture, (round(side * width),) * 2, tuple(centre * width))
    return cv2.resize(cut, (side_px, side_px), interpolation=cv2.INTER_AREA)
