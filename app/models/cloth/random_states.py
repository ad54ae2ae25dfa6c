"""Random states of a cloth: heaps, and garments as an unfolding robot leaves them."""

import numpy as np

from app.models.arrays import Points3
from app.models.cloth.cloth import Cloth
from app.models.cloth.overhead import coverage
from app.models.cloth.pbd import ParticleCloth
from app.models.geometry import lifted

MOST_COVERAGE = 0.5
_LEAST_COVERAGE = 0.25
_DROPS = 0.5
"""The share of heaps that begin with a drop."""
_LIFTING_M_S = 0.5


def crumple(cloth: Cloth, rng: np.random.Generator, most_coverage: float = MOST_COVERAGE) -> None:
    """In place, around the same middle. A ball tighter than people leave cloth in is made again."""
    if coverage(cloth) < most_coverage:  # a fold would pass for a heap as it is, so it is shaken out first
        flat_m = cloth.mesh.rest_m - cloth.mesh.rest_m.mean(axis=0) + cloth.positions_m[:, :2].mean(axis=0)
        cloth.lay(lifted(flat_m, cloth.fabric.thickness_m / 2))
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
    tip_m, size_m = lifted(np.asarray(rng.choice(cloth.positions_m))[:2]), cloth.mesh.size_m
    way_m = lifted(rng.normal(0, 0.15, 2), rng.uniform(0.35, 0.8)) * size_m
    cloth.grasp(0, tip_m)
    cloth.advance({0: tip_m + way_m}, float(np.linalg.norm(way_m)) / _LIFTING_M_S)
    cloth.release(0)
    cloth.settle()


def wrinkle(cloth: ParticleCloth, rng: np.random.Generator, roughness: float = 0.5) -> None:
    """Drop a flat cloth from a wavy shape, gathered so that the waves take up its length."""
    flat_m, size_m = cloth.positions_m[:, :2].astype(float), cloth.mesh.size_m
    gathered_m, heights_m = flat_m.copy(), np.zeros(len(flat_m))
    for _ in range(3):
        turn, width_m = rng.uniform(0, np.pi), size_m * rng.uniform(0.07, 0.16)
        way, through_m = np.array([np.cos(turn), np.sin(turn)]), rng.choice(flat_m)
        across = (flat_m - through_m) @ way / width_m
        fading = np.exp(-(((flat_m - through_m) @ (way[1], -way[0]) / (0.7 * size_m)) ** 2))
        height_m = 0.75 * roughness * width_m * rng.uniform(0.4, 1) * fading
        heights_m += height_m * np.exp(-(across**2))
        gathered_m -= np.outer(0.31 * height_m**2 / width_m * np.tanh(across), way)
    _lay_and_settle(cloth, lifted(gathered_m, heights_m + cloth.fabric.thickness_m))


def _lay_and_settle(cloth: ParticleCloth, positions_m: Points3) -> None:
    cloth.lay(positions_m)
    cloth.grasp(0, positions_m[0])
    cloth.release(0)
    cloth.settle()
