"""One capture of a camera."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from app.models.arrays import ColorImage, DepthImage, Mask, Pose
from app.models.camera import Intrinsics
from app.models.errors import BadInput, UnknownDepthUnit
from app.models.files.depth import MAX_DEPTH_M
from app.models.files.frame_data import FrameData
from app.models.files.frames import read_frame, write_frame
from app.models.files.images import check_picture_size

_MAX_DEPTH_BITS = np.float32(MAX_DEPTH_M).view(np.uint32)
"""Read as integers, floats keep their order, and negative ones and NaN come after all others."""
_SAMPLES_A_SIDE = 60
_TABLE_TOLERANCE = 1.15
_MIN_TABLE_SHARE = 0.02

# Once it has freed a block this large, glibc keeps such blocks for reuse. Fresh pages double the time of a live frame.
np.empty(24 << 20, np.uint8)


@dataclass(frozen=True, eq=False, kw_only=True)
class Frame(FrameData):
    """Colour and depth on the same pixels. Either picture may be missing."""

    def __post_init__(self) -> None:
        _check_lens(self.intrinsics)
        if self.color is None and self.depth_m is None:
            raise BadInput("A frame needs a colour picture, a depth picture or both.")
        size = (self.intrinsics.height, self.intrinsics.width)
        for name, shape, clean in (
            ("color", (*size, 3), _clean_color),
            ("depth_m", size, _clean_depth),
            ("mask", size, _clean_mask),
            ("table_from_camera", (4, 4), _clean_pose),
        ):
            if (given := getattr(self, name)) is None:
                continue
            if np.shape(given) != shape:
                raise BadInput(
                    f"The frame's {name} has the shape {np.shape(given)}, "
                    f"but a {size[1]}×{size[0]} camera needs {shape}."
                )
            object.__setattr__(self, name, clean(given))

    @classmethod
    def load(
        cls,
        path: str | Path,
        depth_scale_m: float | None = None,
        lens: Intrinsics | None = None,
        *,
        depth: str | Path | None = None,
        camera: str | Path | None = None,
    ) -> Frame:
        """A frame's folder, or any picture of it. The files `depth` and `camera` replace those that lie beside it.

        `depth_scale_m` is in metres per depth level. `lens` serves only where no file or known layout gives one.
        """
        given = (Path(each) if each else None for each in (depth, camera))
        data = read_frame(Path(path), depth_scale_m, lens, *given)
        try:
            frame = cls(**vars(data))
            _check_files_agree(frame)
        except BadInput as error:
            raise BadInput(f"{path}: {error}") from error
        return frame

    @classmethod
    def recorded(cls, folder: Path) -> Frame:
        """What a camera saw in a session, be it only a hand before the lens."""
        return cls(**vars(read_frame(folder, None, None)))

    @property
    def is_photo(self) -> bool:
        """It has neither depth nor a pose, so nothing in it can be measured."""
        return self.depth_m is None and self.table_from_camera is None

    def save(self, folder: str | Path) -> None:
        """Write the frame's files into `folder`, which must not hold a frame yet."""
        write_frame(self, Path(folder))


def load_with_spare_unit(path: Path, depth_scale_m: float | None, lens: Intrinsics | None = None) -> Frame:
    """For a unit that was given for other frames: it serves this one only if its own files give none."""
    try:
        return Frame.load(path, None, lens)
    except UnknownDepthUnit:
        return Frame.load(path, depth_scale_m, lens)


def _check_files_agree(frame: Frame) -> None:
    if frame.mask is not None and frame.mask.all():
        raise BadInput("The mask covers the whole picture. It must be white or opaque only on the cloth.")
    if frame.depth_m is None or (pose := frame.table_from_camera) is None or not pose[2, 2] < 0 < pose[2, 3]:
        return
    step = max(1, min(frame.depth_m.shape) // _SAMPLES_A_SIDE)
    rows, columns = np.multiply(np.nonzero(frame.depth_m[::step, ::step]), step)
    # Each reading, as a multiple of the table's distance along its ray. Some are the table's, whatever else is in view.
    ratios = frame.depth_m[rows, columns] * (frame.intrinsics.rays(np.column_stack([columns, rows])) @ -pose[2, :3])
    ratios = ratios[ratios > 0] / pose[2, 3]
    if ratios.size and np.mean(np.abs(np.log(ratios)) < np.log(_TABLE_TOLERANCE)) < _MIN_TABLE_SHARE:
        ratio = float(np.median(ratios))
        raise BadInput(
            f"Depth and pose disagree by a factor of {max(ratio, 1 / ratio):.2g}: the depth puts the table "
            f"{ratio * pose[2, 3]:.2f} m below the camera, and table_from_camera {pose[2, 3]:.2f} m. "
            "Check the depth unit (depth_scale_m) and the pose."
        )


def _check_lens(lens: Intrinsics) -> None:
    check_picture_size(lens.width, lens.height, "The camera's picture")
    if not np.isfinite([lens.fx, lens.fy, lens.cx, lens.cy]).all() or min(lens.fx, lens.fy) < lens.width / 20:
        raise BadInput(f"fx, fy, cx and cy must be in pixels, but are {lens.fx}, {lens.fy}, {lens.cx} and {lens.cy}.")


def _clean_color(given: ArrayLike) -> ColorImage:
    color = np.ascontiguousarray(given)
    if color.dtype != np.uint8:
        raise BadInput(f"The frame's color must be uint8 red, green and blue from 0 to 255, not {color.dtype}.")
    return color


def _clean_depth(given: ArrayLike) -> DepthImage:
    depth = np.asarray(given)
    if depth.dtype.kind != "f":
        raise BadInput(
            f"The frame's depth_m is {depth.dtype}, which has no known unit: multiply it into metres "
            "(by 0.001 for millimetres)."
        )
    with np.errstate(over="ignore"):
        depth = np.ascontiguousarray(depth, np.float32)
    if depth.view(np.uint32).max() < _MAX_DEPTH_BITS:
        return depth
    read = np.isfinite(depth) & (depth > 0)
    near = read & (depth < MAX_DEPTH_M)
    if 2 * np.count_nonzero(near) < np.count_nonzero(read):
        raise BadInput(f"The frame's depth is about {np.median(depth[read]):.0f} m: give metres, not millimetres.")
    return np.where(near, depth, np.float32(0))


def _clean_mask(given: ArrayLike) -> Mask:
    mask = np.asarray(given)
    return np.ascontiguousarray(mask if mask.dtype == bool else mask > np.nanmax(mask) / 2)


def _clean_pose(given: ArrayLike) -> Pose:
    pose = np.asarray(given, float)
    turn = pose[:3, :3]
    if not np.isfinite(pose).all() or np.abs(turn @ turn.T - np.eye(3)).max() > 1e-2 or np.linalg.det(turn) < 0:
        raise BadInput("The frame's table_from_camera is not a rigid transform.")
    if np.abs(pose[:3, 3]).max() > MAX_DEPTH_M:
        raise BadInput(f"The frame's table_from_camera puts the camera at {pose[:3, 3]}: give metres, not millimetres.")
    return pose
