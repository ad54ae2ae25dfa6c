"""Garments as an unfolding robot leaves them: dropped, wrinkled, now and then with a corner folded over or under."""

import numpy as np

from app.models.arrays import Points3
from app.models.cloth.fabric import Fabric
from app.models.cloth.folds import random_fold, random_kind
from app.models.cloth.particles import ParticleCloth
from app.models.cloth.patterns import Pattern
from app.models.geometry import lifted

_PARTICLES = 330


def draped(pattern: Pattern, rng: np.random.Generator, heap: bool = False) -> ParticleCloth:
    """A heap is folded or dragged until its keypoints mean nothing."""
    fabric = Fabric(rng.uniform(0.002, 0.006), 2 ** rng.uniform(-1, 1), 2 ** rng.uniform(-1, 0.5))
    cloth, size_m = ParticleCloth(pattern.mesh(_PARTICLES), fabric), pattern.size_m
    if heap:
        for _ in range(rng.integers(1, 4)):
            if rng.random() < 0.5:
                cloth.fold(*random_fold(cloth.positions_m[:, :2], size_m, random_kind(rng), rng))
            else:
                pick_m, place_m = rng.choice(cloth.positions_m, (2, 1))
                cloth.fold(pick_m, place_m, lift_m=0.5 * size_m)
        return cloth
    if rng.random() < 0.15:
        return cloth
    wrinkle(cloth, rng, rng.uniform(0.2, 1.2))
    is_towel = pattern.kind == "towel"
    if rng.random() < (0.5 if is_towel else 0.22):
        corner = cloth.mesh.carry(rng.choice(pattern.corners_m, 1), cloth.positions_m)[:, :2]
        way = -corner / np.linalg.norm(corner) + rng.normal(0, 0.25, 2)
        cloth.fold(corner, corner + way * size_m * rng.uniform(0.15, 0.95 if is_towel else 0.4))
        if rng.random() < 0.25:
            _drop(cloth, cloth.positions_m * (-1, 1, -1) + (0, 0, cloth.positions_m[:, 2].max() + fabric.thickness_m))
    return cloth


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
    _drop(cloth, lifted(gathered_m, heights_m + cloth.fabric.thickness_m))


def _drop(cloth: ParticleCloth, positions_m: Points3) -> None:
    cloth.lay(positions_m)
    cloth.grasp(0, positions_m[0])
    cloth.release(0)
    cloth.settle()
