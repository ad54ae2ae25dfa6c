"""A cloth's outline: as evenly spaced points with normals, fitted to another outline, and its corners."""

from dataclasses import dataclass

import numpy as np

from app.models.arrays import Affine, Floats, Points2
from app.models.geometry import lifted, similarity, transform
from app.models.layers import KeypointLayer
from app.models.observation import Observation

_SMOOTHING_CELLS = 5
_NORMAL_SPAN_CELLS = 5
_MIN_COS_NORMALS = 0.85


@dataclass(frozen=True, eq=False)
class Contour:
    """Anticlockwise, with unit normals that point off the cloth."""

    points_m: Points2
    normals: Floats

    @classmethod
    def of(cls, observation: Observation, count: int) -> Contour:
        path = observation.outline_m[:, 0] + 1j * observation.outline_m[:, 1]
        if (path.conj() * np.roll(path, -1)).imag.sum() < 0:
            path = path[::-1]
        path = np.mean([np.roll(path, step - _SMOOTHING_CELLS // 2) for step in range(_SMOOTHING_CELLS)], axis=0)
        normals = np.exp(1j * np.angle(np.roll(path, -_NORMAL_SPAN_CELLS) - np.roll(path, _NORMAL_SPAN_CELLS))) / 1j
        # The outline runs through the outermost cells, half a cell inside the edge.
        path = path + normals * observation.grid.cell_m / 2
        along_m = np.cumsum(np.abs(path - np.roll(path, 1)))
        chosen = np.searchsorted(along_m, np.linspace(0, along_m[-1], count, endpoint=False))
        points, normals = path[chosen], normals[chosen]
        return cls(np.column_stack([points.real, points.imag]), np.column_stack([normals.real, normals.imag]))

    def moved(self, new_from_old: Affine) -> Contour:
        turned = self.normals @ new_from_old[:2, :2].T / np.hypot(*new_from_old[:2, 0])
        return Contour(transform(new_from_old, self.points_m), turned)

    def match(self, other: Contour, reach_m: float) -> tuple[Floats, Floats, Floats]:
        """For each point: its gap to `other`, that rim's normal there, and 0 to 1 for how well they coincide."""
        nearest = (self.points_m @ other.points_m.T - (other.points_m**2).sum(axis=1) / 2).argmax(axis=1)
        offsets_m, normals = self.points_m - other.points_m[nearest], other.normals[nearest]
        gaps_m = (offsets_m * normals).sum(axis=1)
        spacing_m = np.linalg.norm(other.points_m[2] - other.points_m[0])
        facing = (self.normals * normals).sum(axis=1) > _MIN_COS_NORMALS
        beside = (offsets_m**2).sum(axis=1) - gaps_m**2 < spacing_m**2
        return gaps_m, normals, np.maximum(1 - (gaps_m / reach_m) ** 2, 0) ** 2 * facing * beside

    def fitted(self, other: Contour, other_from_self: Affine, reaches_m: Floats) -> Affine:
        """Improve a placement by iterated closest points, one round per reach. What is further off is ignored."""
        for reach_m in reaches_m:
            placed = self.moved(other_from_self)
            gaps_m, normals, weights = placed.match(other, reach_m)
            centre_m = placed.points_m.mean(axis=0)
            levers_m = placed.points_m - centre_m
            radius_m = np.abs(levers_m).max()
            slopes = np.column_stack(
                [(levers_m[:, 0] * normals[:, 1] - levers_m[:, 1] * normals[:, 0]) / radius_m, normals]
            )
            weighted = slopes.T * weights
            # Damped, so that a direction which the outlines leave open stays as it is.
            turn, *shift_m = np.linalg.solve(weighted @ slopes + 0.01 * len(weights) * np.eye(3), -weighted @ gaps_m)
            other_from_self = (
                similarity(turn / radius_m, centre_m + shift_m) @ similarity(shift=-centre_m) @ other_from_self
            )
        return other_from_self


_POINTS = 400
_ARM = 14
"""How many rim points either side show a corner's turn: long enough to see past a rounded tip."""
_MIN_TURN_RAD = np.radians(38)


def find_corners(observation: Observation) -> KeypointLayer:
    """The points on the cloth where its outline turns sharply outwards, anticlockwise from the table's x axis."""
    path = Contour.of(observation, _POINTS).points_m @ [1, 1j]
    turn_rad = np.angle((np.roll(path, -_ARM) - path) * (path - np.roll(path, _ARM)).conj())
    corners: list[int] = []
    for index in np.argsort(-turn_rad)[: np.count_nonzero(turn_rad > _MIN_TURN_RAD)].tolist():
        if all(1.5 * _ARM < (index - other) % _POINTS < _POINTS - 1.5 * _ARM for other in corners):
            corners.append(index)
    corners.sort(key=lambda index: np.angle(path[index] - path.mean()) % (2 * np.pi))
    # The rim itself is half on the table, so the tip is the nearest cell of the cloth.
    outline_m = observation.outline_m
    tips_m = outline_m[np.abs(outline_m @ [1, 1j] - path[corners, None]).argmin(axis=1)]
    labels = tuple(f"corner{number}" for number in range(len(corners)))
    return KeypointLayer("Corners", labels, lifted(tips_m, observation.grid.sample(observation.height_m, tips_m)))
