"""Heaps: a cloth dropped and dragged about until little of it shows."""

import numpy as np

from app.models.cloth.body import Cloth
from app.models.cloth.overhead import coverage
from app.models.geometry import lifted

MOST_COVERAGE = 0.5
_LEAST_COVERAGE = 0.25
_DROPS = 0.5
"""The share of heaps that begin with a drop."""
_LIFTING_M_S = 0.5


def crumple(cloth: Cloth, rng: np.random.Generator, most_coverage: float = MOST_COVERAGE) -> None:
    """In place, around the same middle. A ball tighter than people leave cloth in is made again."""
    start_m, size_m = cloth.positions_m.copy(), cloth.mesh.size_m
    if rng.random() < _DROPS:
        _drop(cloth, rng)
    while (shown := coverage(cloth)) >= most_coverage:
        points_m = cloth.positions_m[:, :2]
        pick_m = rng.choice(points_m[cloth.mesh.border] if rng.random() < 0.6 else points_m)
        way = points_m.mean(axis=0) - pick_m + rng.normal(0, 0.15 * size_m, 2)
        length_m = rng.uniform(0.3, 0.9) * size_m
        cloth.fold([pick_m], [pick_m + way / np.linalg.norm(way) * length_m], rng.uniform(0.15, 0.45) * length_m)
    if shown < _LEAST_COVERAGE < most_coverage:
        cloth.lay(start_m)
        crumple(cloth, rng, most_coverage)
    else:
        cloth.lay(cloth.positions_m + lifted((start_m - cloth.positions_m).mean(axis=0)[:2]))


def turn_hem(cloth: Cloth, rng: np.random.Generator) -> None:
    """Of a flat towel: a strip along an edge, or a corner, is laid sharply over or under the rest."""
    turn_rad = rng.integers(4) * np.pi / 2 + rng.choice([0, np.pi / 4, rng.normal(0, 0.15)], p=[0.6, 0.2, 0.2])
    outwards, layer_m = np.array([np.cos(turn_rad), np.sin(turn_rad)]), cloth.fabric.thickness_m
    points_m = cloth.positions_m[:, :2]
    along_m = points_m @ outwards
    wanted_m = along_m.max() - (0.05 + 0.6 * rng.beta(1, 3)) * np.ptp(along_m) / 1.3
    beyond_m = along_m - along_m[np.abs(along_m - wanted_m).argmin()]
    flap = beyond_m > 0.01 * cloth.mesh.spacing_m
    covering = ~flap & (beyond_m > -beyond_m.max() - cloth.mesh.spacing_m)
    upper = flap if rng.random() < 0.5 else covering
    cloth.lay(lifted(points_m - 2 * np.outer(beyond_m * flap, outwards), layer_m * (0.5 + upper)))
    cloth.disturb()
    cloth.settle()


def _drop(cloth: Cloth, rng: np.random.Generator) -> None:
    tip_m, size_m = lifted(rng.choice(cloth.positions_m)[:2]), cloth.mesh.size_m
    way_m = lifted(rng.normal(0, 0.15, 2), rng.uniform(0.35, 0.8)) * size_m
    cloth.grasp(0, tip_m)
    cloth.advance({0: tip_m + way_m}, float(np.linalg.norm(way_m)) / _LIFTING_M_S)
    cloth.release(0)
    cloth.settle()
