"""COCO files as batches for the trainer."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain, count
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from app.models.arrays import ColorImage
from app.models.errors import BadInput
from app.models.keypoints.coco import ANY_CLOTH, Example, coco_files, read_coco
from app.models.keypoints.dataset import rehearsal
from app.models.keypoints.sampling import (
    Sample,
    cover,
    random_close_up,
    random_overview,
    recolored,
    sample,
    upright_view,
)
from app.models.keypoints.views import View, overview
from app.models.learning.lessons import Lessons, split

_CLOSE_UPS, _OVERVIEWS = 16, 20
"""In a batch. Every fourth batch is of overviews."""
_OVERVIEW_SIZES_PX = (160, 128), (192, 96), (128, 128)
_LEAST_PICTURES, _ENOUGH_PICTURES = 4, 5000


def keypoint_lessons(data: Sequence[Path]) -> Lessons:
    """Each file is one set. Small sets, which are the real ones, get more than their share."""
    sets = {file: read_coco(file) for path in data for file in coco_files(path)}
    for file, examples in sets.items():
        if len(examples) < _LEAST_PICTURES:
            raise BadInput(f"{file} has {len(examples)} pictures. Label at least {_LEAST_PICTURES}.")
    description = "; ".join(f"{len(examples)} pictures in {file.name}" for file, examples in sets.items())
    training, held_out = zip(*map(_split, sets.values()), strict=True)
    scoring = partial(_scoring, list(chain(*held_out)))
    if sum(map(len, sets.values())) >= _ENOUGH_PICTURES:
        return Lessons(partial(_training, training), scoring, description)
    known, rehearsed = _split(read_coco(rehearsal()))
    description += "; with synthetic pictures, so that it forgets nothing"
    return Lessons(partial(_training, (*training, known)), scoring, description, partial(_scoring, rehearsed))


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


def _on_table(picture: ColorImage, example: Example, view: View, table: Example) -> ColorImage:
    share = cv2.GaussianBlur(cover(example, view), (0, 0), 0.7) ** 2
    return cv2.blendLinear(picture, overview(*table.size_px, view.size_px).of(_picture(table)), share, 1 - share)


@lru_cache(maxsize=32)
def _picture(example: Example) -> ColorImage:
    return example.picture()


def _batch(samples: list[Sample]) -> list[NDArray[Any]]:
    return [np.stack(parts) for parts in zip(*samples, strict=True)]
