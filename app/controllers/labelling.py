"""A lab's own labelled pictures: the detector's answer, corrected by hand and kept as COCO."""

import uuid
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import platformdirs

from app.models.arrays import ColorImage, Floats, Pixels
from app.models.errors import BadInput
from app.models.files.frame_files import COLOR, frames_among
from app.models.files.images import write_picture
from app.models.garments.garment import HIDDEN, OTHER, VISIBLE
from app.models.keypoints.coco import Example, read_coco, write_coco

if TYPE_CHECKING:
    from app.models.keypoints.detector import Detector

_LABELS = "keypoints.json"
_DESCRIPTION = "Proposed by Foldstation's detector, and corrected in its console"


@dataclass(frozen=True, eq=False)
class Labels:
    """Of one picture. Each change is a new value that remembers the one before."""

    color: ColorImage
    kind: str | None
    points: Floats
    """(keypoints, 3): x, y and visibility."""
    earlier: Labels | None = None

    @classmethod
    def proposed(cls, color: ColorImage, detector: Detector, kind: str | None = None) -> Labels:
        found = detector.detect(color, kind)
        if found.kind == OTHER:  # which has no points to correct
            found = detector.detect(color, "towel")
        pixels = found.points[:, :2].clip(0, np.subtract(color.shape[1::-1], 1))
        return cls(color, found.kind, np.column_stack([pixels, np.full(len(pixels), VISIBLE)]))

    def moved(self, index: int, pixel: Pixels) -> Labels:
        points = self.points.copy()
        points[index, :2] = np.clip(pixel, 0, np.subtract(self.color.shape[1::-1], 1))
        return replace(self, points=points, earlier=self)

    def toggled(self, index: int) -> Labels:
        """Between visible and hidden."""
        points = self.points.copy()
        points[index, 2] = HIDDEN if points[index, 2] == VISIBLE else VISIBLE
        return replace(self, points=points, earlier=self)

    def named(self, kind: str | None, detector: Detector) -> Labels:
        fresh = self.proposed(self.color, detector, kind) if kind else Labels(self.color, None, np.empty((0, 3)))
        return replace(fresh, earlier=self)


class LabelSet:
    """A folder of pictures with their COCO file."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or platformdirs.user_data_path("foldstation") / "labels"
        self.file = self.folder / _LABELS

    def examples(self) -> list[Example]:
        if not self.file.exists():
            return []
        if _DESCRIPTION.encode() not in self.file.read_bytes()[:200]:
            raise BadInput(f"{self.file} was not made in the console, and would lose detail. Choose another folder.")
        return read_coco(self.file, unfinished=True)

    def save(self, labels: Labels, path: Path | None = None) -> Path:
        """Gives the path of the picture. Pass it in again to replace the same picture's labels."""
        examples = [example for example in self.examples() if example.path != path]
        if labels.kind and np.ptp(labels.points[:, :2], axis=0).max() < 8:
            raise BadInput("The keypoints all lie in one spot. Drag each to its place.")
        if path is None:
            write_picture(path := self.folder / "pictures" / f"{uuid.uuid4().hex[:12]}.png", labels.color)
        size_px = labels.color.shape[1], labels.color.shape[0]
        write_coco(self.file, [*examples, Example(path, size_px, labels.kind, labels.points)], _DESCRIPTION)
        return path


def pictures_in(folder: Path) -> list[Path]:
    """The colour pictures of a session or a folder of frames, or else its own, without their depth."""
    pictures = sorted(folder.rglob("color.png")) or [
        picture for files in frames_among(folder) for picture in files.parts.get(COLOR, ())
    ]
    if not pictures:
        raise BadInput(f"{folder} holds no frames and no photos.")
    return pictures
