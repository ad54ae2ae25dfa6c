"""Triangle meshes of flat cloths."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from app.models.arrays import Floats, Indices, Points2
from app.models.errors import BadInput
from app.models.garments.garment import GARMENTS
from app.models.garments.patterns import Pattern
from app.models.geometry import lifted

DEFAULT_PARTICLES = 625
MAX_PARTICLES = 20_000


class Pins(NamedTuple):
    """Points of the fabric, each as a weighted mean of three vertices."""

    vertices: Indices
    weights: Floats

    def carried(self, positions_m: Floats) -> Floats:
        return np.einsum("nk,nkd->nd", self.weights, positions_m[self.vertices])


@dataclass(frozen=True, eq=False)
class Mesh:
    """A cloth lying flat."""

    rest_m: Points2
    triangles: Indices
    """(triangles, 3), anticlockwise from above."""

    @cached_property
    def area_m2(self) -> float:
        return float(_signed_areas(self.rest_m, self.triangles).sum())

    @property
    def size_m(self) -> float:
        """The side of a square of the same area."""
        return float(np.sqrt(self.area_m2))

    @cached_property
    def spacing_m(self) -> float:
        """The side of a square made of two average triangles."""
        return float(np.sqrt(2 * self.area_m2 / len(self.triangles)))

    @cached_property
    def _sides(self) -> tuple[Indices, Indices]:
        """Every triangle's sides with the vertex that faces each, sorted so that shared sides are adjacent."""
        sides = np.sort(self.triangles[:, [[0, 1], [1, 2], [2, 0]]].reshape(-1, 2), axis=1)
        order = np.lexsort(sides.T)
        return sides[order], self.triangles[:, [2, 0, 1]].ravel()[order]

    @cached_property
    def edges(self) -> Indices:
        """(edges, 2): the triangles' sides."""
        return np.unique(self._sides[0], axis=0)

    @cached_property
    def spans(self) -> Indices:
        """(spans, 2): the vertices that face each other across an edge."""
        sides, facing = self._sides
        shared = np.flatnonzero((sides[1:] == sides[:-1]).all(axis=1))
        return np.unique(np.sort(np.column_stack([facing[shared], facing[shared + 1]]), axis=1), axis=0)

    @cached_property
    def border(self) -> Indices:
        """The vertices on the outline."""
        sides, uses = np.unique(self._sides[0], axis=0, return_counts=True)
        return np.unique(sides[uses == 1])

    @cached_property
    def curvature(self) -> tuple[Indices, Floats]:
        """Each vertex with its four nearest, (vertices, 5), and unit weights that sum them to 0 where they lie flat."""
        own = np.arange(len(self.rest_m))
        around = _nearest(self.rest_m, self.rest_m, 5)
        around = around[around != own[:, None]].reshape(-1, 4)
        offsets = (self.rest_m[around] - self.rest_m[:, None]) / self.spacing_m
        weights = np.column_stack([-np.ones(len(own)), np.linalg.pinv(lifted(offsets, 1.0))[:, 2]])
        return np.column_stack([own, around]), weights / np.linalg.norm(weights, axis=1, keepdims=True)

    def within(self, rest_point_m: Points2) -> Points2:
        """The point, or the nearest vertex where it lies off the flat cloth."""
        gaps_m = np.linalg.norm(self.rest_m - rest_point_m, axis=1)
        nearest = gaps_m.argmin()
        return (
            self.rest_m[nearest] if nearest in self.border and gaps_m[nearest] > 0.6 * self.spacing_m else rest_point_m
        )

    def carry(self, rest_points_m: ArrayLike, positions_m: Floats) -> Floats:
        """Where (N, 2) points of the flat cloth lie when its vertices are at `positions_m`.

        A point just off the mesh follows the nearest triangle.
        """
        return self.pinned(rest_points_m).carried(positions_m)

    def pinned(self, rest_points_m: ArrayLike) -> Pins:
        """For points that are carried more than once: finding their triangles is the slow part."""
        corners = self.rest_m[self.triangles]
        weights_from_offset = np.linalg.inv((corners[:, 1:] - corners[:, :1]).transpose(0, 2, 1))
        points = np.asarray(rest_points_m, float)
        candidates = _nearest(points, corners.mean(axis=1), min(8, len(corners)))
        offsets = points[:, None] - corners[candidates, 0]
        last_two = np.einsum("ncij,ncj->nci", weights_from_offset[candidates], offsets)
        weights = np.concatenate([1 - last_two.sum(axis=2, keepdims=True), last_two], axis=2)
        rows, best = np.arange(len(points)), weights.min(axis=2).argmax(axis=1)
        return Pins(self.triangles[candidates[rows, best]], weights[rows, best])


@dataclass(frozen=True, eq=False)
class GarmentMesh(Mesh):
    keypoints_m: dict[str, Points2]


def from_pattern(pattern: Pattern, particles: int = DEFAULT_PARTICLES) -> GarmentMesh:
    """Its corners are sharp, since the roundings are finer than its particles."""
    mesh = from_outline(pattern.outline_m(particles**0.5 - 1), particles)
    keypoints_m = dict(zip(GARMENTS[pattern.kind].keypoints, pattern.corners_m, strict=True))
    return GarmentMesh(mesh.rest_m, mesh.triangles, keypoints_m)


def rectangle(width_m: float, length_m: float, particles: int = DEFAULT_PARTICLES) -> Mesh:
    """A towel centred on the origin, `width_m` along x. Diagonals alternate, so that no direction is favoured."""
    spacing_m = _spacing_m(width_m * length_m, particles)
    columns, rows = (2 * max(1, round(side / spacing_m / 2)) + 1 for side in (width_m, length_m))
    x, y = np.meshgrid(np.linspace(-0.5, 0.5, columns) * width_m, np.linspace(-0.5, 0.5, rows) * length_m)
    index = np.arange(rows * columns).reshape(rows, columns)
    quads = np.stack([index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]], axis=-1).reshape(-1, 4)
    quads = np.where(quads[:, :1] % 2 == 1, np.roll(quads, 1, axis=1), quads)
    return Mesh(np.column_stack([x.ravel(), y.ravel()]), quads[:, [[0, 1, 2], [0, 2, 3]]].reshape(-1, 3))


def from_outline(outline_m: ArrayLike, particles: int = DEFAULT_PARTICLES) -> Mesh:
    """A cloth of any simple polygon, in the polygon's own coordinates. Its corners become vertices."""
    from scipy.spatial import Delaunay  # slow to import, and a towel does without

    outline = np.asarray(outline_m, np.float32)
    spacing_m = _spacing_m(cv2.contourArea(outline), particles)

    def depths_m(points: Points2) -> Floats:
        return np.array([cv2.pointPolygonTest(outline, (x, y), True) for x, y in points.tolist()])

    rim = [
        np.linspace(start, end, max(1, round(float(np.linalg.norm(end - start)) / spacing_m)), endpoint=False)
        for start, end in zip(outline, np.roll(outline, -1, axis=0), strict=True)
    ]
    x, y = (np.arange(low, high, spacing_m) for low, high in zip(outline.min(axis=0), outline.max(axis=0), strict=True))
    lattice = np.dstack(np.meshgrid(x, y)).reshape(-1, 2)
    points = np.vstack([*rim, lattice[depths_m(lattice) > 0.55 * spacing_m]]).astype(float)
    triangles = Delaunay(points).simplices  # anticlockwise
    inside = depths_m(points[triangles].mean(axis=1)) > 0.02 * spacing_m
    used, renumbered = np.unique(triangles[inside], return_inverse=True)
    return Mesh(points[used], renumbered.reshape(-1, 3))


def _spacing_m(area_m2: float, particles: int) -> float:
    if not 9 <= particles <= MAX_PARTICLES:
        raise BadInput(f"A cloth has 9 to {MAX_PARTICLES} particles, not {particles}.")
    return float(np.sqrt(area_m2) / (np.sqrt(particles) - 1))


def _signed_areas(points: Points2, triangles: Indices) -> Floats:
    return np.linalg.det(points[triangles[:, 1:]] - points[triangles[:, :1]]) / 2


def _nearest(points: Points2, sites: Points2, count: int) -> Indices:
    blocks = np.array_split(points, len(points) // 256 + 1)  # bounds the memory that a fine mesh takes
    squared = ((sites**2).sum(axis=1) - 2 * block @ sites.T for block in blocks)
    return np.vstack([np.argpartition(block, count - 1, axis=1)[:, :count].copy() for block in squared])
