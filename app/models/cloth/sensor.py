"""What a depth camera gets wrong."""

from dataclasses import dataclass

import cv2
import numpy as np

from app.models.arrays import ColorImage, DepthImage, Floats

_SLACK_PX = 96


@dataclass(frozen=True)
class SensorNoise:
    depth_m: float = 0.001
    """Standard deviation in one exposure, in blotches as from a stereo camera."""
    holes: float = 0.002
    """The share of pixels without a reading."""
    color: float = 2.0
    """Standard deviation, of 255."""
    steady: bool = False
    """Whether depth errors last for as long as a capture, so that merging exposures does not lessen them."""


def blotches(rng: np.random.Generator, rows: int, columns: int, size_px: float) -> Floats:
    """Smooth noise of unit standard deviation."""
    coarse = rng.standard_normal((int(rows / size_px) + 2, int(columns / size_px) + 2), np.float32)
    return cv2.resize(coarse, (columns, rows), interpolation=cv2.INTER_CUBIC) / np.float32(0.86)


class Sensor:
    """Adds noise cut at random from sheets drawn once, which is quick enough for live frames."""

    def __init__(self, rows: int, columns: int, noise: SensorNoise, rng: np.random.Generator) -> None:
        self._noise = noise
        shape = rows + _SLACK_PX, columns + _SLACK_PX
        self._depth_m = blotches(rng, *shape, size_px=columns / 100) * np.float32(noise.depth_m)
        gaps = blotches(rng, *shape, size_px=columns / 160)
        self._holes = (gaps < np.quantile(gaps[::3, ::3], noise.holes)) & (noise.holes > 0)
        grain = np.rint(rng.standard_normal(shape, np.float32) * noise.color).astype(np.int8)
        # Apart, because OpenCV adds pictures of one type several times as fast.
        self._lighter, self._darker = (cv2.merge([np.maximum(part, 0).view(np.uint8)] * 3) for part in (grain, -grain))

    def spoil(self, color: ColorImage, depth_m: DepthImage, exposures: int, rng: np.random.Generator) -> None:
        top, left = rng.integers(_SLACK_PX, size=2)
        cut = np.s_[top : top + depth_m.shape[0], left : left + depth_m.shape[1]]
        left_over = 1.0 if self._noise.steady else exposures**-0.5
        cv2.scaleAdd(self._depth_m[cut], left_over * rng.choice([-1.0, 1.0]), depth_m, depth_m)
        np.copyto(depth_m, 0, where=self._holes[cut])
        cv2.subtract(cv2.add(color, self._lighter[cut], color), self._darker[cut], color)
