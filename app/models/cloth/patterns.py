"""Sewing patterns drawn at random: a garment's keypoints, joined by curved edges with rounded corners."""

from dataclasses import dataclass, replace

import numpy as np

from app.models.arrays import Floats, Points2
from app.models.cloth.mesh import DEFAULT_PARTICLES, Mesh, from_outline
from app.models.garments import KEYPOINTS, signed_area


@dataclass(frozen=True, eq=False)
class GarmentMesh(Mesh):
    keypoints_m: dict[str, Points2]


@dataclass(frozen=True, eq=False)
class Pattern:
    """Centred on the origin, with its neck or waistband towards +y."""

    kind: str
    corners_m: Points2
    """In the order of the kind's keypoints."""
    bulges: Floats
    """How far the edge from each corner to the next bows outwards, as a share of its length."""
    rounding: Floats
    """How much of each corner's shorter edge is rounded off."""

    @property
    def size_m(self) -> float:
        return abs(signed_area(self.corners_m)) ** 0.5

    def sized(self, size_m: float) -> "Pattern":
        return replace(self, corners_m=self.corners_m * size_m / self.size_m)

    def edge_m(self, index: int, shares: Floats) -> Points2:
        start, end = self.corners_m[index], self.corners_m[(index + 1) % len(self.corners_m)]
        outwards = (end - start)[::-1] * (-1, 1)
        return _bezier(start, (start + end) / 2 + 2 * self.bulges[index] * outwards, end, shares)

    def mesh(self, particles: int = DEFAULT_PARTICLES) -> GarmentMesh:
        """To simulate. Its corners are sharp, since the roundings are finer than its particles."""
        pieces = np.maximum(1, np.rint(self._lengths_m * (particles**0.5 - 1) / self.size_m))
        edges = [self.edge_m(k, np.arange(count) / count) for k, count in enumerate(pieces)]
        mesh = from_outline(np.vstack(edges), particles)
        return GarmentMesh(mesh.rest_m, mesh.triangles, dict(zip(KEYPOINTS[self.kind], self.corners_m, strict=True)))

    def rounded(self) -> tuple[Points2, Points2]:
        """The exact outline, and the keypoints on it."""
        lengths_m = self._lengths_m
        cuts_m = self.rounding * np.minimum(np.minimum(lengths_m, np.roll(lengths_m, 1)), 0.15 * self.size_m)
        spans = zip(cuts_m / lengths_m, 1 - np.roll(cuts_m, -1) / lengths_m, lengths_m / self.size_m, strict=True)
        edges = [self.edge_m(k, np.linspace(a, b, 2 + int(40 * long))) for k, (a, b, long) in enumerate(spans)]
        shares = np.array([0.25, 0.5, 0.75])
        turns = [_bezier(edges[k - 1][-1], corner, edges[k][0], shares) for k, corner in enumerate(self.corners_m)]
        outline = np.vstack([part for pair in zip(turns, edges, strict=True) for part in pair])
        return outline, np.array([turn[1] for turn in turns])

    @property
    def _lengths_m(self) -> Floats:
        return np.linalg.norm(np.roll(self.corners_m, -1, axis=0) - self.corners_m, axis=1)


def random_pattern(kind: str, size_m: float, rng: np.random.Generator) -> Pattern:
    """`size_m` is the side of a square of the same area."""
    corners, bulges = {"towel": _towel, "tshirt": _tshirt, "shorts": _shorts}[kind](rng)
    corners -= (corners.min(axis=0) + corners.max(axis=0)) / 2
    rounding = rng.uniform(0.05, 0.4) * rng.uniform(0.5, 1, len(corners))
    return Pattern(kind, corners, bulges, rounding).sized(size_m)


def _towel(rng: np.random.Generator) -> tuple[Points2, Floats]:
    corners = np.array([(-1, 1), (1, 1), (1, -1), (-1, -1)]) * (min(1, rng.uniform(0.45, 1.2)), 1.0)
    wear = rng.choice([0, 0.5, 1])
    return corners + rng.normal(0, 0.025 * wear, (4, 2)), rng.normal(0, 0.012 * wear, 4)


def _tshirt(rng: np.random.Generator) -> tuple[Points2, Floats]:
    """The body is 1 long. Both sleeves are cut alike, but each lies in its own way."""
    chest = rng.uniform(0.27, 0.47)
    neck, shoulder_x = chest * rng.uniform(0.33, 0.62), chest * rng.uniform(0.84, 1.06)
    shoulder = np.array([shoulder_x, -(shoulder_x - neck) * rng.uniform(0.12, 0.5)])
    armhole, sleeve, droop = rng.uniform(0.21, 0.35), rng.uniform(0.13, 0.36), rng.uniform(0.3, 1.1)
    cuff, waist = armhole * rng.uniform(0.62, 0.92), chest * rng.uniform(0.92, 1.18)

    def side() -> Points2:
        down = np.clip(droop + rng.normal(0, 0.12), 0.15, 1.2)
        top = shoulder + sleeve * np.array([np.cos(down), -np.sin(down)])
        top[0] = max(top[0], chest + 0.07)
        slant = down * rng.uniform(0.7, 1.05)
        bottom = top - cuff * np.array([np.sin(slant), np.cos(slant)])
        armpit = np.array([chest, shoulder[1] - armhole])
        if bottom[0] < chest + 0.03:  # the sleeve lies against the body, and the notch is at its cuff
            bottom[0] = chest + rng.uniform(0.015, 0.04)
            armpit[1] = bottom[1] + rng.uniform(0.01, 0.04)
        return np.array([(neck, 0), shoulder, top, bottom, armpit, rng.normal((waist, -1), 0.015)])

    right, left = side(), side() * (-1, 1)
    bulges = rng.normal(0, 0.015, 12) + rng.uniform(-0.05, 0.015) * np.isin(np.arange(12), (6, 8))
    bulges[1], bulges[7] = -rng.uniform(0, 0.22), rng.uniform(-0.02, 0.06)
    return np.vstack([left[1::-1], right, left[:1:-1]]), bulges


def _shorts(rng: np.random.Generator) -> tuple[Points2, Floats]:
    """The waist is 1 wide."""
    length = np.exp(rng.uniform(np.log(0.52), np.log(1.8)))
    flare, slope, rise = rng.uniform(0.06, 0.42) / max(1, length), rng.uniform(0.03, 0.5), rng.uniform(0.55, 0.95)
    crotch_y = -min(rise, length + 0.5 * slope - rng.uniform(0.12, 0.3))
    spread = rng.uniform(0.08, 0.75)

    def leg() -> Points2:
        angle = flare + rng.normal(0, 0.035)
        outer = np.array([0.5 + length * np.sin(angle), -length * np.cos(angle)])
        inner_y = min(outer[1] - 0.65 * slope, crotch_y - 0.06)
        gap = (crotch_y - inner_y) * spread * rng.uniform(0.7, 1.3)
        return np.array([(0.5, rng.normal(0, 0.015)), outer, (np.clip(gap, 0.025, outer[0] - 0.38), inner_y)])

    right, left = leg(), leg() * (-1, 1)
    bulges = rng.normal(0, 0.015, 7) + rng.uniform(-0.01, 0.06) * np.isin(np.arange(7), (1, 6))
    bulges[0] = rng.uniform(-0.06, 0.05)
    return np.vstack([left[0], right, (0, crotch_y), left[:0:-1]]), bulges


def _bezier(start: Points2, control: Points2, end: Points2, shares: Floats) -> Points2:
    t = shares[:, None]
    return (1 - t) ** 2 * start + 2 * t * (1 - t) * control + t**2 * end
