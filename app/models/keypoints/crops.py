"""The views that the network takes of a picture, from all of it to a close-up of the cloth set upright."""

from typing import NamedTuple

import cv2
import numpy as np

from app.models.arrays import Affine, ColorImage, Floats, Pixels
from app.models.geometry import similarity, transform
from app.models.networks.window import CLOSE_UP_PX

_OVERVIEW_PX = 160
"""The side of a square with about as many pixels. It must not round to a close-up's."""
_NEARER_PX = 128


class Crop(NamedTuple):
    from_picture: Affine
    size_px: tuple[int, int]

    @property
    def is_close_up(self) -> bool:
        return self.size_px == (CLOSE_UP_PX, CLOSE_UP_PX)

    def of(self, color: ColorImage) -> ColorImage:
        # Drawn out, a sleeve at the picture's edge would move its keypoints; a grey frame would pass for a towel.
        border = cv2.BORDER_CONSTANT if self.is_close_up else cv2.BORDER_REPLICATE
        from_picture = self.from_picture
        while abs(np.linalg.det(from_picture)) < 0.6**2 and min(color.shape[:2]) > 3:  # or fine weave would alias
            color = cv2.resize(color, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            from_picture = from_picture @ similarity(0, (0.5, 0.5), 2)
        return cv2.warpAffine(color, from_picture[:2], self.size_px, borderMode=border, borderValue=(115, 115, 115))

    def to_picture(self, pixels: Pixels) -> Pixels:
        return transform(np.linalg.inv(self.from_picture), pixels)

    def span_px(self, pixels: Pixels) -> float:
        return float(np.ptp(transform(self.from_picture, pixels), axis=0).max())

    def changed(self, change: Floats, shift_px: Floats | tuple[float, float] = (0.0, 0.0)) -> Crop:
        """With a 2×2 map applied about its middle."""
        middle, moved = (np.array(self.size_px) - 1) / 2, np.eye(3)
        moved[:2] = np.column_stack([change, middle - change @ middle + shift_px])
        return Crop(moved @ self.from_picture, self.size_px)


def overview(width: int, height: int, size_px: tuple[int, int] | None = None) -> Crop:
    """Stretched a little, since the network's sides are multiples of 32."""
    if size_px is None:
        wide = np.clip(width / height, 0.25, 4) ** 0.5
        size_px = 32 * round(_OVERVIEW_PX * wide / 32 + 0.01), 32 * round(_OVERVIEW_PX / wide / 32 + 0.01)
    x, y = np.divide(size_px, (width, height))
    return Crop(np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]]), size_px)


def nearer_view(cloth_px: Pixels, margin: float = 1.4) -> Crop:
    """With room for what the overview missed; or, with a margin under 1, of the inside of a rectangle."""
    return close_up(cloth_px, squaring_rad(cloth_px) if margin < 1 else 0, _NEARER_PX, margin)


def close_up(cloth_px: Pixels, turn_rad: float = 0.0, side_px: int = CLOSE_UP_PX, margin: float = 1.2) -> Crop:
    turned = transform(similarity(turn_rad), cloth_px)
    scale = side_px / (margin * max(float(np.ptp(turned, axis=0).max()), 8))
    shift = (side_px - 1) / 2 - scale * (turned.min(axis=0) + turned.max(axis=0)) / 2
    return Crop(similarity(turn_rad, shift, scale), (side_px, side_px))


def squaring_rad(cloth_px: Pixels) -> float:
    """The turn that lays the sides of the cloth's smallest box along the picture's."""
    return -float(np.radians(cv2.minAreaRect(cloth_px.astype(np.float32))[2]))


def uprighting_rad(up: Floats) -> float:
    """The turn after which this direction points to the top of a picture."""
    return float(np.arctan2(-up[0], -up[1]))
