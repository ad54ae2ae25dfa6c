"""Frames on disk: our own folders, and pictures as labs save them."""

import json
import logging
import math
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.models.camera import Intrinsics, lens_for_copy
from app.models.distortion import straightened
from app.models.errors import BadInput, StorageFault, UnknownDepthUnit
from app.models.files import episodes
from app.models.files.cameras import CAMERA_FILE, CameraFile, UnknownLens, read_camera
from app.models.files.depth import DepthView, in_metres, read_depth_levels, read_levels
from app.models.files.frame_data import FrameData
from app.models.files.frame_files import (
    COLOR,
    DEPTH,
    MASK,
    FrameFiles,
    camera_file,
    frame_with,
    frames_among,
    frames_in_parts,
    own_frame,
)
from app.models.files.images import as_color, read_mask, read_picture, write_picture
from app.models.files.listing import list_frames
from app.models.files.softgym import read_softgym_frame
from app.models.files.writing import write_whole

_FINEST_DEPTH_STEP_M = 0.0001


def color_file(path: Path) -> Path:
    """The colour picture in a frame's folder. Any other path is taken for a picture itself."""
    if not path.is_dir():
        return path
    return ((files := own_frame(path)) and files.first(COLOR)) or path / "color.png"


def read_frame(
    path: Path,
    depth_scale_m: float | None,
    lens: Intrinsics | None,
    depth: Path | None = None,
    camera: Path | None = None,
) -> FrameData:
    """`depth` and `camera` replace the files that lie beside the picture."""
    path, *others = list_frames(path)
    if others:
        raise BadInput(f"This folder holds {len(others) + 1} frames. Name one, such as {path}.")
    if path.is_file() and not (depth or camera) and (frame := read_softgym_frame(path)):
        return frame
    files = own_frame(path) or frame_with(path)
    if depth:
        files = replace(files, parts=files.parts | {DEPTH: [depth]})
    _refuse_what_would_be_missed(files)
    pictures = _read_pictures(files)
    camera = camera or (None if files.is_loose else camera_file(files))
    stated = read_camera(camera) if camera else None
    if DEPTH in pictures:
        source, levels = pictures[DEPTH]
        pictures[DEPTH] = source, in_metres(levels, _agreed_scale_m(depth_scale_m, stated, camera), source)
    source, levels = next(iter(pictures.values()))
    height, width = levels.shape[:2]
    if camera and stated:
        lens = stated.lens(width, height, source, camera.name)
    else:
        lens = _lent_lens(files, lens, width, height, DEPTH in pictures)
    distortion = stated.distortion if stated else ()
    straight = {part: straightened(levels, lens, distortion) for part, (_, levels) in pictures.items()}
    return FrameData(
        intrinsics=lens,
        color=straight.get(COLOR),
        depth_m=straight.get(DEPTH),
        mask=straight.get(MASK),
        time_s=stated.time_s if stated else None,
        table_from_camera=np.array(stated.table_from_camera) if stated and stated.table_from_camera else None,
        removed_distortion=distortion,
    )


def write_frame(frame: FrameData, folder: Path) -> None:
    """`camera.json` comes last, so a folder that has one is whole."""
    if own_frame(folder) or (folder / CAMERA_FILE).exists() or (folder / "mask.png").exists():
        raise StorageFault(f"{folder} already holds a frame; choose another folder.")
    camera = asdict(frame.intrinsics) | {"time_s": frame.time_s, "table_from_camera": frame.table_from_camera}
    if frame.color is not None:
        write_picture(folder / "color.png", frame.color)
    if frame.depth_m is not None:
        step_m = _FINEST_DEPTH_STEP_M * max(1, math.ceil(frame.depth_m.max() / _FINEST_DEPTH_STEP_M / 65535))
        write_picture(folder / "depth.png", np.rint(frame.depth_m / step_m).astype(np.uint16))
        camera["depth_scale_m"] = step_m
    if frame.mask is not None:
        write_picture(folder / "mask.png", frame.mask * np.uint8(255))
    known = {key: np.asarray(value).tolist() for key, value in camera.items() if value is not None}
    write_whole(folder / CAMERA_FILE, f"{json.dumps(known, indent=1)}\n".encode())


def _refuse_what_would_be_missed(files: FrameFiles) -> None:
    """Without its depth, a heap can look flat."""
    for part, path in files.unread.items():
        if part not in files.parts:
            wanted = "a 16-bit PNG, a TIFF or a .npy" if part == DEPTH else "a PNG"
            raise BadInput(f"{path} would be passed over, as its format is not read. Save it as {wanted}.")
    if files.is_loose or not (lacking := {COLOR, DEPTH} - files.parts.keys()):
        return
    for other in (*frames_among(files.home), *frames_in_parts(files.home)):
        if other.parts.keys() & {COLOR, DEPTH} == lacking and not other.is_loose:
            why = f"passed over, as its name does not match {files.picture}."
            if DEPTH in lacking:
                raise BadInput(f"{other.picture} would be {why} Rename it, or give it with --depth.")
            _note(f"{other.picture} is {why}")
            return


def _read_pictures(files: FrameFiles) -> dict[str, tuple[Path, NDArray[Any]]]:
    """Each part's file and levels, all of one size."""
    pictures = {}
    if path := files.first(COLOR):
        levels = read_picture(path)
        if files.is_loose and levels.ndim == 2 and levels.dtype != np.uint8:
            pictures[DEPTH] = path, levels
        elif levels.dtype.kind != "u":
            raise BadInput(f"{path} holds {levels.dtype}; a colour picture has 8 or 16 bits.")
        else:
            pictures[COLOR] = path, as_color(levels)
    if DEPTH in files.parts and (depth := _first_depth(files)):
        pictures[DEPTH] = depth
    if path := files.first(MASK):
        pictures[MASK] = path, read_levels(path).astype(np.float32) if path.suffix == ".npy" else read_mask(path)
    (first, size), *others = ((path, "{1}×{0}".format(*levels.shape)) for path, levels in pictures.values())
    for path, other_size in others:
        if other_size != size:
            raise BadInput(
                f"{path} is {other_size} pixels, but {first.name} is {size}. They must lie on the same pixels: "
                "align depth to colour when you capture."
            )
    return pictures


def _first_depth(files: FrameFiles) -> tuple[Path, NDArray[Any]] | None:
    """Many scripts save a view of the depth beside the depth itself."""
    views = []
    for path in files.parts[DEPTH]:
        try:
            return path, read_depth_levels(path)
        except DepthView as view:
            views.append(view)
    if not (episodes.is_draper(files.home) and COLOR in files.parts):
        raise views[0]
    _note(f"{files.home.parent}: depth.png is passed over, as DRAPER stretches it over 8 bits and keeps no distances.")
    return None


def _agreed_scale_m(given_m: float | None, stated: CameraFile | None, camera: Path | None) -> float | None:
    if stated is None or stated.depth_scale_m is None:
        return given_m
    if given_m is not None and not math.isclose(given_m, stated.depth_scale_m, rel_tol=1e-3):
        raise UnknownDepthUnit(
            f"{camera} gives depth_scale_m as {stated.depth_scale_m:g}, which disagrees with the {given_m:g} that you "
            "gave. Leave out --depth-scale-m, or correct the file."
        )
    return stated.depth_scale_m


def _lent_lens(files: FrameFiles, lens: Intrinsics | None, width: int, height: int, has_depth: bool) -> Intrinsics:
    if lens is None and episodes.is_ssfold(files):
        _note(f"{files.home} has no camera file, so it takes the lens of SSFold's authors.")
        lens = episodes.SSFOLD_LENS
    if lens is not None:
        return lens_for_copy(lens, width, height, str(files.picture))
    usual = Intrinsics.centred(width, height, max(width, height))
    if has_depth:
        raise UnknownLens(
            f"{files.picture} comes with no camera. Put a {CAMERA_FILE} beside it, or an intrinsics file of "
            "RealSense's, Open3D's, ROS's or OpenCV's; `predict` also takes --camera FILE or --cloth-size M M.",
            usual,
        )
    return usual  # without depth or a pose nothing is measured through it


@cache
def _note(line: str) -> None:
    """Once, however many frames it holds for."""
    logging.getLogger(__name__).warning(line)
