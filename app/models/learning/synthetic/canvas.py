"""A made-up table as a camera sees it before light and noise: each pixel's paint, height and class."""

import cv2
import numpy as np

from app.models.arrays import Affine, ColorImage, Floats, Indices, Mask, Pixels
from app.models.geometry import similarity

WIDTH_PX, HEIGHT_PX = SIZE_PX = 320, 240


class Canvas:
    """Things are drawn from above, and `from_above` slants that view as an oblique camera would."""

    def __init__(self, pixel_m: float, rng: np.random.Generator, zoom: int = 1) -> None:
        self.size_px, self.pixel_m = (zoom * WIDTH_PX, zoom * HEIGHT_PX), pixel_m / zoom
        self.shape = self.size_px[::-1]
        self.color: ColorImage = np.zeros((*self.shape, 3), np.uint8)
        self.height_m = np.zeros(self.shape, np.float32)
        self.cloth, self.thing = np.zeros(self.shape, np.float32), np.zeros(self.shape, np.float32)
        self.flap = np.zeros((*self.shape, 3), np.float32)
        """Whether it is on the flap that was folded last, and how many pixels away it lay before."""
        tilt_rad = 0.0 if rng.random() < 0.45 else 0.85 * rng.random() ** 1.3
        turn = similarity(rng.choice([0.0, 0.0, np.pi]) + rng.normal(0, 0.1))
        slant = np.array([[1, 0, 0], [0, np.cos(tilt_rad), 0], [0, -np.sin(tilt_rad) / (1.3 * self.size_px[0]), 1]])
        self.middle_px = np.divide(self.size_px, 2)
        self.from_above = similarity(shift=self.middle_px) @ turn @ slant @ turn.T @ similarity(shift=-self.middle_px)
        self._lean = -turn[:2, 1] * np.sin(tilt_rad)

    def lean_px(self, at_px: Pixels, height_m: float) -> Pixels:
        """How far the top of something this high is seen from its foot."""
        return (self._lean + (at_px - self.middle_px) / (1.1 * self.size_px[0])) * height_m / self.pixel_m

    def anywhere_px(self, rng: np.random.Generator) -> Pixels:
        return rng.random(2) * self.size_px

    def edge_px(self, rng: np.random.Generator) -> Pixels:
        way = rng.uniform(-1, 1, 2)
        return self.middle_px * (1 + way / np.abs(way).max())

    def polygon(self, corners_px: Pixels) -> Mask:
        return cv2.fillPoly(np.zeros(self.shape, np.uint8), [fine(corners_px)], 1, shift=3).view(bool)

    def slanted(self, picture: ColorImage) -> ColorImage:
        return cv2.warpPerspective(picture, self.from_above, self.size_px, borderMode=cv2.BORDER_REFLECT)

    def lay(self, cover: Floats, color: ColorImage, height_m: Floats, cut: tuple[slice, slice], cloth: bool) -> None:
        """Over whatever is there. The pictures are of the part `cut`, and `cover` is from 0 to 1."""
        rest = 1 - cover
        self.color[cut] = cv2.blendLinear(color, self.color[cut], cover, rest)
        self.height_m[cut] += np.where(cover > 0.5, height_m, 0)
        self.cloth[cut] = self.cloth[cut] * rest + cover * cloth
        self.thing[cut] = self.thing[cut] * rest + cover * (not cloth)
        self.flap[cut][cover > 0.5] = 0

    def around(self, points_px: Pixels, margin_px: float = 2) -> tuple[tuple[slice, slice], Pixels] | None:
        """The part that holds these points, and its corner; None if they are out of view."""
        low = np.clip(points_px.min(axis=0) - margin_px, 0, self.size_px).astype(int)
        high = np.clip(points_px.max(axis=0) + margin_px, 0, self.size_px).astype(int)
        return (np.s_[low[1] : high[1], low[0] : high[0]], low) if (high - low).min() > 3 else None


def projected(homography: Affine, points: Pixels) -> Pixels:
    return cv2.perspectiveTransform(np.asarray(points, float)[None], homography)[0] if len(points) else points


def fine(pixels: Pixels) -> Indices:
    """For OpenCV's drawing with a shift of 3 bits."""
    return np.rint(8 * np.asarray(pixels)).astype(np.int32)


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
