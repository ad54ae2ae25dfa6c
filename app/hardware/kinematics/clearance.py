"""Capsules, and the gaps between them and other things. A gap is negative where they overlap, and NaN stays NaN."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from app.models.arrays import Floats, Points3, Pose
from app.models.geometry import transform

_TINY = 1e-12
_BISECTIONS = 16


@dataclass(frozen=True, eq=False)
class Capsules:
    """An arm's parts at any number of instants, each a segment with a radius."""

    names: tuple[str, ...]
    starts_m: Points3
    """(..., parts, 3)"""
    ends_m: Points3
    radii_m: Floats
    """(parts,)"""

    def moved(self, b_from_a: Pose) -> "Capsules":
        return Capsules(self.names, transform(b_from_a, self.starts_m), transform(b_from_a, self.ends_m), self.radii_m)

    def without(self, *names: str) -> "Capsules":
        kept = [index for index, name in enumerate(self.names) if name not in names]
        kept_names = tuple(self.names[index] for index in kept)
        return Capsules(kept_names, self.starts_m[..., kept, :], self.ends_m[..., kept, :], self.radii_m[kept])


def table_gaps_m(capsules: Capsules) -> Floats:
    """(..., parts): heights above z = 0. An arm's "base" and "fingers" are meant to touch it."""
    return np.minimum(capsules.starts_m[..., 2], capsules.ends_m[..., 2]) - capsules.radii_m


def box_gaps_m(capsules: Capsules, low_m: ArrayLike, high_m: ArrayLike) -> Floats:
    """(..., parts): gaps to a box along the axes. Move the capsules into the frame of a box that is turned."""
    along = capsules.ends_m - capsules.starts_m

    def away_from_box(share: Floats) -> Points3:
        points_m = capsules.starts_m + share[..., None] * along
        return points_m - np.clip(points_m, low_m, high_m)

    # The distance to a box is convex along a segment, so its slope can be bisected.
    share = np.full(along.shape[:-1], 0.5)
    for halving in range(2, _BISECTIONS + 2):
        share -= np.sign(np.vecdot(away_from_box(share), along)) * 0.5**halving
    return np.linalg.norm(away_from_box(share), axis=-1) - capsules.radii_m


def capsule_gaps_m(ours: Capsules, theirs: Capsules) -> Floats:
    """(..., our parts, their parts): gaps at the same instants, in one frame."""
    our_starts_m, their_starts_m = ours.starts_m[..., :, None, :], theirs.starts_m[..., None, :, :]
    u, v = ours.ends_m[..., :, None, :] - our_starts_m, theirs.ends_m[..., None, :, :] - their_starts_m
    apart = our_starts_m - their_starts_m
    uu, uv, vv = np.vecdot(u, u), np.vecdot(u, v), np.vecdot(v, v)
    u_apart, v_apart = np.vecdot(u, apart), np.vecdot(v, apart)
    # Start where the two lines are nearest, then project onto each segment in turn.
    s = _share(uv * v_apart - vv * u_apart, uu * vv - uv**2)
    t = _share(uv * s + v_apart, vv)
    s = _share(uv * t - u_apart, uu)
    distances_m = np.linalg.norm(apart + s[..., None] * u - t[..., None] * v, axis=-1)
    return distances_m - ours.radii_m[:, None] - theirs.radii_m


def _share(numerator: Floats, denominator: Floats) -> Floats:
    return np.clip(numerator / np.maximum(denominator, _TINY), 0.0, 1.0)
