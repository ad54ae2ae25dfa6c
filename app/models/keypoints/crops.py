"""The views that the network takes of a picture: all of it, and a close-up of the cloth set upright."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from app.models.arrays import Affine, ColorImage, Floats, Pixels
from app.models.geometry import similarity, transform
from app.models.networks.keypoint_encoding import CROP_PX, GREY, TABLE_LEVEL, Picture

_MARGIN = 1.2


class Crop(NamedTuple):
    from_picture: Affine
    side_px: int = CROP_PX

    def of(self, image: ColorImage, beyond: tuple[int, ...] = (GREY,) * 3) -> ColorImage:
        from_picture = self.from_picture
        while abs(np.linalg.det(from_picture)) < 0.6**2 and min(image.shape[:2]) > 3:  # or fine weave would alias
            image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            from_picture = from_picture @ similarity(0, (0.5, 0.5), 2)
        return cv2.warpAffine(image, from_picture[:2], (self.side_px,) * 2, borderValue=beyond)

    def levels(self, picture: Picture) -> ColorImage:
        """(rows, columns, 5), for the network."""
        levels = np.empty((self.side_px, self.side_px, 5), np.uint8)
        levels[..., :3] = GREY if picture.color is None else self.of(picture.color)
        if picture.heights is None:
            levels[..., 3:] = TABLE_LEVEL, 0
        else:
            enlarging = _stretching(*np.divide(picture.size_px, picture.heights.shape[1::-1]))
            levels[..., 3:] = Crop(self.from_picture @ enlarging).of(picture.heights, (TABLE_LEVEL, 0))
        return levels

    def from_cells(
        self, values: Floats, shape: tuple[int, ...], beyond: float, corner_px: ArrayLike = (0, 0)
    ) -> Floats:
        """A map of the network's, on a part of the picture with these rows and columns."""
        from_part = _stretching(*[len(values) / self.side_px] * 2) @ self.from_picture @ similarity(shift=corner_px)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        padded = cv2.copyMakeBorder(values, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
        return cv2.warpAffine(
            padded, (similarity(shift=(1, 1)) @ from_part)[:2], shape[1::-1], flags=flags, borderValue=beyond
        )

    def cells_to_picture(self, cells: Pixels, stride_px: int) -> Pixels:
        return self.to_picture((cells + 0.5) * stride_px - 0.5)

    def to_picture(self, pixels: Pixels) -> Pixels:
        return transform(np.linalg.inv(self.from_picture), pixels)

    def changed(self, change: Floats, shift_px: Floats | tuple[float, float] = (0.0, 0.0)) -> Crop:
        """With a 2×2 map applied about its middle."""
        middle, moved = np.full(2, (self.side_px - 1) / 2), np.eye(3)
        moved[:2] = np.column_stack([change, middle - change @ middle + shift_px])
        return Crop(moved @ self.from_picture, self.side_px)


def overview(width: int, height: int) -> Crop:
    """All of the picture, stretched to a square."""
    return Crop(_stretching(CROP_PX / width, CROP_PX / height))


def _stretching(x: float, y: float) -> Affine:
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])


def close_up(cloth_px: Pixels, turn_rad: float = 0.0) -> Crop:
    turned = transform(similarity(turn_rad), cloth_px)
    scale = CROP_PX / (_MARGIN * max(float(np.ptp(turned, axis=0).max()), 8))
    shift = (CROP_PX - 1) / 2 - scale * (turned.min(axis=0) + turned.max(axis=0)) / 2
    return Crop(similarity(turn_rad, shift, scale))


def upright_close_up(cloth_px: Pixels, up: Floats) -> Crop:
    """With this direction to the top; or, if it is faint, square to the cloth's smallest box."""
    if np.linalg.norm(up) > 0.3:
        return close_up(cloth_px, float(np.arctan2(-up[0], -up[1])))
    return close_up(cloth_px, -float(np.radians(cv2.minAreaRect(cloth_px.astype(np.float32))[2])))
