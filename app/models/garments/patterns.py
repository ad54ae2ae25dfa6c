"""Sewing patterns drawn at random: a garment's keypoints, joined by curved edges with rounded corners."""

from dataclasses import dataclass, replace

import numpy as np

from app.models.arrays import Floats, Points2
from app.models.geometry import signed_area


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

    def sized(self, size_m: float) -> Pattern:
        return replace(self, corners_m=self.corners_m * size_m / self.size_m)

    def edge_m(self, index: int, shares: Floats) -> Points2:
        start, end = self.corners_m[index], self.corners_m[(index + 1) % len(self.corners_m)]
        outwards = (end - start)[::-1] * (-1, 1)
        return _bezier(start, (start + end) / 2 + 2 * self.bulges[index] * outwards, end, shares)

    def outline_m(self, size_per_step: float) -> Points2:
        """With sharp corners, and with points that lie the pattern's size divided by `size_per_step` apart."""
        pieces = np.maximum(1, np.rint(self._lengths_m * size_per_step / self.size_m))
        return np.vstack([self.edge_m(k, np.arange(count) / count) for k, count in enumerate(pieces)])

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


def _bezier(start: Points2, control: Points2, end: Points2, shares: Floats) -> Points2:
    t = shares[:, None]
    return (1 - t) ** 2 * start + 2 * t * (1 - t) * control + t**2 * end
