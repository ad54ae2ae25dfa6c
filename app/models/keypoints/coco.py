"""Labelled pictures, and the COCO keypoint files that hold them."""

import json
import logging
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict

from app.models.arrays import ColorImage, Floats, Mask, Pixels
from app.models.errors import BadInput
from app.models.files.config import read_json
from app.models.files.images import check_picture_size, read_photo
from app.models.files.writing import write_whole
from app.models.garments.garment import GARMENTS, OTHER, UNLABELLED, keypoint_names
from app.models.geometry import crosses_itself

ANY_CLOTH = "cloth"
"""The kind of a heap, or of a garment that has no keypoints. It teaches the mask alone."""
OBJECT = "object"
"""The kind of something that is no cloth, such as a shoe."""
_CATEGORIES = {kind: keypoint_names(kind) for kind in (*GARMENTS, ANY_CLOTH, OTHER, OBJECT)}


@dataclass(frozen=True, eq=False)
class Example:
    path: Path
    size_px: tuple[int, int]
    """Width and height."""
    kind: str | None = None
    """None where the picture shows no cloth."""
    points: Floats = field(default_factory=lambda: np.empty((0, 3)))
    """(keypoints, 3): x, y and visibility, in the order of the kind's names."""
    outlines: tuple[Pixels, ...] = ()
    """Of the cloth, where they are known."""

    @property
    def extent_px(self) -> Pixels:
        """Every pixel that is known to be on the cloth's edge."""
        return np.vstack([self.points[self.points[:, 2] > UNLABELLED, :2], *self.outlines])

    @property
    def known_points(self) -> Floats:
        """All of its points, or none if none is labelled."""
        return self.points if (self.points[:, 2] > UNLABELLED).any() else self.points[:0]

    def picture(self) -> ColorImage:
        color = read_photo(self.path)
        if color.shape[1::-1] != self.size_px:
            sizes = ["{}×{}".format(*size) for size in (color.shape[1::-1], self.size_px)]
            raise BadInput(f"{self.path} is {sizes[0]} pixels, but its labels are for {sizes[1]}.")
        return color

    def mask(self) -> Mask:
        picture = np.zeros(self.size_px[::-1], np.uint8)
        return cv2.fillPoly(picture, [np.rint(outline).astype(np.int32) for outline in self.outlines], 1) > 0


def outlines_of(mask: Mask) -> tuple[Pixels, ...]:
    contours, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return tuple(cv2.approxPolyDP(each, 0.7, True)[:, 0] for each in contours if cv2.contourArea(each) > 20)


def write_coco(path: Path, examples: Iterable[Example], description: str) -> None:
    images, annotations = [], []
    for number, example in enumerate(examples, 1):
        name, (width, height) = Path(os.path.relpath(example.path, path.parent)).as_posix(), example.size_px
        images.append({"id": number, "file_name": name, "width": width, "height": height})
        if example.kind:
            low, size = example.extent_px.min(axis=0), np.ptp(example.extent_px, axis=0)
            annotations.append(
                {
                    "id": number,
                    "image_id": number,
                    "category_id": list(_CATEGORIES).index(example.kind) + 1,
                    "keypoints": [n for x, y, v in example.points.round(2).tolist() for n in (x, y, int(v))],
                    "num_keypoints": int((example.points[:, 2] > UNLABELLED).sum()),
                    "segmentation": [outline.round(1).ravel().tolist() for outline in example.outlines],
                    "bbox": [*low.round(2).tolist(), *size.round(2).tolist()],
                    "area": round(float(size.prod()), 1),
                    "iscrowd": 0,
                }
            )
    categories = [
        {"id": number, "name": kind, "supercategory": "cloth", "keypoints": names}
        for number, (kind, names) in enumerate(_CATEGORIES.items(), 1)
    ]
    content = {"info": {"description": description}, "images": images, "annotations": annotations}
    write_whole(path, json.dumps(content | {"categories": categories}).encode())


def coco_files(path: Path) -> list[Path]:
    """The file, or those in the folder."""
    if not path.is_dir():
        return [path]
    files = sorted(each for each in path.iterdir() if each.suffix.lower() == ".json" and each.name[0] != ".")
    if not files:
        raise BadInput(f"{path} holds no COCO file. Make one with `foldstation generate keypoints`.")
    return files


def read_coco(path: Path, unfinished: bool = False) -> list[Example]:
    """A file, or every file in a folder. Of several cloths in a picture, the largest counts.

    Labels that are still being made, `unfinished`, may be empty or crossed.
    """
    examples = [example for file in coco_files(path) for example in _read_file(file, unfinished)]
    if not unfinished and not any(example.kind for example in examples):
        lack = f"its annotations are empty, so none of its {len(examples)} pictures would show a cloth"
        raise BadInput(f"{path}: {lack if examples else 'it lists no pictures'}. Export it again with its labels.")
    return examples


def _read_file(path: Path, unfinished: bool) -> list[Example]:
    content = read_json(path, _File)
    try:
        examples = content.examples(path.parent)
        if not unfinished:
            _check_order(examples, path)
        return examples
    except ValueError as error:
        raise BadInput(f"{path}: {error}") from error


def _check_order(examples: list[Example], path: Path) -> None:
    """Keypoints go round the outline. A sleeve that lies over the body crosses it, but most do only by mistake."""
    for kind in GARMENTS:
        # An outline shows that a cloth was drawn as it lies; bare points are clicked, and slip.
        labelled = [each for each in examples if each.kind == kind and not each.outlines]
        crossed = [each for each in labelled if crosses_itself(each.points[each.points[:, 2] > UNLABELLED, :2])]
        if not crossed:
            continue
        problem = (
            f"the keypoints are crossed in {len(crossed)} of {len(labelled)} pictures of {kind}, first in "
            f"{crossed[0].path.name}. They must go round the outline: {', '.join(_CATEGORIES[kind])}."
        )
        if 2 * len(crossed) > len(labelled):
            raise ValueError(problem)
        logging.getLogger(__name__).warning(f"{path}: {problem}")


class _Entry(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class _Image(_Entry):
    id: int | str
    file_name: str
    width: int
    height: int


class _Category(_Entry):
    id: int | str
    name: str
    keypoints: list[str] | None = None

    @property
    def kind(self) -> str:
        """By the names of its points, so that aRTF's boxer shorts are shorts; then by its own name."""
        if kinds := [kind for kind, names in _CATEGORIES.items() if sorted(names) == sorted(self.keypoints or ())]:
            return self.name.lower() if self.name.lower() in kinds else kinds[0]
        raise ValueError(f"the keypoints of {self.name!r} are not those of any of {', '.join(GARMENTS)}.")


class _Annotation(_Entry):
    image_id: int | str
    category_id: int | str
    keypoints: list[float] | None = None
    segmentation: list[list[float]] | dict[Literal["size", "counts"], Any] | None = None
    """Polygons are read. Run-length masks are passed over, which leaves the mask unknown."""
    area: float | None = None


class _File(_Entry):
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category]

    def examples(self, folder: Path) -> list[Example]:
        categories = {category.id: category for category in self.categories}
        largest = {each.image_id: each for each in sorted(self.annotations, key=lambda each: each.area or 0)}
        if len({image.id for image in self.images}) < len(self.images):
            raise ValueError("two images have the same id.")
        if strays := largest.keys() - {image.id for image in self.images}:
            raise ValueError(f"an annotation has the image_id {strays.pop()!r}, which no image has.")
        examples = []
        for image in self.images:
            path, size = folder / image.file_name.replace("\\", "/"), (image.width, image.height)
            check_picture_size(*size, image.file_name)
            if (annotation := largest.get(image.id)) is None:
                examples.append(Example(path, size))
            elif annotation.category_id not in categories:
                raise ValueError(f"{image.file_name} has the unknown category_id {annotation.category_id}.")
            else:
                examples.append(_example(path, size, annotation, categories[annotation.category_id]))
        return examples


def _example(path: Path, size_px: tuple[int, int], annotation: _Annotation, category: _Category) -> Example:
    names, numbers = category.keypoints or [], annotation.keypoints or []
    if len(numbers) != 3 * len(names):
        raise ValueError(f"{path.name} has {len(numbers)} numbers as keypoints, not {3 * len(names)}.")
    points = np.reshape(numbers, (-1, 3))[[names.index(name) for name in _CATEGORIES[category.kind]]]
    polygons = annotation.segmentation if isinstance(annotation.segmentation, list) else []
    example = Example(path, size_px, category.kind, points, tuple(np.reshape(p, (-1, 2)) for p in polygons if p))
    if names and not (points[:, 2] > UNLABELLED).any() and not example.outlines:
        raise ValueError(f"the keypoints of {path.name} are empty: each has the visibility 0.")
    if len(example.extent_px) < 2 or np.ptp(example.extent_px, axis=0).max() < 4:
        raise ValueError(f"the cloth in {path.name} has too few keypoints, or they are not in pixels.")
    return example
