"""From a frame to an observation."""

from dataclasses import replace

import numpy as np

from app.models.arrays import Floats, Mask
from app.models.camera import lens_for_copy
from app.models.errors import BadInput
from app.models.frame import Frame
from app.models.geometry import lifted
from app.models.observation import Observation
from app.models.perception.foreign import NotCloth
from app.models.perception.mask import MaskHints, find_cloth
from app.models.perception.morphology import grown, shrunk, window
from app.models.perception.table import (
    MIN_POINTS,
    fit_plane,
    heights_above,
    plane_of,
    plane_under,
    pose_over,
    sample_points,
)
from app.models.perception.top_view import view_from_above

_SURROUND_PER_SIDE = 0.35
_MAX_CALIBRATION_ERROR_M = 0.005


def observe(
    frame: Frame, hints: MaskHints | None = None, *, like: Observation | None = None, is_cloth: bool = False
) -> Observation:
    """The cloth in a frame, seen from straight above. Raises NoCloth, or its kind NotCloth where it is unsure.

    `like` lends its camera to a picture that has neither depth nor a pose of its own. `is_cloth` settles a doubt.
    """
    if not isinstance(frame, Frame):
        raise BadInput(f"observe takes a Frame, not a {type(frame).__name__}; Frame.load opens a file.")
    if frame.depth_m is None and frame.table_from_camera is None:
        frame = _with_camera_of(like, frame)
    if frame.table_from_camera is not None and not frame.table_from_camera[2, 2] < 0 < frame.table_from_camera[2, 3]:
        raise BadInput("The frame's table_from_camera does not look down from above the table, whose z points up.")
    mask, doubt = find_cloth(frame, hints or MaskHints())
    plane = _table_plane(frame, mask)
    pose = pose_over(plane) if frame.table_from_camera is None else frame.table_from_camera
    observation = view_from_above(replace(frame, mask=mask, table_from_camera=pose), plane)
    if doubt and not is_cloth:
        raise NotCloth(doubt, observation, lifted(observation.outline_m, float(observation.height_m.max())))
    return observation


def _with_camera_of(like: Observation | None, frame: Frame) -> Frame:
    if like is None:
        raise BadInput(
            "A colour picture alone does not show where the table is: add depth, a pose or the cloth's size."
        )
    lens = lens_for_copy(like.frame.intrinsics, frame.intrinsics.width, frame.intrinsics.height, "The picture")
    return replace(frame, intrinsics=lens, table_from_camera=like.frame.table_from_camera)


def _table_plane(frame: Frame, mask: Mask) -> Floats:
    """The surface right around the cloth: a mat counts, and a sensor's warp further off does not."""
    calibrated = None if frame.table_from_camera is None else plane_of(frame.table_from_camera)
    if frame.depth_m is None:
        assert calibrated is not None
        return calibrated
    side_px = np.sqrt(np.count_nonzero(mask))
    surround = np.zeros_like(mask)
    surround[window(mask, int(side_px * _SURROUND_PER_SIDE))] = True
    table_m = sample_points(frame.depth_m, frame.intrinsics, surround & ~grown(mask, 2 + int(side_px / 50)))
    if len(table_m) < 4 * MIN_POINTS:
        if calibrated is not None:
            return calibrated
        return plane_under(sample_points(frame.depth_m, frame.intrinsics, shrunk(mask, 1)))
    measured = fit_plane(table_m)
    if calibrated is None:
        return measured
    # A calibration is off by as much as a layer is thick, so the measured table is the better zero for heights.
    # A larger gap is something lying on the table, and heights must include it for the arms to stay clear.
    gap_m = np.median(heights_above(calibrated, table_m) - heights_above(measured, table_m))
    return measured if abs(gap_m) < _MAX_CALIBRATION_ERROR_M else calibrated
