"""A frame as seen from straight above."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import cv2
import numpy as np
from numpy.typing import ArrayLike

from app.models.action import Move
from app.models.arrays import Affine, ColorImage, HeightImage, Mask, Points2, Points3
from app.models.camera import Viewpoint
from app.models.errors import ClothOutOfView
from app.models.frame import Frame
from app.models.geometry import lifted
from app.models.grid import Grid

GRID_CELLS = 256
_MAX_EDGE_PX = 2


@dataclass(frozen=True, eq=False)
class Observation:
    """The cloth in metres on the table. Camera height, tilt, lens and depth unit end here."""

    grid: Grid
    """A square around the cloth, on which the three pictures below lie."""
    mask: Mask
    height_m: HeightImage
    color: ColorImage | None
    frame: Frame
    """The capture, with the cloth's mask and the camera's pose filled in."""

    @cached_property
    def viewpoint(self) -> Viewpoint:
        assert self.frame.table_from_camera is not None
        return Viewpoint(self.frame.intrinsics, self.frame.table_from_camera)

    @cached_property
    def area_m2(self) -> float:
        return np.count_nonzero(self.mask) * self.grid.cell_m**2

    @property
    def size_m(self) -> float:
        """The side of a square of the same area."""
        return float(np.sqrt(self.area_m2))

    @cached_property
    def middle_m(self) -> Points2:
        """The centroid of the mask."""
        return self.grid.to_table(np.argwhere(self.mask).mean(axis=0)[::-1])

    @cached_property
    def outline_m(self) -> Points2:
        """The edge of the largest piece of the mask, through the centres of its outermost cells."""
        contours, _ = cv2.findContours(self.mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        return self.grid.to_table(max(contours, key=cv2.contourArea)[:, 0])

    @property
    def cut_off(self) -> str | None:
        """The edge of the picture over which the cloth runs, if any."""
        mask = np.asarray(self.frame.mask)
        edges = {"top": mask[0], "bottom": mask[-1], "left": mask[:, 0], "right": mask[:, -1]}
        return next((side for side, edge in edges.items() if np.count_nonzero(edge) > _MAX_EDGE_PX), None)

    def whole(self) -> Self:
        """Itself, for work that needs all of the cloth: only flattening can do without."""
        if side := self.cut_off:
            raise ClothOutOfView(f"The cloth is partly out of view, over the picture's {side} edge. Move it inwards.")
        return self

    def iou(self, other: Observation) -> float:
        """Intersection over union of the two masks, where they lie on the table."""
        shared = float(other.grid.resample(other.mask, self.grid)[self.mask].sum()) * self.grid.cell_m**2
        return min(1.0, shared / (self.area_m2 + other.area_m2 - shared))

    def moved(self, new_from_old: Affine) -> Observation:
        """The same cloth shifted, turned or scaled on the table. Its frame stays as it was taken."""
        return replace(self, grid=self.grid.moved(new_from_old))

    def surface(self, point_m: ArrayLike) -> Points3:
        """The point of the cloth's surface, or of the table, above a table position."""
        position = np.asarray(point_m, float)[:2]
        return lifted(position, self.grid.sample(self.height_m, [position])[0])

    def surface_at_pixel(self, pixel: ArrayLike) -> Points3:
        """The point of the cloth's surface, or of the table, that a pixel of the frame shows."""
        levels_m = np.linspace(self.height_m.max(), 0.0, 64)
        ray = self.viewpoint.to_table(pixel, levels_m)
        below = levels_m <= np.maximum(self.grid.sample(self.height_m, ray[:, :2]), 0.0)
        return ray[below.argmax()]

    def blurred_height_m(self, blur_cells: float) -> HeightImage:
        """Without a sensor's blotches. The table does not draw the cloth's rim down."""
        height_m, weight = (
            cv2.GaussianBlur(picture.astype(np.float32), (0, 0), blur_cells) for picture in (self.height_m, self.mask)
        )
        return height_m / np.maximum(weight, 1e-6)

    def distance_to_cloth_m(self, point_m: ArrayLike) -> float:
        """How far a table position lies off the cloth; 0 on it."""
        position = np.asarray(point_m, float)[:2]
        if self.grid.sample(self.mask, [position])[0] >= 0.5:
            return 0.0
        return float(np.linalg.norm(self.outline_m - position, axis=1).min())

    def move(self, pick_m: ArrayLike, place_m: ArrayLike) -> Move:
        """The move between two table positions."""
        pick, place = self.surface(pick_m), lifted(np.asarray(place_m)[:2])
        pick_px, place_px = self.viewpoint.to_pixels([pick, place]).tolist()
        return Move(tuple(pick.tolist()), tuple(place.tolist()), tuple(pick_px), tuple(place_px))

    def move_between_pixels(self, pick_px: ArrayLike, place_px: ArrayLike) -> Move:
        """The move between two pixels of the frame."""
        return self.move(self.surface_at_pixel(pick_px), self.viewpoint.to_table(place_px))
