"""Pictures of printed sheets over a table, through a noisy pinhole camera. It shares no geometry with the product."""

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from app.hardware.calibration.board import board_cells
from app.hardware.calibration.marker import marker_cells
from app.models.camera import Intrinsics
from app.models.frame import Frame

LENS = Intrinsics(1280, 720, 915.0, 913.0, 644.0, 355.0)
"""Like a D435's colour camera."""
_TEXELS = 6


def pose(shift=(0, 0, 0), degrees=(0, 0, 0)):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_euler("xyz", degrees, degrees=True).as_matrix(), shift
    return matrix


def errors(found, true):
    """Millimetres and degrees."""
    turn = Rotation.from_matrix(found[:3, :3].T @ true[:3, :3])
    return 1000 * np.linalg.norm(found[:3, 3] - true[:3, 3]), np.degrees(turn.magnitude())


def board(table_from_board, square_m=0.032):
    return board_cells(), square_m / 8, 3, table_from_board


def marker(x_m, y_m):
    """Lying on the table with its centre here."""
    return marker_cells(), 0.008, 1, pose((x_m - 0.028, y_m + 0.028, 0), (180, 0, 0))


def patch(x_m, y_m, side_m, black=False):
    """A plain square that lies on the table with its centre here."""
    return np.array([[black]]), side_m, 0, pose((x_m - side_m / 2, y_m + side_m / 2, 0), (180, 0, 0))


def photograph(table_from_camera, sheets=(), seed=0, lens=LENS, depth=True):
    """Blurred by 0.7 pixels, with 3 levels of noise in the colour and 2 mm in the depth."""
    rng, size = np.random.default_rng(seed), (lens.width, lens.height)
    grey = np.full(size[::-1], 90, np.uint8)
    for cells, cell_m, margin, table_from_sheet in sheets:
        ink = np.where(np.pad(cells, margin), 25, 225).astype(np.uint8).repeat(_TEXELS, 0).repeat(_TEXELS, 1)
        step_m = cell_m / _TEXELS
        start_m = step_m / 2 - margin * cell_m
        sheet_from_texel = np.array([[step_m, 0, start_m], [0, step_m, start_m], [0, 0, 0], [0, 0, 1]])
        pixel_from_texel = lens.matrix @ np.linalg.solve(table_from_camera, table_from_sheet)[:3] @ sheet_from_texel
        # The lens blurs before the sensor samples.
        ink = cv2.GaussianBlur(ink, (0, 0), 0.7 * pixel_from_texel[2, 2] / lens.fx / step_m)
        cv2.warpPerspective(ink, pixel_from_texel, size, grey, cv2.INTER_LINEAR, cv2.BORDER_TRANSPARENT)
    noise = rng.standard_normal(grey.shape, np.float32)
    color = cv2.cvtColor(np.clip(grey + 3 * noise, 0, 255).astype(np.uint8), cv2.COLOR_GRAY2RGB)
    if not depth:
        return Frame(intrinsics=lens, color=color)
    across, down = (np.arange(lens.width) - lens.cx) / lens.fx, (np.arange(lens.height)[:, None] - lens.cy) / lens.fy
    x, y, z, height_m = table_from_camera[2]
    return Frame(intrinsics=lens, color=color, depth_m=-height_m / (x * across + y * down + z) + 0.002 * noise)


def poses_around(centre, count, seed, tilt_deg=25, turn_deg=45, shift_m=0.05):
    """Turned about the origin of `centre`, as a person would."""
    rng = np.random.default_rng(seed)
    most_deg = np.array([tilt_deg, tilt_deg, turn_deg])
    return [centre @ pose(rng.uniform(-shift_m, shift_m, 3), rng.uniform(-most_deg, most_deg)) for _ in range(count)]


def as_reported(true_pose, rng):
    """An arm that knows its pose to 0.2 mm and 0.02° along each axis."""
    return true_pose @ pose(rng.normal(0, 0.0002, 3), rng.normal(0, 0.02, 3))
