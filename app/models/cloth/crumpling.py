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


def _drop(cloth: Cloth, rng: np.random.Generator) -> None:
    tip_m, size_m = lifted(rng.choice(cloth.positions_m)[:2]), cloth.mesh.size_m
    way_m = lifted(rng.normal(0, 0.15, 2), rng.uniform(0.35, 0.8)) * size_m
    cloth.grasp(0, tip_m)
    cloth.advance({0: tip_m + way_m}, float(np.linalg.norm(way_m)) / _LIFTING_M_S)
    cloth.release(0)
    cloth.settle()
