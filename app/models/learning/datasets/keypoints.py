"""COCO files as batches for the trainer, each picture in a random view and in random colours."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain, count
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from app.models.arrays import ColorImage, Floats, Indices
from app.models.errors import BadInput
from app.models.garments.garment import DETECTED, GARMENTS, HIDDEN, clockwise_order, upwards
from app.models.geometry import similarity, transform
from app.models.keypoints.coco import ANY_CLOTH, Example, coco_files, read_coco
from app.models.keypoints.crops import Crop, close_up, overview, squaring_rad, uprighting_rad
from app.models.learning.datasets.dataset import Dataset, TrainingSpec, split
from app.models.learning.synthetic.shards import rehearsal
from app.models.networks.keypoints import KINDS, KeypointNetwork
from app.models.networks.window import CLOSE_UP_PX

_SLOTS = max(len(kind.keypoints) for kind in DETECTED.values())


class KeypointSample(NamedTuple):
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


def upright_view(example: Example) -> Crop:
    """As the detector would take it."""
    if example.kind is None:
        return overview(*example.size_px, (CLOSE_UP_PX, CLOSE_UP_PX))
    up = _up(example.kind, example.points)
    return close_up(example.extent_px, uprighting_rad(up) if up.any() else squaring_rad(example.extent_px))


def random_close_up(example: Example, rng: np.random.Generator) -> Crop:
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


def random_overview(example: Example, size_px: tuple[int, int], rng: np.random.Generator) -> Crop:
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
    return Crop(changed.from_picture, size_px)


def sample(example: Example, view: Crop, picture: ColorImage) -> KeypointSample:
    """The labels of the picture that the view gave."""
    points, channels = np.zeros((_SLOTS, 3), np.float32), np.zeros(_SLOTS, np.int64)
    if example.kind in DETECTED:
        pixels, seen = transform(view.from_picture, example.points[:, :2]), example.points[:, 2]
        outside = ((pixels < 0) | (pixels > np.subtract(view.size_px, 1))).any(axis=1)
        order = clockwise_order(example.kind, pixels, seen)
        points[: len(order)] = np.column_stack([pixels, np.where(outside, np.minimum(seen, HIDDEN), seen)])[order]
        channels[: len(order)] = list(GARMENTS[example.kind].heatmaps)
    mask = cv2.resize(cover(example, view), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    if example.kind and not example.outlines:
        mask[:] = -1
    kind = (*KINDS, ANY_CLOTH).index(example.kind)
    return KeypointSample(picture, kind, mask, _up(example.kind, points).astype(np.float32), channels, points)


def cover(example: Example, view: Crop) -> Floats:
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
    return (np.eye(2) + rng.normal(0, 0.045, (2, 2))) * (int(rng.choice([-1, 1])), 1)


def _up(kind: str | None, points: Floats) -> Floats:
    return upwards(kind, np.where(points[:, 2:] > 0, points[:, :2], np.nan))


_CLOSE_UPS, _OVERVIEWS = 16, 20
"""In a batch. Every fourth batch is of overviews."""
_OVERVIEW_SIZES_PX = (160, 128), (192, 96), (128, 128)
_LEAST_PICTURES, _ENOUGH_PICTURES = 4, 5000


def keypoint_dataset(data: Sequence[Path]) -> Dataset:
    """Each file is one set. Small sets, which are the real ones, get more than their share."""
    sets = {file: read_coco(file) for path in data for file in coco_files(path)}
    for file, examples in sets.items():
        if len(examples) < _LEAST_PICTURES:
            raise BadInput(f"{file} has {len(examples)} pictures. Label at least {_LEAST_PICTURES}.")
    description = "; ".join(f"{len(examples)} pictures in {file.name}" for file, examples in sets.items())
    training, held_out = zip(*map(_split, sets.values()), strict=True)
    scoring = partial(_scoring, list(chain(*held_out)))
    if sum(map(len, sets.values())) >= _ENOUGH_PICTURES:
        return Dataset(partial(_training, training), scoring, description)
    known, rehearsed = _split(read_coco(rehearsal()))
    description += "; with synthetic pictures, so that it forgets nothing"
    return Dataset(partial(_training, (*training, known)), scoring, description, partial(_scoring, rehearsed))


def _split(examples: list[Example]) -> tuple[list[Example], list[Example]]:
    return split(examples, every=int(np.clip(len(examples) // 20, 4, 40)))


def _training(sets: Sequence[list[Example]], rng: np.random.Generator) -> Iterator[list[NDArray[Any]]]:
    shares = np.array([len(examples) for examples in sets]) ** 0.35
    tables = [example for examples in sets for example in examples if example.kind is None]
    for step in count():
        wide, samples = step % 4 == 0, []
        size_px = _OVERVIEW_SIZES_PX[rng.integers(len(_OVERVIEW_SIZES_PX))]
        for index in rng.choice(len(sets), _OVERVIEWS if wide else _CLOSE_UPS, p=shares / shares.sum()):
            example = sets[index][rng.integers(len(sets[index]))]
            view = random_overview(example, size_px, rng) if wide else random_close_up(example, rng)
            picture = view.of(_picture(example))
            # A small set is seen so often that its backgrounds would be learnt by heart.
            if tables and example.outlines and rng.random() < min(0.35, 200 / len(sets[index])):
                picture = _on_table(picture, example, view, tables[rng.integers(len(tables))])
            # An overview has only to say where a cloth is.
            taught = replace(example, kind=ANY_CLOTH) if wide and example.kind else example
            samples.append(sample(taught, view, recolored(picture, rng)))
        yield _batch(samples)


def _scoring(examples: list[Example], rng: np.random.Generator) -> Iterator[list[NDArray[Any]]]:
    for start in range(0, len(examples), _CLOSE_UPS):
        views = {example: upright_view(example) for example in examples[start : start + _CLOSE_UPS]}
        yield _batch([sample(example, view, view.of(_picture(example))) for example, view in views.items()])


def _on_table(picture: ColorImage, example: Example, view: Crop, table: Example) -> ColorImage:
    share = cv2.GaussianBlur(cover(example, view), (0, 0), 0.7) ** 2
    return cv2.blendLinear(picture, overview(*table.size_px, view.size_px).of(_picture(table)), share, 1 - share)


@lru_cache(maxsize=32)
def _picture(example: Example) -> ColorImage:
    return example.picture()


def _batch(samples: list[KeypointSample]) -> list[NDArray[Any]]:
    return [np.stack(parts) for parts in zip(*samples, strict=True)]


KEYPOINTS = TrainingSpec(KeypointNetwork, keypoint_dataset, ("keypoints",), 6048)
