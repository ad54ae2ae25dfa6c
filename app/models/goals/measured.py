"""A towel that is known by its sides alone."""

import numpy as np

from app.models.camera import Intrinsics, Viewpoint, looking_down
from app.models.errors import BadInput
from app.models.frame import Frame
from app.models.observation import Observation
from app.models.perception.observe import observe

SIDES_M = 0.05, 2.5
_THICKNESS_M = 0.003
_PIXELS = 400


def flat_towel(width_m: float, length_m: float) -> Observation:
    """It lies at the table's origin, as a camera straight above would see it."""
    for side_m in (width_m, length_m):
        if not SIDES_M[0] <= side_m <= SIDES_M[1]:
            raise BadInput(f"A cloth's side is {SIDES_M[0]} to {SIDES_M[1]} metres, not {side_m:g}.")
    height_m = 2 * max(width_m, length_m)
    view = Viewpoint(Intrinsics.centred(_PIXELS, _PIXELS, 1.5 * _PIXELS), looking_down(height_m))
    points_m = view.to_table(np.dstack(np.meshgrid(*[np.arange(_PIXELS)] * 2)), _THICKNESS_M)
    mask = (np.abs(points_m[..., 0]) <= width_m / 2) & (np.abs(points_m[..., 1]) <= length_m / 2)
    depth_m = (height_m - _THICKNESS_M * mask).astype(np.float32)
    return observe(
        Frame(depth_m=depth_m, mask=mask, intrinsics=view.intrinsics, table_from_camera=view.table_from_camera)
    )
