"""The marker that is fixed to the table, by which a knocked camera shows."""

from typing import Final

import cv2
import numpy as np

from app.hardware.cell_file import Marker
from app.hardware.gate import Lapsed
from app.models.arrays import Mask, Pixels
from app.models.camera import Viewpoint
from app.models.frame import Frame
from app.models.perception.table import MIN_POINTS, fit_plane, heights_above, plane_of, sample_points

MARKER_M, MARKER_CELLS = 0.056, 7
KNOCK_MM, KNOCK_DEG = 5.0, 3.0
_ID = 0
_DICTIONARY: Final = "5x5_100"
"""Not the board's, so that neither is taken for the other."""
_BARE_TABLE_M, _MOSTLY = 0.015, 0.7


class CameraMoved(Lapsed):
    """The calibration no longer holds."""


class MarkerWatch:
    """Once it has seen the camera moved, only the marker in its place clears that: covering the marker does not."""

    def __init__(self, marker: Marker) -> None:
        self._marker = marker
        self._shift_mm = 0.0

    def check(self, frame: Frame) -> None:
        if frame.table_from_camera is None:
            return
        if (shift_mm := marker_shift_mm(frame, self._marker)) is not None:
            self._shift_mm = shift_mm
        if self._shift_mm > KNOCK_MM:
            sign = f"the table marker is {self._shift_mm:.0f} mm from its place"
        elif shift_mm is None and (tilt_deg := _table_tilt_deg(frame)) > KNOCK_DEG:
            sign = f"the table marker is out of sight, and the table looks tilted by {tilt_deg:.0f}°"
        else:
            return
        raise CameraMoved(f"The camera has moved: {sign}. Nothing will move until the cell is set up again.")


def marker_cells() -> Mask:
    """True where the marker is black."""
    return _codes(_DICTIONARY).generateImageMarker(_ID, MARKER_CELLS) < 128


def find_marker(frame: Frame) -> Marker | None:
    """The printed marker, where the frame's calibration puts it."""
    if frame.table_from_camera is None or len(found := _sightings(frame, _DICTIONARY, _ID)) != 1:
        return None
    corners_m = Viewpoint(frame.intrinsics, frame.table_from_camera).to_table(found[0])
    size_m = np.linalg.norm(corners_m - np.roll(corners_m, 1, axis=0), axis=1).mean()
    return Marker(id=_ID, dictionary=_DICTIONARY, size_m=round(size_m, 4), corners_m=(corners_m.round(5) + 0).tolist())


def marker_shift_mm(frame: Frame, marker: Marker) -> float | None:
    """How far along the table the marker seems to have moved; None where it is hidden."""
    assert frame.table_from_camera is not None
    viewpoint, corners_m = Viewpoint(frame.intrinsics, frame.table_from_camera), np.array(marker.corners_m)
    shifts_m = [
        # Cloth over one edge displaces two corners. A knock displaces all four.
        np.linalg.norm(viewpoint.to_table(pixels, corners_m[:, 2]) - corners_m, axis=1).min()
        for pixels in _sightings(frame, marker.dictionary, marker.id)
    ]
    return 1000 * float(min(shifts_m)) if shifts_m else None


def _sightings(frame: Frame, dictionary: str, number: int) -> list[Pixels]:
    if frame.color is None:
        return []
    settings = cv2.aruco.DetectorParameters()
    settings.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    corners, ids, _ = cv2.aruco.ArucoDetector(_codes(dictionary), settings).detectMarkers(frame.color)
    return [] if ids is None else [corners[index].reshape(4, 2) for index in np.flatnonzero(ids == number)]


def _table_tilt_deg(frame: Frame) -> float:
    """Against the calibration; zero where too little of the table is bare to tell."""
    if frame.depth_m is None or frame.table_from_camera is None:
        return 0.0
    points_m = sample_points(frame.depth_m, frame.intrinsics, frame.depth_m > 0)
    if len(points_m) < MIN_POINTS:
        return 0.0
    seen, known = fit_plane(points_m), plane_of(frame.table_from_camera)
    if (np.abs(heights_above(seen, points_m)) < _BARE_TABLE_M).mean() < _MOSTLY:
        return 0.0
    return float(np.degrees(np.arctan2(np.linalg.norm(np.cross(seen, known)), seen @ known)))


def _codes(dictionary: str) -> cv2.aruco.Dictionary:
    return cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, f"DICT_{dictionary.upper()}"))
