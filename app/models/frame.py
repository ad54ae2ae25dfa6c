"""One capture of a camera."""

from dataclasses import dataclass

from app.models.arrays import ColorImage, DepthImage, Mask, Pose
from app.models.camera import Intrinsics


@dataclass(frozen=True, eq=False, kw_only=True)
class Frame:
    """Colour and depth on the same pixels. Either picture may be missing."""

    intrinsics: Intrinsics
    color: ColorImage | None = None
    depth_m: DepthImage | None = None
    mask: Mask | None = None
    time_s: float | None = None
    """When it was taken, on the cell's clock."""
    table_from_camera: Pose | None = None
