"""Perception on labelled frames, with no hints and no registered cloth; or on made-up tables that hold none."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, RootModel

from app.models.arrays import ColorImage, Mask
from app.models.camera import Intrinsics
from app.models.cloth.render import Scene
from app.models.errors import BadInput
from app.models.evaluation.metrics import estimate
from app.models.evaluation.summary import Row
from app.models.files.config import read_json
from app.models.files.images import read_photo
from app.models.frame import Frame
from app.models.geometry import iou
from app.models.learning.synthetic.canvas import Canvas
from app.models.learning.synthetic.capture import photographed
from app.models.learning.synthetic.materials import Materials, scribble
from app.models.learning.synthetic.scenes import Wardrobe, scene_with
from app.models.learning.synthetic.surroundings import lay_table
from app.models.perception.flatness import lies_open
from app.models.perception.observe import observe
from app.models.perception.recognition import recognised

_RIGHT_IOU = 0.9
_TEST_STREAM = 3
_CAMERA_M, _PIXEL_M = 1.0, 0.003
_PRINT_PX = 224


class TableLabel(BaseModel, frozen=True):
    cloth: str | None = None
    state: Literal["flat", "not-flat"] | None = None


@dataclass(frozen=True, eq=False)
class TableResult:
    name: str
    label: TableLabel
    color: ColorImage | None
    truth: Mask
    mask: Mask
    kind: str | None
    flat: bool

    @property
    def group(self) -> str:
        return self.label.cloth or "none"

    @property
    def scores(self) -> dict[str, float]:
        overlap = iou(self.mask, self.truth) if self.mask.any() or self.truth.any() else 1.0
        return {"mask_iou": overlap, "flat": self.flat, "right_type": self.kind == self.label.cloth}


def read_labels(folder: Path) -> dict[str, TableLabel]:
    """By the name of each frame's folder, which also holds the cloth's mask as truth.png."""
    if not (labels := read_json(folder / "labels.json", RootModel[dict[str, TableLabel]]).root):
        raise BadInput(f"{folder / 'labels.json'} names no frame.")
    return labels


def stored_table(folder: Path, label: TableLabel) -> TableResult:
    frame = Frame.load(folder)
    shape = frame.intrinsics.height, frame.intrinsics.width
    truth = read_photo(folder / "truth.png")[..., 0] > 127 if label.cloth else np.zeros(shape, bool)
    if truth.shape != shape:
        raise BadInput(f"{folder / 'truth.png'} has another size than its frame.")
    return _perceived(folder.name, frame, label, truth)


def empty_table(seed: int, number: int) -> TableResult:
    """From a random stream that no training data shares."""
    scene = scene_with(None, Wardrobe(), np.random.default_rng([seed, number, _TEST_STREAM]), zoom=2)
    rows, columns = scene.cloth.shape
    depth_m = (_CAMERA_M - scene.height_m).clip(0.1) * scene.measured
    frame = Frame(color=scene.color, depth_m=depth_m, intrinsics=Intrinsics.centred(columns, rows, columns))
    return _perceived(f"empty-{number}", frame, TableLabel(), scene.cloth > 0.5)


def decorate(scene: Scene, rng: np.random.Generator) -> None:
    """Gives a simulated scene a random fabric, and a lab's table with its mat, marks, shadows and glare."""
    canvas, materials = Canvas(_PIXEL_M, rng, zoom=2), Materials()
    lay_table(canvas, materials, rng)
    canvas.height_m[:] = 0
    fabric = materials.fabric(rng, _PRINT_PX, _PRINT_PX)
    scribble(fabric, np.full(2, _PRINT_PX / 2), _PRINT_PX / 4, rng)
    scene.decorate(fabric, photographed(canvas, rng)[0])


def _perceived(name: str, frame: Frame, label: TableLabel, truth: Mask) -> TableResult:
    try:
        seen = observe(frame)
    except BadInput:  # no cloth, a doubt, or a picture of no use
        return TableResult(name, label, frame.color, truth, np.zeros_like(truth), None, False)
    assert seen.frame.mask is not None
    return TableResult(name, label, frame.color, truth, seen.frame.mask, recognised(seen.frame).kind, lies_open(seen))


def tables_summary(results: list[TableResult]) -> dict[str, Row]:
    """Doing nothing finds no cloth."""

    def row(values: list[float], idle: float, key: str = "") -> Row:
        return Row(len(values), estimate(values, key) if values else None, idle)

    overlaps, empty = [each.scores["mask_iou"] for each in results], [each for each in results if not each.label.cloth]
    idle = len(empty) / len(results)
    return {
        "masks_right": row([overlap >= _RIGHT_IOU for overlap in overlaps], idle),
        "mask_iou": row(overlaps, idle, "iou"),
        "false_flat": row([each.flat for each in results if each.label.state == "not-flat"], 0.0),
        "flat_found": row([each.flat for each in results if each.label.state == "flat"], 0.0),
        "cloth_accuracy": row([each.scores["right_type"] for each in results], idle),
        "false_cloth": row([bool(each.mask.any()) for each in empty], 0.0),
    }
