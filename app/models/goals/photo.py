"""A camera for a picture that comes with none, from the size of the cloth that it shows."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from app.models.arrays import Pose
from app.models.camera import looking_down
from app.models.errors import BadInput
from app.models.files.episodes import flat_picture
from app.models.frame import Frame
from app.models.perception.observe import observe

_SIDE_LIMITS_M = (0.05, 2.5)
_FIRST_HEIGHT_M = 1.0
_ROUNDS = 2


def photo_pose(path: Path, photo: Frame, sides_m: tuple[float, float]) -> Pose | None:
    """`table_from_camera` for a stored photo. An episode's picture of the flat cloth, if any, sets the scale."""
    flat = Frame.load(flat_path, lens=photo.intrinsics) if (flat_path := flat_picture(path)) else photo
    return scaled_to_cloth(flat, sides_m).table_from_camera


def scaled_to_cloth(frame: Frame, sides_m: tuple[float, float]) -> Frame:
    """The frame as taken by a camera that makes the rectangle around its cloth as large as `sides_m`.

    With depth, only the focal length is open. A photo is taken to look straight down, and the camera's height is.
    """
    low_m, high_m = _SIDE_LIMITS_M
    if not all(low_m <= side_m <= high_m for side_m in sides_m):
        raise BadInput(f"The cloth's sides must be from {low_m} to {high_m} m, not {sides_m[0]:g} by {sides_m[1]:g}.")
    height_m = _FIRST_HEIGHT_M
    if frame.depth_m is None:
        frame = replace(frame, table_from_camera=looking_down(height_m))
    # The search for the cloth reckons in metres, so it is made again once the scale is about right.
    for _ in range(_ROUNDS):
        seen, lens = observe(frame, is_cloth=True).whole(), frame.intrinsics
        seen_m = np.add(cv2.minAreaRect(seen.outline_m.astype(np.float32))[1], seen.grid.cell_m)
        factor = float(np.sqrt(np.prod(sides_m) / seen_m.prod()))
        if frame.depth_m is None:
            frame = replace(frame, table_from_camera=looking_down(height_m := height_m * factor))
        else:
            frame = replace(frame, intrinsics=replace(lens, fx=lens.fx / factor, fy=lens.fy / factor))
    return frame
