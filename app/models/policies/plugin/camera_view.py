"""An observation pictured anew. A goal that was moved onto the cloth no longer lies where its own frame shows it."""

from itertools import product

import cv2
import numpy as np

from app.models.arrays import ColorImage, Mask
from app.models.camera import Viewpoint
from app.models.frame import Frame
from app.models.observation import Observation
from app.models.perception.morphology import filled

_PARALLAX_ROUNDS = 3
_SAMPLING_PX = 8


def as_seen_in(scene: Observation, cloth: Observation) -> Frame:
    """`cloth` alone on a plain table, through the camera of `scene` and in that table's colour."""
    viewpoint, grid = scene.viewpoint, cloth.grid
    lens, pose = viewpoint.intrinsics, viewpoint.table_from_camera
    columns, rows = np.arange(lens.width, dtype=np.float32), np.arange(lens.height, dtype=np.float32)[:, None]
    ray_from_pixel = pose[:3, :3] @ np.linalg.inv(lens.matrix)
    a, b, c = (-ray_from_pixel[2]).tolist()
    descent = np.maximum((a * columns + c) + b * rows, np.float32(1e-6))  # of each ray, per metre of depth
    eye_m = float(pose[2, 3])
    depth_m, mask = eye_m / descent, np.zeros(descent.shape, bool)
    color = None
    if scene.frame.color is not None:
        table = _median_color(scene.frame.color, ~np.asarray(scene.frame.mask))
        color = cv2.repeat(np.tile(table, (1, lens.width, 1)), lens.height, 1)

    part = _window_on(cloth, viewpoint)
    if mask[part].size:
        cell_from_table = np.linalg.inv(grid.table_from_cell)
        under_eye = (cell_from_table @ (*pose[:2, 3], 1.0))[:2].tolist()
        cells_per_m = [
            (a * columns[part[1]] + c) + b * rows[part[0]]
            for a, b, c in (cell_from_table[:2, :2] @ ray_from_pixel[:2]).tolist()
        ]
        # Which cell a pixel shows depends on that cell's height: iterate.
        heights_m, along_m = filled(cloth.height_m.astype(np.float32), cloth.mask), depth_m[part]
        for _ in range(_PARALLAX_ROUNDS):
            x, y = (start + rate * along_m for start, rate in zip(under_eye, cells_per_m, strict=True))
            height_m = cv2.remap(heights_m, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            along_m = (eye_m - height_m) / descent[part]
        mask[part] = on_cloth = cv2.remap(cloth.mask.astype(np.float32), x, y, cv2.INTER_LINEAR) >= 0.5
        np.copyto(depth_m[part], along_m, where=on_cloth)
        if color is not None and cloth.color is not None:
            cv2.copyTo(cv2.remap(cloth.color, x, y, cv2.INTER_LINEAR), on_cloth.view(np.uint8), color[part])
        elif color is not None:
            color[mask] = _median_color(np.asarray(scene.frame.color), np.asarray(scene.frame.mask))
    return Frame(intrinsics=lens, color=color, depth_m=depth_m, mask=mask, table_from_camera=pose)


def _window_on(cloth: Observation, viewpoint: Viewpoint) -> tuple[slice, slice]:
    """The rows and columns in which the cloth's grid can show."""
    corners_m = cloth.grid.to_table(list(product((0, cloth.grid.cells), repeat=2)))
    pixels = viewpoint.to_pixels([(*corner, z) for corner in corners_m for z in (0.0, float(cloth.height_m.max()))])
    size = viewpoint.intrinsics.width, viewpoint.intrinsics.height
    (left, top), (right, bottom) = np.clip([pixels.min(axis=0) - 1, pixels.max(axis=0) + 2], 0, size).astype(int)
    return np.s_[top:bottom, left:right]


def _median_color(color: ColorImage, where: Mask) -> ColorImage:
    sample = color[::_SAMPLING_PX, ::_SAMPLING_PX][where[::_SAMPLING_PX, ::_SAMPLING_PX]]
    return np.median(sample, axis=0).astype(np.uint8) if len(sample) else np.zeros(3, np.uint8)
