"""What the perception network learns from: labelled pictures, and scenes that are made up while it trains."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import batched, chain
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils import data

from app.models.errors import BadInput
from app.models.keypoints.coco import Example, coco_files, read_coco
from app.models.learning.datasets.dataset import Dataset, TrainingSpec, split
from app.models.learning.datasets.keypoint_crops import CROPS_PER_SCENE, KeypointBatch, PackedScene, cropped, packed
from app.models.learning.synthetic.scenes import Wardrobe, photo_scene, random_scene
from app.models.networks.base import training_device
from app.models.networks.keypoints import KeypointNetwork

_LEAST_PICTURES = 4
_PHOTO_SHARE, _OWN_SHARE = 0.15, 0.4
"""Of scenes that are a labelled picture as it is; more if they have no outlines to be cut out by, as a lab's own."""
_SCORED_SCENES, _SCORED_BATCH = 64, 16
_HELD_OUT_STREAM = 2
SIZES = {"cpu": (16, 4, 400), "cuda": (256, 24, 24_000)}
"""Crops in a batch, new scenes for each batch, and scenes that are kept to be cropped again."""


def keypoint_dataset(paths: Sequence[Path]) -> Dataset:
    sets = {file: read_coco(file) for path in paths for file in coco_files(path)}
    for file, examples in sets.items():
        if len(examples) < _LEAST_PICTURES:
            raise BadInput(f"{file} has {len(examples)} pictures. Label at least {_LEAST_PICTURES}.")
    parts = [split(examples, every=int(np.clip(len(examples) // 20, 4, 40))) for examples in sets.values()]
    training, held_out = (list(chain(*part)) for part in zip(*parts, strict=True))
    described = "; ".join(f"{len(examples)} pictures in {file.name}" for file, examples in sets.items())
    return Dataset(
        _Replay(training).batches,
        partial(_scored_photos, held_out),
        f"{described}; with synthetic scenes",
        _scored_scenes,
    )


class _Scenes(data.IterableDataset[PackedScene]):
    def __init__(self, photos: Sequence[Example], seed: int) -> None:
        self._photos, self._wardrobe, self._seed = photos, Wardrobe(photos), seed
        self._photo_share = _PHOTO_SHARE if all(photo.outlines for photo in photos if photo.kind) else _OWN_SHARE

    def __iter__(self) -> Iterator[PackedScene]:
        if worker := data.get_worker_info():
            cv2.setNumThreads(0)
        rng = np.random.default_rng([self._seed, worker.id if worker else 0])
        while True:
            if rng.random() < self._photo_share:
                photo = self._photos[int(rng.integers(len(self._photos)))]
                yield packed(photo_scene(photo, photo.picture(), rng), rng)
            else:
                yield packed(random_scene(self._wardrobe, rng), rng)


class _Replay:
    """A scene takes far longer to make than a crop of it to learn from, so the latest are kept on the device."""

    def __init__(self, photos: Sequence[Example]) -> None:
        self._photos = photos
        self._fresh: Iterator[Sequence[Tensor]] | None = None
        self._kept: list[Tensor] = []
        self._made = 0

    def batches(self, rng: np.random.Generator) -> Iterator[KeypointBatch]:
        device = training_device()
        size, new, most = SIZES[device.type]
        if self._fresh is None:
            workers = (os.cpu_count() or 1) - 1 if device.type == "cuda" else 0
            scenes = _Scenes(self._photos, int(rng.integers(2**32)))
            self._fresh = iter(
                data.DataLoader(scenes, new, num_workers=workers, pin_memory=workers > 0, in_order=False)
            )
        while True:
            parts = next(self._fresh)
            self._kept = self._kept or [part.new_empty((most, *part.shape[1:]), device=device) for part in parts]
            for kept, part in zip(self._kept, parts, strict=True):
                kept[self._made % most :][:new].copy_(part, non_blocking=True)
            self._made += new
            chosen, crops = (
                torch.randint(top, (size,), device=device) for top in (min(self._made, most), CROPS_PER_SCENE)
            )
            yield cropped(self._kept[0][chosen], *(kept[chosen, crops] for kept in self._kept[1:]))


def _scored_photos(photos: Sequence[Example], rng: np.random.Generator) -> Iterator[KeypointBatch]:
    return _scored(packed(photo_scene(photo, photo.picture(), rng), None) for photo in photos)


def _scored_scenes(_: np.random.Generator) -> Iterator[KeypointBatch]:
    wardrobe, rng = Wardrobe(), np.random.default_rng([0, 0, _HELD_OUT_STREAM])
    return _scored(packed(random_scene(wardrobe, rng), None) for _ in range(_SCORED_SCENES))


def _scored(scenes: Iterator[PackedScene]) -> Iterator[KeypointBatch]:
    for some in batched(scenes, _SCORED_BATCH):  # noqa: B911 - the last may be short
        planes, *rows = data.default_collate(list(some))
        yield cropped(planes, *(row[:, 0] for row in rows), varied=False)


KEYPOINTS = TrainingSpec(KeypointNetwork, keypoint_dataset, ("keypoints",), 6048)
