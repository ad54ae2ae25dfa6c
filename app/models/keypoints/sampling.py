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
from app.models.keypoints.views import CLOSE_UP_PX, View, close_up, overview, squaring_rad, uprighting_rad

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
    if example.kind is None:
        return overview(*example.size_px, (CLOSE_UP_PX, CLOSE_UP_PX))
    up = _up(example.kind, example.points)
    return close_up(example.extent_px, uprighting_rad(up) if up.any() else squaring_rad(example.extent_px))


def random_close_up(example: Example, rng: np.random.Generator) -> View:
    """The detector's guess of the way up is usually near, and sometimes far."""
    view, has_top = upright_view(example), _up(example.kind, example.points).any()
    if example.kind is None:  # now and then round the middle, where a mat would be
        middle_px = np.divide(example.size_px, 2) + np.array([[-1], [1]]) * rng.uniform(0.45, 0.75) * min(
            example.size_px
        )
        view = (
            close_up(middle_px) if rng.random() < 0.5 else close_up(_anywhere_px(example, rng), rng.uniform(0, np.pi))
        )
    elif rng.random() < (0.12 if has_top else 0.4):  # or its turn would give a cloth's type away
        view = close_up(example.extent_px, rng.uniform(-np.pi, np.pi))
    if not has_top or rng.random() < 0.04:
        view = view.changed(similarity(rng.integers(4) * np.pi / 2)[:2, :2])
    change = similarity(rng.normal(0, 0.1), scale=rng.uniform(0.88, 1.08))[:2, :2] @ _distortion(rng)
    return view.changed(change, rng.normal(0, 3, 2))


def random_overview(example: Example, size_px: tuple[int, int], rng: np.random.Generator) -> View:
    """The whole picture, or a view of which the cloth spans from a sixth to all."""
    if rng.random() < 0.4:
        is_across = (example.size_px[0] > example.size_px[1]) == (size_px[0] > size_px[1])
        view = overview(*example.size_px, size_px if is_across else size_px[::-1])
        turn = similarity(np.pi / 2 * (2 * rng.integers(2) + (not is_across)), scale=rng.uniform(0.95, 1.3))[:2, :2]
        shift_px = np.zeros(2)
    else:
        view = close_up(example.extent_px if example.kind else _anywhere_px(example, rng), rng.uniform(-np.pi, np.pi))
        span_px = min(size_px) * min(0.9, rng.uniform(0.17, 1.2))
        turn, shift_px = (
            np.eye(2) * 1.2 * span_px / CLOSE_UP_PX,
            np.subtract(size_px, span_px) * rng.uniform(-0.4, 0.4, 2),
        )
    changed = view.changed(turn @ _distortion(rng), shift_px + np.subtract(size_px, view.size_px) / 2)
    return View(changed.from_picture, size_px)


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


def _anywhere_px(example: Example, rng: np.random.Generator) -> Floats:
    """Where a cloth might have been."""
    return rng.uniform(0.2, 0.8, 2) * example.size_px + np.array([[-1], [1]]) * rng.uniform(0.15, 0.5) * min(
        example.size_px
    )


def _distortion(rng: np.random.Generator) -> Floats:
    """A slight stretch and shear, and every other time a mirror."""
    return (np.eye(2) + rng.normal(0, 0.045, (2, 2))) * (rng.choice([-1, 1]), 1)


def _up(kind: str | None, points: Floats) -> Floats:
    return upwards(kind, np.where(points[:, 2:] > 0, points[:, :2], np.nan))
