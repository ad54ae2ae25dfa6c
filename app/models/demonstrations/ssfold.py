"""SSFold's episode folders: `{t}_rgb.png`, `{t}_ir.png` and `{t}_depth.npy`, and `{t+1}_action.json` in pixels."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
from pydantic import BaseModel, Field

from app.models.arrays import Mask
from app.models.camera import Intrinsics
from app.models.demonstrations.demonstration import UNMOVED, Shown, on_cloth
from app.models.errors import BadInput, ClothOutOfView, NoCloth
from app.models.files.config import read_json
from app.models.files.episodes import SSFOLD_LENS
from app.models.files.images import as_color, as_grey, read_picture
from app.models.files.softgym import file_named, natural_order
from app.models.frame import Frame
from app.models.observation import Observation
from app.models.perception.change import cloth_changed
from app.models.perception.mask import MaskHints
from app.models.perception.observe import observe

_CORNERS_FILE = "homograph_data.json"


class _Action(BaseModel, allow_inf_nan=False):
    pick: tuple[float, float]
    place: tuple[float, float]


class _Corners(BaseModel, allow_inf_nan=False):
    """Of the work area, in both pictures. The file lies beside the episodes."""

    rgb: list[tuple[float, float]] = Field(min_length=4, max_length=4)
    ir: list[tuple[float, float]] = Field(min_length=4, max_length=4)


def episodes_in(folder: Path) -> list[Path]:
    """The episode at a path, or those right inside it."""
    return [folder] if _times(folder) else sorted(filter(_times, folder.glob("*/")), key=natural_order)


def shown_in_episode(folder: Path, depth_scale_m: float | None, lens: Intrinsics | None) -> Iterator[Shown]:
    times = _times(folder)
    pictures = (_observed(folder, time, depth_scale_m, lens) for time in range(times[0], times[-1] + 1))
    for time, (before, after) in enumerate(pairwise(pictures), start=times[0] + 1):
        path = _file(folder, f"{time}_action.json")
        action, size_px = read_json(path, _Action), (before.frame.intrinsics.width, before.frame.intrinsics.height)
        if not all(
            0 <= at < side for end in (action.pick, action.place) for at, side in zip(end, size_px, strict=True)
        ):
            raise BadInput(f"{path}: pick and place must be x, y inside the {size_px[0]}×{size_px[1]} picture.")
        move = before.move_between_pixels(action.pick, action.place)
        if grasped := on_cloth(move, before):
            yield Shown(before, after, (grasped,), None if cloth_changed(before, after) else UNMOVED)
        else:
            yield Shown(before, after, (move,), "The pick is off the cloth.")


def _times(folder: Path) -> list[int]:
    names = (path.name.partition("_")[0] for path in folder.glob("*_[rR][gG][bB].[pP][nN][gG]"))
    return sorted(int(name) for name in names if name.isdecimal())


def _file(folder: Path, name: str) -> Path:
    if path := file_named(folder, name):
        return path
    raise BadInput(f"The episode {folder} lacks {name}.")


def _observed(folder: Path, time: int, depth_scale_m: float | None, lens: Intrinsics | None) -> Observation:
    path, corners_file = _file(folder, f"{time}_rgb.png"), file_named(folder.resolve().parent, _CORNERS_FILE)
    frame = Frame.load(path, depth_scale_m, lens or SSFOLD_LENS, depth=_file(folder, f"{time}_depth.npy"))
    corners = read_json(corners_file, _Corners) if corners_file else None
    hints = MaskHints(region_px=corners.rgb if corners else None)
    try:
        try:
            return observe(frame, hints).whole()
        except NoCloth, ClothOutOfView:
            mask = _bright(_file(folder, f"{time}_ir.png"), corners, frame.intrinsics)
            return observe(replace(frame, mask=mask), hints).whole()
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from error


def _bright(path: Path, corners: _Corners | None, lens: Intrinsics) -> Mask:
    """A cloth as dark as the mat still shines in infrared, whose camera sits beside the colour one."""
    infrared = as_grey(as_color(read_picture(path)))
    if corners:
        color_from_infrared = cv2.getPerspectiveTransform(*np.array([corners.ir, corners.rgb], np.float32))
        infrared = cv2.warpPerspective(infrared, color_from_infrared, (lens.width, lens.height))
    return cv2.threshold(infrared, 0, 1, cv2.THRESH_OTSU)[1] > 0
