"""The ChArUco board, and finding it in a picture.

Its frame starts at the top-left corner of the pattern: x runs right, y down, and z into the paper.
"""

from typing import Annotated

import cv2
import numpy as np
from pydantic import Field

from app.hardware.calibration.transforms import from_twist
from app.models.arrays import Points3, Pose
from app.models.camera import Intrinsics
from app.models.errors import BadInput
from app.models.files.config import Schema
from app.models.frame import Frame
from app.models.layout import metres

COLUMNS, ROWS = 7, 5
SQUARE_M = 0.032
"""As printed at true size, which fits both A4 and Letter."""
CELLS_PER_SQUARE = 8
"""A code is six cells wide with its border, and has one white cell on each side."""
TARGETS = ((0, 0), (COLUMNS, 0), (COLUMNS, ROWS), (1, ROWS))
"""The corners that an arm touches, in squares. They have no symmetry, so a wrong order cannot fit."""
_FEWEST_CORNERS = 12


class Sighting(Schema):
    """The board's inner corners in one picture."""

    lens: Intrinsics
    corners: tuple[int, ...]
    pixels: tuple[tuple[float, float], ...]


class Board(Schema):
    square_m: Annotated[float, metres(0.2), Field(ge=0.01)] = SQUARE_M

    @property
    def targets_m(self) -> Points3:
        return np.pad(TARGETS, ((0, 0), (0, 1))) * self.square_m

    def corners_m(self, sighting: Sighting) -> Points3:
        return np.array(_pattern().getChessboardCorners(), float)[list(sighting.corners)] * self.square_m

    def locate(self, sighting: Sighting) -> Pose:
        """`camera_from_board`"""
        seen = self.corners_m(sighting), np.array(sighting.pixels), sighting.lens.matrix, None
        _, turn, shift_m = cv2.solvePnP(*seen, flags=cv2.SOLVEPNP_SQPNP)
        return from_twist(np.concatenate(cv2.solvePnPRefineLM(*seen, turn, shift_m)).ravel())


def board_cells() -> np.ndarray:
    """(rows, columns): true where the pattern is black, `CELLS_PER_SQUARE` to a square."""
    return _pattern().generateImage((COLUMNS * CELLS_PER_SQUARE, ROWS * CELLS_PER_SQUARE)) < 128


def sight_board(frame: Frame) -> Sighting:
    if frame.color is None:
        raise BadInput("The camera gives no colour picture, so it cannot see the board.")
    pixels, corners, _, _ = cv2.aruco.CharucoDetector(_pattern()).detectBoard(frame.color)
    count = 0 if corners is None else len(corners)
    if count < _FEWEST_CORNERS:
        raise BadInput(
            f"The camera sees {count} of the board's {(COLUMNS - 1) * (ROWS - 1)} inner corners, and needs "
            f"{_FEWEST_CORNERS}. Bring the board into view, nearer, and out of glare."
        )
    return Sighting(lens=frame.intrinsics, corners=corners.ravel().tolist(), pixels=pixels.reshape(-1, 2).tolist())


def _pattern() -> cv2.aruco.CharucoBoard:
    codes = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
    return cv2.aruco.CharucoBoard((COLUMNS, ROWS), 1.0, (CELLS_PER_SQUARE - 2) / CELLS_PER_SQUARE, codes)
