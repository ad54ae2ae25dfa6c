"""How a heap lies, from its true state. Positions are complex numbers, and all lengths are in cloth sizes."""

import cv2
import numpy as np
from numpy.typing import NDArray

from app.models.arrays import Floats, Indices, Points2, Points3
from app.models.cloth.body import Cloth
from app.models.cloth.dynamics import vertex_normals
from app.models.cloth.overhead import draw_overhead, grid_for_coverage

Complexes = NDArray[np.complexfloating]

_OTHER_LAYER = 0.12
"""Points that meet, and are further apart than this in the fabric, belong to different layers."""
_BENDS = np.cos(np.radians([25, 55, 78]))
_DIAGONALS = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j])


class Survey:
    def __init__(self, rest: Points2, positions: Points3, triangles: Indices) -> None:
        self.rest: Complexes = (rest - rest.mean(axis=0)) @ (1, 1j)
        self.now: Complexes = positions[:, :2] @ (1, 1j)
        self.heights: Floats = positions[:, 2]
        self.corners: Indices = (self.rest[:, None] * _DIAGONALS.conj()).real.argmax(axis=0)
        """In order around the cloth."""
        halves = np.abs(as_points(self.rest))
        self.to_hem: Floats = (halves.max(axis=0) - halves).min(axis=1)
        self.flat, side = _nearest_flat(self.rest, self.now)
        """Where each vertex would lie on the flat cloth that most of this one agrees with."""
        normals = vertex_normals(positions.astype(np.float32), triangles.astype(np.uint32))
        self.flipped = side * normals[:, 2] < 0
        sides = positions[triangles[:, 1:]] - positions[triangles[:, :1]]
        facing = np.cross(sides[:, 0], sides[:, 1])
        cosines = np.einsum("tck,tk->tc", normals[triangles], facing) / (np.linalg.norm(facing, axis=1)[:, None] + 1e-9)
        self.bent: Floats = (cosines.reshape(-1, 1) < _BENDS).mean(axis=0)
        """The shares of the cloth that lie in a bend, a crease and a sharp one."""

        grid = grid_for_coverage(positions)
        picture = draw_overhead(positions, triangles, grid, rest)
        shown = picture[..., 0] > 0
        columns, rows = grid.to_cells(positions[:, :2]).round().astype(int).T
        self.coverage = float(np.count_nonzero(shown) * grid.cell_m**2)
        top = picture[rows, columns]
        self.buried = (top[:, 0] > self.heights) & (np.hypot(*(top[:, 1:] - rest).T) > _OTHER_LAYER)
        self.inside: Floats = cv2.distanceTransform(shown.view(np.uint8), cv2.DIST_L2, 3)[rows, columns] * grid.cell_m
        """How far each vertex lies within the heap's outline."""

    @classmethod
    def of(cls, cloth: Cloth) -> "Survey":
        size_m = cloth.mesh.size_m
        return cls(cloth.mesh.rest_m / size_m, cloth.positions_m.astype(float) / size_m, cloth.mesh.triangles)

    @property
    def ways(self) -> Complexes:
        return self.flat - self.now


def as_points(values: Complexes) -> Points2:
    return np.stack([values.real, values.imag], axis=-1)


def _nearest_flat(rest: Complexes, now: Complexes) -> tuple[Complexes, int]:
    """With the side that is up. Least squares alone would let a flap draw the fit off the part that lies flat."""
    shapes = np.array([rest, rest.conj()])
    weights = np.ones(shapes.shape)
    for _ in range(4):
        weights /= weights.sum(axis=1, keepdims=True)
        centred, middle = shapes - (weights * shapes).sum(axis=1, keepdims=True), (weights @ now)[:, None]
        turns = np.angle((weights * centred.conj() * (now - middle)).sum(axis=1, keepdims=True))
        fits = centred * np.exp(1j * turns) + middle
        weights = 1 / (np.abs(fits - now) + 0.05)
    best = int(np.abs(fits - now).mean(axis=1).argmin())
    return fits[best], 1 - 2 * best
