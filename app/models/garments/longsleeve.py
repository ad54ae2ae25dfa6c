"""Long-sleeved tops. They have a T-shirt's keypoints, with the sleeve's at the corners of the cuff."""

from dataclasses import replace

import numpy as np

from app.models.arrays import Floats, Points2
from app.models.garments.tshirt import TSHIRT


def _cut(rng: np.random.Generator) -> tuple[Points2, Floats]:
    """The body is 1 long. The sleeves lie anywhere from spread out to close beside it."""
    chest = rng.uniform(0.28, 0.47)
    neck, shoulder_x = chest * rng.uniform(0.3, 0.58), chest * rng.uniform(0.86, 1.1)
    shoulder = np.array([shoulder_x, -(shoulder_x - neck) * rng.uniform(0.15, 0.55)])
    armhole, sleeve, droop = rng.uniform(0.27, 0.38), rng.uniform(0.62, 0.98), 0.25 + 1.05 * rng.beta(2, 1)
    cuff, waist = rng.uniform(0.11, 0.19), chest * rng.uniform(0.88, 1.12)

    def side() -> Points2:
        down = np.clip(droop + rng.normal(0, 0.1), 0.15, 1.3)
        top = shoulder + sleeve * np.array([np.cos(down), -np.sin(down)])
        across = cuff * np.array([np.sin(down), np.cos(down)])
        top[0] = max(top[0], max(chest, waist) + 0.07 + across[0])
        hidden = max(0, down - 0.9) * rng.uniform(0, 0.6)  # a sleeve beside the body closes the top of the gap
        armpit = (chest, shoulder[1] - armhole - hidden)
        return np.array([(neck, 0), shoulder, top, top - across, armpit, rng.normal((waist, -1), 0.015)])

    right, left = side(), side() * (-1, 1)
    bulges = rng.normal(0, 0.01, 12) + rng.uniform(-0.04, 0.01) * np.isin(np.arange(12), (6, 8))
    bulges[[3, 11]] += rng.uniform(0, 0.07) * droop
    bulges[1], bulges[7] = -rng.uniform(-0.1, 0.2), rng.uniform(-0.02, 0.06)
    return np.vstack([left[1::-1], right, left[:1:-1]]), bulges


LONGSLEEVE = replace(
    TSHIRT,
    name="longsleeve",
    title="long-sleeved top",
    with_article="a long-sleeved top",
    usual_fold="longsleeve",
    cut=_cut,
    print_share=0.35,
    photo_misfit=75.0,
)
