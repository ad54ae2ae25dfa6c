"""Towels."""

import numpy as np

from app.models.arrays import Floats, Points2
from app.models.garments.face import Face
from app.models.garments.kind import GarmentKind


def _cut(rng: np.random.Generator) -> tuple[Points2, Floats]:
    corners = np.array([(-1, 1), (1, 1), (1, -1), (-1, -1)]) * (min(1, rng.uniform(0.45, 1.2)), 1.0)
    wear = rng.choice([0, 0.5, 1])
    return corners + rng.normal(0, 0.025 * wear, (4, 2)), rng.normal(0, 0.012 * wear, 4)


def _sew(face: Face, rng: np.random.Generator) -> None:
    hem_px, stripe_px = rng.uniform(2, 7), rng.uniform(12, 35)
    if rng.random() < 0.35:
        for end in (0, 2):
            face.band(face.edge(end, stripe_px), face.edge(end, stripe_px * 1.4))
    for index in range(4 if rng.random() < 0.75 else 0):
        face.hem(index, hem_px)


TOWEL = GarmentKind(
    name="towel",
    title="towel",
    with_article="a towel",
    keypoints=("corner0", "corner1", "corner2", "corner3"),
    usual_fold="double-rectangle",
    cut=_cut,
    sew=_sew,
    heatmaps=(0, 0, 0, 0),  # nothing tells its corners apart
)
