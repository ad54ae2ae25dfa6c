"""What the critic is shown: how a heap truly lies, and the drags worth weighing on it. Positions are complex numbers,
and lengths are in cloth sizes.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from app.models.arrays import Floats, Indices, Mask, Points2, Points3
from app.models.cloth.cloth import Cloth
from app.models.cloth.overhead import draw_overhead, grid_for_coverage
from app.models.cloth.pbd_kernels import vertex_normals
from app.models.motion.primitives import PickPlace

type Complexes = NDArray[np.complexfloating]

_OTHER_LAYER = 0.12
"""Points that meet, and are further apart than this in the fabric, belong to different layers."""
_BENDS = np.cos(np.radians([25, 55, 78]))
_DIAGONALS = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j])


class HeapFeatures:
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
    def of(cls, cloth: Cloth) -> HeapFeatures:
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


FEATURES = 116
ARCS = (0.22, 0.0), (0.5, 0.0), (0.2, 0.32)
"""The top of each, in drag lengths plus cloth sizes: a slide draws cloth out, and a hoist lets flaps fall open."""
_FINGER_REACH = 0.055
_LONGEST = 1.15
_SAMPLED_VERTICES = 64
_PATCHES = [0, 1, 2, 3, 0, 0, 1, 2, 0], [0, 1, 2, 3, 1, 2, 3, 3, 3]
"""Each lies half way between two corners: at a corner, in the middle of an edge, or at the centre."""
_PATCH_RADIUS = 0.2


class Drags(NamedTuple):
    """One-arm actions, in cloth sizes."""

    picks: Complexes
    places: Complexes

    def carry(self, index: int, arc: int, size_m: float) -> PickPlace:
        pick_m, place_m = (as_points(ends[index]) * size_m for ends in self)
        return drag(pick_m, place_m, arc, size_m)


def drag(pick_m: Points2, place_m: Points2, arc: int = 0, size_m: float = 0.0) -> PickPlace:
    """Along one of `ARCS`. The first needs no size."""
    lengths, sizes = ARCS[arc]
    return PickPlace(pick_m[None], place_m[None], lengths * float(np.linalg.norm(place_m - pick_m)) + sizes * size_m)


def shortest_drag(coverage: float) -> float:
    """Longer for a tighter heap: a nudge is safe, and whoever weighs drags would dither."""
    return 0.04 + 0.22 * (1 - coverage)


def draw_drags(survey: HeapFeatures, count: int, rng: np.random.Generator) -> Drags:
    """Of corners, hems, the heap's outline or any point; towards their places, outwards, across, or roughly so."""
    rest, ways, on_hem = survey.rest, survey.ways, survey.to_hem < 0.01
    on_outline, astray = survey.inside < 0.025, np.abs(ways) + 0.03
    shares = sum(
        share * weights / weights.sum()
        for share, weights in ((0.2, on_hem * astray), (0.15, on_outline * astray), (0.05, astray))
    )
    shares += 0.6 * np.bincount(survey.corners, minlength=len(rest)) / 4
    held = rng.choice(len(rest), count, p=shares / np.sum(shares))
    picks = survey.now[held]
    outwards = np.where(rng.random(count) < 0.5, survey.flat[held] - survey.flat.mean(), picks - survey.now.mean())
    moves = ways[held] * rng.uniform(0.2, 1.5, count) * (rng.random(count) < 0.8)
    moves += _unit(outwards) * rng.exponential(0.13, count)
    across = _unit(survey.now.mean() - picks) * rng.uniform(0.6, 1.3, count)
    moves = np.where(rng.random(count) < 0.08, across, moves)
    moves *= np.exp(1j * rng.normal(0, rng.choice([0.1, 0.35, 1.2], count, p=[0.5, 0.38, 0.12])))
    return Drags(picks, picks + _unit(moves) * np.clip(np.abs(moves), shortest_drag(survey.coverage), _LONGEST))


def describe(survey: HeapFeatures, drags: Drags) -> Floats:
    """(drags, FEATURES), the same for any turn or mirror image of the heap, and any numbering of its corners."""
    rest, now, ways = survey.rest, survey.now, survey.ways
    moves = drags.places - drags.picks
    along = _unit(moves).conj()[:, None]
    held, other = _held(survey, drags.picks)
    corners, corner_others = survey.corners, _held(survey, now[survey.corners])[1]
    stacked = np.abs(rest[corner_others] - rest[corners]) > 2.5 * _FINGER_REACH

    # The corner nearest to the held point, the neighbour on its left, that on its right, and the far one.
    nearest: Indices = np.abs(rest[held, None] - rest[corners]).argmin(axis=1)
    order = (nearest[:, None] + np.array([0, 1, 3, 2])) % 4
    seen = (now[corners][order] - drags.picks[:, None]) * along
    swapped = seen[:, 1].real < seen[:, 2].real
    order[swapped], seen[swapped] = order[swapped][:, [0, 2, 1, 3]], seen[swapped][:, [0, 2, 1, 3]]
    left = np.sign(seen[:, 1].imag - seen[:, 2].imag)[:, None]

    flaps = np.array([survey.flipped & survey.buried, survey.flipped & ~survey.buried, ~survey.flipped & survey.buried])
    vectors = [
        seen,
        2 * ways[corners][order] * along,
        2 * ways[np.column_stack([held, other])] * along,
        (now.mean() - drags.picks[:, None]) * along,
        20 * (flaps @ ways) / len(now) * along,
        (flaps @ now / (flaps.sum(axis=1) + 1) - drags.picks[:, None]) * flaps.any(axis=1) * along,
    ]
    whole = [
        3 * (survey.coverage - 0.7),
        np.log(1.01 - min(survey.coverage, 1.0)) / 2,
        6 * np.abs(ways).mean(),
        2 * np.abs(ways).max(),
        *np.sqrt(4 * flaps.mean(axis=1)),
        40 * survey.heights.min(),
        *np.sqrt(8 * survey.bent),
        40 / np.sqrt(len(now)) - 2,
        8 * survey.heights.max(),
        2 * abs(np.log(rest.real.max() / rest.imag.max())),
    ]
    scalars = [
        3 * np.abs(moves),
        np.sqrt(4 * np.abs(rest[held] - rest[corners][order[:, 0]])),
        np.sqrt(4 * survey.to_hem[held]),
        3 * np.abs(rest[other] - rest[held]),
        10 * survey.inside[held],
        survey.buried[held],
        survey.flipped[held],
        3 * np.abs(drags.places - survey.flat[held]),
        stacked[order],
        survey.buried[corners][order],
        survey.flipped[corners][order],
        10 * survey.inside[corners][order],
        *_drawn_out(survey, drags.places, held, other),
        _patches(survey, flaps)[order[:, _PATCHES[0]], order[:, _PATCHES[1]]].reshape(len(moves), -1),
    ]
    turned = np.hstack(vectors)
    return np.column_stack(
        [turned.real, turned.imag * left, np.tile(np.array(whole), (len(moves), 1)), *scalars]
    ).astype(np.float32)


def _held(survey: HeapFeatures, picks: Complexes) -> tuple[Indices, Indices]:
    """Of the vertices between the fingers, that nearest to a corner and that furthest from it in the fabric."""
    gaps = np.abs(survey.now - picks[:, None])
    caught = gaps <= np.maximum(_FINGER_REACH, gaps.min(axis=1, keepdims=True))
    held = np.where(caught, np.abs(survey.rest) - 2 * gaps, -1).argmax(axis=1)
    return held, np.where(caught, np.abs(survey.rest - survey.rest[held, None]), -1).argmax(axis=1)


def _patches(survey: HeapFeatures, flaps: Mask) -> Floats:
    """(corner, corner, figures): how the fabric lies around the point between the two."""
    corners = survey.rest[survey.corners]
    weights = np.exp(-np.square(np.abs(survey.rest - (corners + corners[:, None])[..., None] / 2) / _PATCH_RADIUS))
    weights /= weights.sum(axis=2, keepdims=True)
    return np.dstack([np.sqrt(weights @ flaps.T), 30 * weights @ survey.heights])


def _drawn_out(survey: HeapFeatures, places: Complexes, held: Indices, other: Indices) -> list[Floats]:
    """A guess at the result, in which each vertex follows the fingers on a string, and no further than it must."""
    some = np.linspace(0, len(survey.now) - 1, _SAMPLED_VERTICES).astype(int)
    rest, now = survey.rest[some], survey.now[some]
    strings = np.minimum(np.abs(rest - survey.rest[held, None]), np.abs(rest - survey.rest[other, None]))
    reaches = now - places[:, None]
    pulls = np.maximum(np.abs(reaches) - strings, 0)
    after = now - _unit(reaches) * pulls
    after, rest = after - after.mean(axis=1, keepdims=True), rest - rest.mean()
    spread_gain = np.abs(after).mean(axis=1) - np.abs(now - now.mean()).mean()
    flat = survey.flat[some] - survey.flat[some].mean()
    misfits = np.abs(after - flat * _unit(after @ flat.conj())[:, None]).mean(axis=1)
    return [
        8 * pulls.mean(axis=1),
        (pulls > 0.01).mean(axis=1),
        5 * pulls.min(axis=1),
        30 * spread_gain,
        8 * misfits,
        20 * (misfits - np.abs(now - now.mean() - flat).mean()),
        10 * (pulls * survey.buried[some]).mean(axis=1),
        20 * (pulls * survey.flipped[some]).mean(axis=1),
    ]


def _unit(values: Complexes) -> Complexes:
    return values / (np.abs(values) + 1e-9)


TEMPERATURE = 0.012
"""A drag that is worth this much less than another is taught 1/e times as often."""
