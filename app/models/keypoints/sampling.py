"""A labelled picture as the network learns from it: in a random view, in random colours."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from app.models.arrays import ColorImage, Floats, Indices
from app.models.garments import KEYPOINTS, clockwise_order, upwards
from app.models.geometry import similarity, transform
from app.models.keypoints.coco import ANY_CLOTH, HIDDEN, Example
from app.models.keypoints.network import CHANNELS, KINDS
from app.models.keypoints.views import View, close_up, overview, uprighting_rad

_SLOTS = max(map(len, KEYPOINTS.values()))


class Sample(NamedTuple):
    picture: ColorImage
    kind: int
    mask: Floats
    """At half the picture's size; -1 where it is not known."""
    up: Floats
    """A unit vector, or 0 where the cloth has no top."""
    channels: Indices
    """(slots,): the heatmap of each point."""
    points: Floats
    """(slots, 3): x, y and visibility."""


def upright_view(example: Example) -> View:
    """As the detector would take it."""
    return (
        close_up(example.extent_px, uprighting_rad(_up(example.kind, example.points)))
        if example.kind
        else overview(*example.size_px, (192, 192))
    )


def random_close_up(example: Example, rng: np.random.Generator) -> View:
    """The detector's first guess of the way up is usually near, and sometimes far."""
    if example.kind is None:
        middle = rng.uniform(0.2, 0.8, 2) * example.size_px
        return close_up(middle + np.array([[-1], [1]]) * rng.uniform(0.15, 0.55) * min(example.size_px))
    up = _up(example.kind, example.points)
    turn = uprighting_rad(up) + rng.normal(0, 0.17) if up.any() and rng.random() < 0.88 else rng.uniform(-np.pi, np.pi)
    return close_up(example.extent_px, turn).changed(_distortion(rng) * rng.uniform(0.82, 1.1), rng.normal(0, 4, 2))


def random_overview(example: Example, size_px: tuple[int, int], rng: np.random.Generator) -> View:
    """The cloth spans from a sixth of the view to all of it."""
    if example.kind is None:
        turn = similarity(rng.choice([0, 0, np.pi / 2]))[:2, :2]
        return overview(*example.size_px, size_px).changed(turn @ _distortion(rng) * rng.uniform(0.9, 1.4))
    near = close_up(
        example.extent_px, rng.choice([rng.uniform(-np.pi, np.pi), rng.integers(4) * np.pi / 2], p=[0.7, 0.3])
    )
    span_px = min(size_px) * min(1.0, rng.uniform(0.17, 1.15))
    room_px = np.subtract(size_px, span_px) * rng.uniform(-0.4, 0.4, 2) + np.subtract(size_px, near.size_px) / 2
    return View(near.changed(_distortion(rng) * 1.2 * span_px / near.size_px[0], room_px).from_picture, size_px)


def sample(example: Example, view: View, picture: ColorImage) -> Sample:
    """The labels of the picture that the view gave."""
    points, channels = np.zeros((_SLOTS, 3), np.float32), np.zeros(_SLOTS, np.int64)
    if example.kind in KEYPOINTS:
        pixels, seen = transform(view.from_picture, example.points[:, :2]), example.points[:, 2]
        outside = ((pixels < 0) | (pixels > np.subtract(view.size_px, 1))).any(axis=1)
        order = clockwise_order(example.kind, pixels, seen)
        points[: len(order)] = np.column_stack([pixels, np.where(outside, np.minimum(seen, HIDDEN), seen)])[order]
        channels[: len(order)] = CHANNELS[example.kind]
    mask = cv2.resize(cover(example, view), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    if example.kind and not example.outlines:
        mask[:] = -1
    kind = (*KINDS, ANY_CLOTH).index(example.kind)
    return Sample(picture, kind, mask, _up(example.kind, points).astype(np.float32), channels, points)


def cover(example: Example, view: View) -> Floats:
    """1 on the cloth and 0 off it."""
    outlines = [np.rint(8 * transform(view.from_picture, each)).astype(np.int32) for each in example.outlines]
    return cv2.fillPoly(np.zeros(view.size_px[::-1], np.float32), outlines, 1.0, shift=3)


def recolored(picture: ColorImage, rng: np.random.Generator) -> ColorImage:
    vividness, contrast = rng.choice([0, rng.uniform(0.5, 1.3)], p=[0.06, 0.94]), rng.uniform(0.65, 1.25)
    mixing = vividness * np.eye(3)[rng.permutation(3) if rng.random() < 0.5 else slice(None)] + (1 - vividness) / 3
    offset = np.full(3, (1 - contrast) * rng.uniform(0, 200))
    picture = cv2.transform(picture, np.column_stack([contrast * rng.normal(1, 0.05, (3, 1)) * mixing, offset]))
    picture = cv2.LUT(picture, (255 * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.2))).astype(np.uint8))
    if rng.random() < 0.12:
        picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.5, 1.3))
    top, left = rng.integers(64, size=2)
    grain = _grain()[top : top + picture.shape[0], left : left + picture.shape[1]]
    return cv2.addWeighted(picture, 1, grain, rng.random() ** 3 * 0.3, 0, dtype=cv2.CV_8U)


@lru_cache
def _grain() -> Indices:
    return np.random.default_rng(0).normal(0, 25, (256, 256, 3)).clip(-127, 127).astype(np.int8)


def _distortion(rng: np.random.Generator) -> Floats:
    """A slight stretch and shear, and every other time a mirror."""
    return (np.eye(2) + rng.normal(0, 0.045, (2, 2))) * (rng.choice([-1, 1]), 1)


def _up(kind: str | None, points: Floats) -> Floats:
    return upwards(kind, np.where(points[:, 2:] > 0, points[:, :2], np.nan))
