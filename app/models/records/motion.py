"""What a session samples during motion, and those samples at an even rate."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.models.arrays import ColorImage, Floats
from app.models.files.images import from_jpeg
from app.models.records.events import MotionSampled

STATE_NAMES = ("x_m", "y_m", "z_m", "yaw_rad", "grip")
"""Of each arm's tip, in the table frame. Grip is 0 when open and 1 when closed."""
_GRIP = STATE_NAMES.index("grip")


class Sampling(NamedTuple):
    fps: int
    side_px: int = 640
    """Larger pictures are shrunk to this."""


@dataclass(frozen=True, eq=False)
class EvenMotion:
    """A step's samples at `fps`, from its start until it has ended."""

    samples: MotionSampled
    fps: int

    @property
    def times_s(self) -> Floats:
        return np.arange(math.ceil(self.samples.times_s[-1] * self.fps) + 1) / self.fps

    def states(self) -> Floats:
        """(frames, 5 × arms). Positions are interpolated, and a grip holds until the next sample."""
        times_s, measured = self.samples.times_s, self.samples.states
        states = np.column_stack([np.interp(self.times_s, times_s, column) for column in measured.T])
        before = np.maximum(np.searchsorted(times_s, self.times_s, "right") - 1, 0)
        grips = np.s_[_GRIP :: len(STATE_NAMES)]
        states[:, grips] = measured[before, grips]
        return states.astype(np.float32)

    def pictures(self) -> Iterator[ColorImage]:
        """For each frame, the one taken nearest its time."""
        jpegs = np.split(self.samples.jpegs, self.samples.jpeg_ends[:-1])
        for time_s in self.times_s:
            yield from_jpeg(jpegs[np.abs(self.samples.picture_times_s - time_s).argmin()])
