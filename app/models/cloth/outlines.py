"""Outlines of cloths drawn at random, each of about unit area."""

import numpy as np

from app.models.arrays import Points2


def tshirt(rng: np.random.Generator) -> Points2:
    """Neck towards +y."""
    half_width, length = rng.uniform(0.33, 0.47), rng.uniform(0.95, 1.15)
    neck, sleeve_width = half_width * rng.uniform(0.3, 0.45), rng.uniform(0.24, 0.36)
    droop = rng.uniform(0.05, 0.85)
    along, across = np.array([np.cos(droop), -np.sin(droop)]), np.array([-np.sin(droop), -np.cos(droop)])
    shoulder = np.array([half_width, length - rng.uniform(0.02, 0.1)])
    armpit = shoulder - (0, sleeve_width / max(np.cos(droop), 0.85))
    cuff = shoulder + along * (rng.uniform(0.15, 0.3) + sleeve_width * np.sin(droop) * 0.7)
    waist = (half_width * rng.uniform(0.95, 1.1), 0)
    right = [waist, armpit, cuff + across * sleeve_width * 0.85, cuff, shoulder, (neck, length)]
    return _mirrored(np.array(right), (0, length - rng.uniform(0.02, 0.13)))


def shorts(rng: np.random.Generator) -> Points2:
    """Waist towards -y."""
    half_waist, length = rng.uniform(0.38, 0.5), rng.uniform(0.85, 1.15)
    flare, gap = rng.uniform(0.05, 0.2), rng.uniform(0.07, 0.2)
    right = [(half_waist, 0), (half_waist + flare, length - flare * 0.7), (gap, length)]
    return _mirrored(np.array(right), (0, length * rng.uniform(0.55, 0.75)))


def _mirrored(right: Points2, top: tuple[float, float]) -> Points2:
    outline = np.vstack([right, top, right[::-1] * (-1, 1)])
    return outline - (0, outline[:, 1].max() / 2)
