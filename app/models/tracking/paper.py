"""Where the twin's vertices belong: the paper fold of the creases so far."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from app.models.arrays import Floats, Indices, Mask, Points2
from app.models.cloth.cloth import Cloth
from app.models.cloth.folds import hull_corners, mirror_fold
from app.models.cloth.mesh import Mesh
from app.models.goals.paper_fold import Crease
from app.models.goals.recipe import rest_points_m

_SNAP = 0.045
"""In cloth sizes. A corner that a picture shows this near a landmark is meant to lie on it."""
_STACKED_SNAP = 0.075
_ANOTHER_FOLD = 0.3
_SHARES = np.array([(u, v) for u in (0, 0.5, 1) for v in (0, 0.5, 1)])
# In the mesh's spacings.
_STACKED_WITHIN = 0.75
_NEIGHBOURHOOD = 1.5


@dataclass(frozen=True, eq=False)
class Paper:
    mesh: Mesh
    points_m: Points2
    """Of each vertex, on the table."""

    @classmethod
    def of(cls, cloth: Cloth) -> Paper:
        """That lies just as the cloth does."""
        return cls(cloth.mesh, cloth.positions_m[:, :2].astype(float))

    def folded(self, crease: Crease) -> Paper:
        return replace(self, points_m=crease.fold(self.points_m))

    def laid_on(self, cloth: Cloth, by: Mask | slice = slice(None)) -> Paper:
        """Turned and shifted until these vertices lie nearest the cloth's."""
        own, true = self.points_m @ (1, 1j), cloth.positions_m[:, :2] @ (1, 1j)
        own = own - own[by].mean()
        moved = own * np.exp(1j * np.angle(np.vdot(own[by], true[by]))) + true[by].mean()
        return replace(self, points_m=np.column_stack([moved.real, moved.imag]))

    def gap_m(self, cloth: Cloth) -> float:
        """The widest distance, on the cloth, between two points that the paper lays on each other."""
        astray_m = cloth.positions_m[:, :2] - self.laid_on(cloth).points_m
        one, other = np.nonzero(self._spacings < _STACKED_WITHIN)
        return float(np.linalg.norm(astray_m[one] - astray_m[other], axis=1).max())

    def distances_m(self, cloth: Cloth) -> Floats:
        """Of each vertex from its place, wherever the cloth lies."""
        return np.linalg.norm(cloth.positions_m[:, :2] - self.laid_on(cloth).points_m, axis=1)

    def covers(self, cloth: Cloth) -> bool:
        """Whether the cloth has the paper's folds, and no other."""
        return bool(self.distances_m(cloth).max() < _ANOTHER_FOLD * self.mesh.size_m)

    def wanted_m(self, cloth: Cloth, staying: Mask) -> Points2:
        """Where each vertex belongs: on the part of the cloth that stays, wherever that has come to lie."""
        points_m = self.laid_on(cloth, staying).points_m
        weights = 1 / (1 + (self._spacings[:, staying] / _NEIGHBOURHOOD) ** 2) ** 3
        astray_m = (cloth.positions_m[:, :2] - points_m)[staying]
        return points_m + weights @ astray_m / weights.sum(axis=1, keepdims=True)

    @cached_property
    def layers(self) -> Floats:
        """About how many lie at each vertex; fewer near an edge."""
        return (self._spacings < 2 * _NEIGHBOURHOOD).sum(axis=1) / (np.pi * (2 * _NEIGHBOURHOOD) ** 2)

    @property
    def has_three_layers(self) -> bool:
        return bool(self.layers.max() > 2.6)

    def is_stack(self, flap: Mask) -> bool:
        """Whether most of it is two layers or more."""
        return bool(np.median(self.layers[flap]) > 1.1)

    def spread_m(self, vertex: int) -> float:
        """How far apart in the fabric the layers at a vertex are: not at all on a crease."""
        stacked_m = self.mesh.rest_m[self._spacings[vertex] < _NEIGHBOURHOOD]
        return float(np.linalg.norm(np.ptp(stacked_m, axis=0)))

    def held(self, crease: Crease) -> Indices:
        """The vertices by which the flap is carried: its outer corners, or its tip."""
        corners = hull_corners(self.points_m, self.mesh.size_m)
        if not len(corners) or crease.depths_m(self.points_m[corners]).max() <= 0:
            return corners[:0]
        ends_m = crease.point_m - crease.towards, crease.point_m + crease.towards
        picks_m = mirror_fold(self.points_m[corners], *ends_m, self.mesh.size_m).picks_m
        return np.linalg.norm(self.points_m - picks_m[:, None], axis=2).argmin(axis=1)

    def snapped(self, crease: Crease) -> Crease:
        """The crease that lays the flap's corners on corners or middles, if this one nearly does."""
        corners_m = self.points_m[hull_corners(self.points_m, self.mesh.size_m)]
        own_m = self.mesh.carry(rest_points_m(_SHARES, self.mesh), self.points_m)
        marks_m = np.vstack([corners_m, (corners_m + np.roll(corners_m, 1, axis=0)) / 2, own_m])
        marks_m, picks_m = marks_m[crease.depths_m(marks_m) < 0], self.points_m[self.held(crease)]
        gaps_m = np.linalg.norm(crease.mirror(picks_m)[:, None] - marks_m, axis=2)
        reach = _STACKED_SNAP if self.is_stack(crease.depths_m(self.points_m) > 0) else _SNAP
        if not gaps_m.size or gaps_m.min(axis=1).max() > reach * self.mesh.size_m:
            return crease
        return Crease.between(picks_m.mean(axis=0), marks_m[gaps_m.argmin(axis=1)].mean(axis=0))

    @cached_property
    def _spacings(self) -> Floats:
        """Between every two vertices."""
        points = (self.points_m @ (1, 1j) / self.mesh.spacing_m).astype(np.complex64)
        return np.abs(points - points[:, None])
