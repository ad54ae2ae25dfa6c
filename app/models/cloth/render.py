"""The table, the cloth and the grippers through a pinhole camera."""

from collections.abc import Sequence
from copy import copy
from itertools import product

import cv2
import numpy as np
from numpy.typing import ArrayLike

from app.models.arrays import ColorImage, DepthImage, Floats, Indices, Mask, Points3, Pose
from app.models.camera import Viewpoint
from app.models.cloth.cloth import Cloth
from app.models.cloth.pbd_kernels import vertex_normals
from app.models.cloth.raster import rasterise
from app.models.cloth.sensor import Sensor, SensorNoise, blotches
from app.models.cloth.solids import Solid
from app.models.frame import Frame
from app.models.geometry import lifted, similarity, transform

Color = tuple[float, float, float]
Surface = tuple[Points3, Indices, Floats]
"""Vertices, triangles, and the colour of each vertex."""

_LIGHT = np.array([-0.35, 0.45, 0.82])
_NEAREST_M = 0.05
_BOX_CORNERS = np.array(list(product((-0.5, 0.5), (-0.5, 0.5), (0.0, 1.0))))
_BOX_FACES = np.array([[0, 1, 3, 2], [4, 5, 7, 6], [0, 1, 5, 4], [2, 3, 7, 6], [1, 3, 7, 5]])
_BOX_TRIANGLES = _BOX_FACES[:, [[0, 1, 2], [0, 2, 3]]].reshape(-1, 3)
_WALL_M = 5.0


def _table_depth_m(viewpoint: Viewpoint) -> Floats:
    """What a ray does not find of the table, it finds of a far wall."""
    pose, lens = viewpoint.table_from_camera, viewpoint.intrinsics
    a, b, c = pose[2, :3] @ np.linalg.inv(lens.matrix) / -pose[2, 3]
    nearness = np.add.outer(b * np.arange(lens.height) + c, a * np.arange(lens.width))
    return np.reciprocal(np.maximum(nearness, 1 / _WALL_M, out=nearness), out=nearness).astype(np.float32)


class Scene:
    """Takes noisy pictures. Merged ones draw from their own random stream, so watching does not change a run."""

    def __init__(
        self,
        viewpoint: Viewpoint,
        noise: SensorNoise | None = None,
        seed: int = 0,
        cloth_color: Color = (236, 148, 62),
        table_color: Color = (58, 66, 76),
    ) -> None:
        self.viewpoint = viewpoint
        self.solids: list[Solid] = []
        self._last: tuple[object, tuple[ColorImage, DepthImage]] | None = None
        self._moved: Scene | None = None
        self._cloth_color = np.array(cloth_color, float)
        self._print: ColorImage | None = None
        rng, self._watching_rng, self._merging_rng = np.random.default_rng(seed).spawn(3)
        rows, columns = viewpoint.intrinsics.height, viewpoint.intrinsics.width
        self._sensor = Sensor(rows, columns, noise or SensorNoise(), rng)
        self._table_depth_m = _table_depth_m(viewpoint)
        mottle = 1 + 0.015 * blotches(rng, rows, columns, columns / 8)
        self._table_color = cv2.merge([cv2.convertScaleAbs(mottle, alpha=level) for level in table_color])

    def decorate(self, cloth_print: ColorImage, table: ColorImage) -> None:
        """In place of plain colours: a square picture over the flat cloth, and the camera's view of the table."""
        self._print, self._table_color = cloth_print, cv2.resize(table, self._table_color.shape[1::-1])

    def seen_from(self, table_from_camera: Pose) -> Scene:
        """The same scene and sensor, from another place."""
        moved = self._moved
        if moved is None or not np.array_equal(moved.viewpoint.table_from_camera, table_from_camera):
            moved = copy(self)
            moved.viewpoint = Viewpoint(self.viewpoint.intrinsics, table_from_camera)
            moved._table_depth_m, moved._moved = _table_depth_m(moved.viewpoint), None
            self._moved = moved
        moved.solids = self.solids
        return moved

    def picture(
        self, cloth: Cloth | None, grippers: Sequence[tuple[ArrayLike, float, bool]] = (), exposures: int = 1
    ) -> Frame:
        """Each gripper is its tip, its yaw and whether it is closed."""
        color, depth_m = self._noiseless(cloth, grippers)
        color, depth_m = color.copy(), depth_m.copy()
        rng = self._watching_rng if exposures == 1 else self._merging_rng
        self._sensor.spoil(color, depth_m, exposures, rng)
        return Frame(color=color, depth_m=depth_m, intrinsics=self.viewpoint.intrinsics)

    def _noiseless(
        self, cloth: Cloth | None, grippers: Sequence[tuple[ArrayLike, float, bool]]
    ) -> tuple[ColorImage, DepthImage]:
        """A live camera mostly looks at things that lie still, so the last picture is kept."""
        content = (
            self.viewpoint.table_from_camera.tobytes(),
            cloth and (cloth, cloth.positions_m.tobytes()),
            list(self.solids),
            [(np.asarray(tip_m).tobytes(), *rest) for tip_m, *rest in grippers],
        )
        if (last := self._last) and last[0] == content:
            return last[1]
        color, depth_m = self._table_color.copy(), self._table_depth_m.copy()
        if cloth is not None:
            self._draw(self._cloth_surface(cloth), color, depth_m, self._print)
        for solid in self.solids:
            self._draw(_solid_surface(solid), color, depth_m)
        for gripper in grippers:
            self._draw(_gripper_surface(*gripper), color, depth_m)
        self._last = content, (color, depth_m)
        return color, depth_m

    def _cloth_surface(self, cloth: Cloth) -> Surface:
        positions_m = cloth.positions_m.astype(np.float32)
        lit = 0.55 + 0.5 * np.abs(vertex_normals(positions_m, cloth.mesh.triangles.astype(np.uint32)) @ _LIGHT)
        lit[cloth.mesh.border] *= 0.88  # a hem
        if self._print is None:
            return cloth.surface_m, cloth.mesh.triangles, lit[:, None] * self._cloth_color
        rest_m = cloth.mesh.rest_m - cloth.mesh.rest_m.min(axis=0)
        return (
            cloth.surface_m,
            cloth.mesh.triangles,
            np.column_stack([lit, rest_m / rest_m.max() * (len(self._print) - 1)]),
        )

    def _draw(
        self, surface: Surface, color: ColorImage, depth_m: DepthImage, texture: ColorImage | None = None
    ) -> None:
        """With a texture, each vertex has its light and its pixel in place of a colour."""
        points_m, triangles, colors = surface
        seen_m = self.viewpoint.to_camera(points_m)
        triangles = triangles[(seen_m[triangles, 2] > _NEAREST_M).all(axis=1)]
        seen_m[:, 2] = np.maximum(seen_m[:, 2], _NEAREST_M)
        pixels = self.viewpoint.intrinsics.project(seen_m)
        left, top = np.clip(pixels.min(axis=0), 0, depth_m.shape[::-1]).astype(int)
        right, bottom = np.clip(pixels.max(axis=0) + 2, 0, depth_m.shape[::-1]).astype(int)
        if left >= right or top >= bottom:
            return
        cut = np.s_[top:bottom, left:right]
        picture = np.zeros((bottom - top, right - left, 4), np.float32)
        # Inverse depth is what varies linearly across a picture.
        rasterise(
            pixels - (left, top), np.column_stack([1 / seen_m[:, 2], colors]), triangles.astype(np.int64), picture
        )
        nearness, *channels = cv2.split(picture)
        if texture is not None:
            light, x, y = channels
            channels = [light * part for part in cv2.split(cv2.remap(texture, x, y, cv2.INTER_LINEAR))]
        shown = nearness * depth_m[cut] > 1
        np.divide(1, nearness, out=depth_m[cut], where=shown)
        sunken_m = depth_m[cut] - cv2.blur(depth_m[cut], (7, 7))
        shade = 1 - np.clip(sunken_m * 120, 0, 0.25)  # the shadow beside a higher layer
        shaded = cv2.merge([cv2.convertScaleAbs(channel * shade) for channel in channels])
        cv2.copyTo(shaded, shown.view(np.uint8), color[cut])


def cloth_mask(cloth: Cloth, viewpoint: Viewpoint) -> Mask:
    """The pixels behind which the cloth truly lies."""
    lens, pixels = viewpoint.intrinsics, viewpoint.to_pixels(cloth.surface_m)
    picture = np.zeros((lens.height, lens.width, 1), np.float32)
    rasterise(pixels, np.ones((len(pixels), 1)), cloth.mesh.triangles.astype(np.int64), picture)
    return picture[..., 0] > 0


def _solid_surface(solid: Solid) -> Surface:
    points_m, triangles = solid.mesh()
    lit = np.interp(points_m[:, 2], (solid.low_m[2], solid.high_m[2]), (0.6, 1.0))
    return points_m, triangles, lit[:, None] * solid.color


def _gripper_surface(tip_m: ArrayLike, yaw_rad: float, closed: bool) -> Surface:
    finger_m = 0.005 if closed else 0.018
    boxes = [  # offset along the closing direction, bottom, size, grey
        (-finger_m, 0.0, (0.007, 0.016, 0.05), 70),
        (finger_m, 0.0, (0.007, 0.016, 0.05), 70),
        (0.0, 0.05, (0.052, 0.026, 0.025), 235),
    ]
    corners = np.vstack([_BOX_CORNERS * size + (offset, 0, bottom) for offset, bottom, size, _ in boxes])
    greys = np.concatenate([grey * (0.6 + 0.4 * _BOX_CORNERS[:, 2]) for *_, grey in boxes])
    points_m = lifted(transform(similarity(yaw_rad), corners[:, :2]), corners[:, 2]) + np.asarray(tip_m)
    return points_m, np.vstack([_BOX_TRIANGLES + 8 * k for k in range(len(boxes))]), np.tile(greys[:, None], 3)
