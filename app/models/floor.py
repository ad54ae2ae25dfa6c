"""The table as one arm feels it. Depth is too noisy to give the height of a grasp."""

from functools import lru_cache

import numpy as np

from app.models.errors import BadInput
from app.models.geometry import lifted

_NARROWEST_M = 0.05
_STEEPEST_DEG = 3.0
_ROUGHEST_M = 0.002
_HIGHEST_M = 0.1


@lru_cache
def fit_floor(points_m: tuple[tuple[float, float, float], ...]) -> tuple[float, float, float]:
    """a, b and c of the plane z = ax + by + c through points that the tip has touched."""
    touched_m = np.array(points_m)
    spread_m = touched_m[:, :2] - touched_m[:, :2].mean(axis=0)
    if np.ptp(spread_m @ np.linalg.svd(spread_m)[2][-1]) < _NARROWEST_M:
        raise BadInput(f"floor_points_m lie within {1000 * _NARROWEST_M:.0f} mm of one line. Touch points around it")
    if np.abs(touched_m[:, 2]).max() > _HIGHEST_M:
        raise BadInput("floor_points_m lie far from z = 0. Give them in the table frame, in metres")
    terms = lifted(touched_m[:, :2], 1.0)
    a, b, c = np.linalg.lstsq(terms, touched_m[:, 2])[0].tolist()
    if (miss_m := np.abs(terms @ (a, b, c) - touched_m[:, 2]).max()) > _ROUGHEST_M:
        raise BadInput(f"one of floor_points_m lies {1000 * miss_m:.1f} mm off their plane. Touch them again")
    if (tilt_deg := np.degrees(np.arctan(np.hypot(a, b)))) > _STEEPEST_DEG:
        raise BadInput(f"floor_points_m tilt by {tilt_deg:.1f}°, more than {_STEEPEST_DEG:g}°. Check table_from_base")
    return a, b, c
