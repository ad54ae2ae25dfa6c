"""Trousers. They have the keypoints of shorts."""

from dataclasses import replace

import numpy as np

from app.models.arrays import Floats, Points2
from app.models.garments.shorts import SHORTS


def _cut(rng: np.random.Generator) -> tuple[Points2, Floats]:
    """The waist is 1 wide."""
    length, rise = rng.uniform(2.1, 3.1), rng.uniform(0.65, 1.05)
    hem, spread = rng.uniform(0.27, 0.58), 0.08 + 0.55 * rng.beta(1, 2)

    def leg() -> Points2:
        inner = np.array([spread * rng.uniform(0.7, 1.3), -length + rng.normal(0, 0.03)])
        slant = inner[0] / (length - rise) + rng.normal(0, 0.07)
        return np.array([(0.5, rng.normal(0, 0.015)), inner + hem * np.array([np.cos(slant), np.sin(slant)]), inner])

    right, left = leg(), leg() * (-1, 1)
    bulges = rng.normal(0, 0.006, 7) + rng.uniform(0, 0.04) * np.isin(np.arange(7), (1, 6))
    bulges[0] = rng.uniform(-0.06, 0.05)
    return np.vstack([left[0], right, (0, -rise), left[:0:-1]]), bulges


TROUSERS = replace(
    SHORTS,
    name="trousers",
    title="trousers",
    with_article="trousers",
    usual_fold="trousers",
    cut=_cut,
    print_share=0.05,
    photo_misfit=95.0,
)
