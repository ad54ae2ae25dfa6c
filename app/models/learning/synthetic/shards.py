"""Made-up colour pictures with COCO labels, in shards that are each listed whole or not at all."""

from functools import cache
from pathlib import Path

import numpy as np

from app.models.arrays import ColorImage
from app.models.files.images import write_picture
from app.models.garments.garment import GARMENTS, UNLABELLED, papers_order
from app.models.keypoints.coco import ANY_CLOTH, Example, outlines_of, read_coco, write_coco
from app.models.learning.synthetic.scenes import Wardrobe, scene_with

PICTURES_PER_SHARD = 50
PHOTOS = "photos.json"
_TEST_STREAM = 1
_ZOOM = 2
_DESCRIPTION = "Made by `foldstation generate keypoints`"
_KINDS = [*GARMENTS] * 2 + [None]


def shard_path(folder: Path, seed: int, shard: int) -> Path:
    return folder / f"synthetic-{seed}" / f"shard-{shard:05}.json"


def write_shard(folder: Path, seed: int, shard: int) -> None:
    path, examples = shard_path(folder, seed, shard), []
    for number in range(shard * PICTURES_PER_SHARD, (shard + 1) * PICTURES_PER_SHARD):
        rng, name = np.random.default_rng([seed, number]), path.with_name(f"{number:07}.jpg")
        color, example = synthetic_picture(_KINDS[number % len(_KINDS)], _wardrobe(folder / PHOTOS), rng, name)
        write_picture(example.path, color)
        examples.append(example)
    write_coco(path, examples, _DESCRIPTION)


def join_shards(folder: Path, seed: int) -> Path:
    """One COCO file of all the seed's pictures."""
    path = folder / f"synthetic-{seed}.json"
    write_coco(path, read_coco(shard_path(folder, seed, 0).parent), _DESCRIPTION)
    return path


def unseen_picture(seed: int, number: int) -> tuple[ColorImage, Example]:
    """From a random stream that no training data shares."""
    rng = np.random.default_rng([seed, number, _TEST_STREAM])
    return synthetic_picture(_KINDS[number % len(_KINDS)], Wardrobe(), rng, Path(f"synthetic-{number}"))


def synthetic_picture(
    kind: str | None, wardrobe: Wardrobe, rng: np.random.Generator, path: Path
) -> tuple[ColorImage, Example]:
    """Of one open garment, or of none. The labels name `path`, but nothing is written."""
    drape = wardrobe.drape(kind, False, rng, is_open=True) if kind else None
    scene = scene_with(drape, wardrobe, rng, rng.uniform(0.5, 0.9), zoom=_ZOOM, alone=True)
    size_px, outlines = (scene.color.shape[1], scene.color.shape[0]), outlines_of(scene.cloth > 0.5)
    if kind is None or not outlines:
        return scene.color, Example(path, size_px)
    if not len(scene.points):
        return scene.color, Example(path, size_px, ANY_CLOTH, outlines=outlines)
    points = scene.points[papers_order(kind, scene.points[:, :2])]
    points[((points[:, :2] < 0) | (points[:, :2] > np.subtract(size_px, 1))).any(axis=1)] = UNLABELLED
    return scene.color, Example(path, size_px, kind, points, outlines)


@cache
def _wardrobe(photos: Path) -> Wardrobe:
    return Wardrobe(read_coco(photos) if photos.exists() else ())
