"""The camera and file layouts of FabricFlowNet's and Foldsformer's goals, both pictured in SoftGym."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from app.models.arrays import Points3
from app.models.camera import Intrinsics, looking_down
from app.models.errors import BadInput
from app.models.files.frame_data import FrameData
from app.models.files.images import as_color, as_grey, is_picture, read_picture

CAMERA_HEIGHT_M = 0.65
_FIELD_OF_VIEW_RAD = math.radians(45)
_LEVELS_PER_M = 255
_TABLE_LEVEL = math.floor(CAMERA_HEIGHT_M * _LEVELS_PER_M)
_FLOWNET_SIDE_PX = 200
_FOLDSFORMER_SIDE_PX = 224
_DEPTH_ENDING = "_depth"
_PART_FOLDERS = ("rgb", "depth", "rgbviz", "coords")
_STEP_FOLDERS = ("single_step", "multi_step")


@dataclass(frozen=True)
class GoalFiles:
    """One of FabricFlowNet's goals: a picture and a particle file for each sub-goal."""

    name: str
    multi_step: bool
    pictures: tuple[Path, ...]
    particles: tuple[Path, ...]


def read_softgym_frame(picture: Path) -> FrameData | None:
    """The frame that a colour or depth picture belongs to; None if it is in neither layout."""
    color_path, depth_path = _pair(picture)
    if not is_picture(depth_path):
        return None
    levels = as_grey(read_picture(depth_path))
    side_px = _FLOWNET_SIDE_PX if depth_path.stem.endswith(_DEPTH_ENDING) else _FOLDSFORMER_SIDE_PX
    if levels.shape != (side_px, side_px) or levels.dtype != np.uint8 or levels.max() > _TABLE_LEVEL:
        return None
    # The stored level is rounded down, so the middle of its step is the best estimate.
    depth_m = (levels + 0.5) / _LEVELS_PER_M
    if side_px == _FOLDSFORMER_SIDE_PX:
        mask = levels < _TABLE_LEVEL
        depth_m[~mask] = CAMERA_HEIGHT_M
    else:
        # Shrinking the picture blended its rim with the 0 around it: there a level tells coverage, not depth.
        around = np.ones((3, 3), np.uint8)
        mask = levels > np.maximum(cv2.dilate(levels, around), np.median(levels[levels > 0]) if levels.any() else 0) / 2
        depth_m[cv2.erode(levels, around) == 0] = 0.0
    return FrameData(
        intrinsics=Intrinsics.centred(side_px, side_px, side_px / 2 / math.tan(_FIELD_OF_VIEW_RAD / 2)),
        color=as_color(read_picture(color_path)) if is_picture(color_path) else None,
        depth_m=depth_m,
        mask=mask,
        table_from_camera=looking_down(CAMERA_HEIGHT_M),
    )


def read_particles(path: Path) -> Points3:
    """A particle file in table coordinates, in the file's order. SoftGym has y up and z down the picture."""
    try:
        particles = np.load(path, allow_pickle=False)
    except (OSError, ValueError, EOFError) as error:
        raise BadInput(f"{path} cannot be read as an array of particles.") from error
    if particles.ndim != 2 or particles.shape[1] != 4:
        raise BadInput(f"{path} holds an array of the shape {particles.shape}; particles are (N, 4).")
    return particles[:, [0, 2, 1]].astype(float) * (1, -1, 1)


def list_goal_files(cloth_folder: Path) -> list[GoalFiles]:
    """Every goal of one of FabricFlowNet's cloths, whose start is `start.png` with `start.npy`."""
    return [goal for name in _STEP_FOLDERS for goal in list_step_folder(cloth_folder / name)]


def list_step_folder(folder: Path) -> list[GoalFiles]:
    """The goals in a `single_step` or `multi_step` folder."""
    multi_step = folder.name != "single_step"
    sequences: dict[str, list[Path]] = {}
    for picture in list_pictures(folder):
        stem = picture_stem(picture)
        if stem == picture.stem and folder.name not in _STEP_FOLDERS:
            continue
        sequences.setdefault(re.sub(r"_\d+$", "", stem) if multi_step else stem, []).append(picture)
    return [
        GoalFiles(name, multi_step, tuple(steps), tuple(folder / "coords" / f"{picture_stem(p)}.npy" for p in steps))
        for name, steps in sequences.items()
    ]


def list_pictures(folder: Path) -> list[Path]:
    """One picture for each frame of a folder that holds `rgb`, `depth` or both."""
    for part in ("depth", "rgb"):
        if pictures := [path for path in (folder / part).glob("*") if is_picture(path)]:
            return sorted(pictures, key=natural_order)
    return []


def layout_folder(path: Path) -> Path:
    """The folder that holds `rgb` and `depth`, given one of them; any other folder is returned as it is."""
    return path.parent if path.name in _PART_FOLDERS else path


def start_picture(folder: Path) -> Path | None:
    """FabricFlowNet's picture of the flat cloth, for a `single_step` or `multi_step` folder."""
    return next(filter(None, (file_named(folder.parent, name) for name in ("start_depth.png", "start.png"))), None)


def is_foldsformer_start(picture: Path) -> bool:
    return picture.stem == "0" and picture.parent.name in _PART_FOLDERS


def picture_stem(picture: Path) -> str:
    """The name that a colour picture shares with its depth picture."""
    return picture.stem.removesuffix(_DEPTH_ENDING)


def file_named(folder: Path, name: str) -> Path | None:
    """In capitals or not."""
    return next((path for path in folder.iterdir() if path.name.lower() == name), None)


def natural_order(path: Path | str) -> list[tuple[int, str]]:
    """A sort key that puts 2 before 10."""
    parts = re.split(r"(\d+)", path if isinstance(path, str) else path.name)
    return [(int(part), "") if part.isdecimal() else (-1, part.casefold()) for part in parts]


def _pair(picture: Path) -> tuple[Path, Path]:
    stem, folder, suffix = picture_stem(picture), picture.parent, picture.suffix
    if folder.name not in _PART_FOLDERS:
        return folder / f"{stem}{suffix}", folder / f"{stem}{_DEPTH_ENDING}{suffix}"
    ending = "" if stem.isdecimal() else _DEPTH_ENDING
    return folder.parent / "rgb" / f"{stem}{suffix}", folder.parent / "depth" / f"{stem}{ending}{suffix}"
