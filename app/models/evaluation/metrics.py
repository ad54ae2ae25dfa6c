"""How far a cloth lies from where it should, and how sure a mean is."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import stats

from app.models.arrays import Indices, Points3
from app.models.cloth.mesh import Mesh
from app.models.evaluation.case import Scores
from app.models.geometry import iou, lifted
from app.models.grid import Grid
from app.models.heightmap import Heightmap

STANDARD_SIDE_MM = 300
STACKED_TOLERANCE_MM = 80
_SUCCESS_MM = {"double-rectangle": 70, "double-triangle": STACKED_TOLERANCE_MM}
_USUAL_SUCCESS_MM = 45
_RANGES = {"iou": (0.0, 1.0), "coverage": (0.0, 1.0), "improvement": (-np.inf, 1.0)}
"""By the end of a measure's name. Any other is a length, a time or a count."""


class Estimate(NamedTuple):
    """A mean, or a median, with its 95% interval."""

    mean: float
    low: float
    high: float


def estimate(values: Sequence[float], measure: str = "") -> Estimate:
    """Wilson's interval for a rate. Otherwise Student's, cut off at the values that the measure cannot take."""
    mean = float(np.mean(values))
    if all(isinstance(value, bool) for value in values):
        low, high = stats.binomtest(int(sum(values)), len(values)).proportion_ci(method="wilson")
    else:
        low, high = stats.ttest_1samp(values, 0).confidence_interval() if np.ptp(values) else (mean, mean)
        least, most = next((ends for name, ends in _RANGES.items() if measure.endswith(name)), (0.0, np.inf))
        low, high = max(low, min(least, *values)), min(high, max(most, *values))
    return Estimate(mean, float(low), float(high))


def estimate_median(values: Sequence[float]) -> Estimate:
    """The interval lies between order statistics. Under six values none reaches 95%, and it is their range."""
    ordered = np.sort(values)
    beyond = max(int(stats.binom.ppf(0.025, len(ordered), 0.5)) - 1, 0)
    return Estimate(float(np.median(ordered)), float(ordered[beyond]), float(ordered[-1 - beyond]))


def fold_scores(positions_m: Points3, truth_m: Points3, mesh: Mesh, goal_name: str) -> Scores:
    """After the best rigid fit and symmetry of the cloth, on the scale of a 30 cm side."""
    fits = [(order, _fitted(positions_m[order], truth_m)) for order in symmetries(mesh)]
    order, fitted_m = min(fits, key=lambda fit: np.linalg.norm(fit[1] - truth_m, axis=1).mean())
    gaps_mm = np.linalg.norm(fitted_m - truth_m, axis=1) * STANDARD_SIDE_MM / mesh.size_m
    grid = Grid.around(truth_m[:, :2].mean(axis=0), 2.5 * mesh.size_m, 200)
    covers = [
        Heightmap.drawn(fitted_m, np.argsort(order)[mesh.triangles], grid).cover,
        Heightmap.drawn(truth_m, mesh.triangles, grid).cover,
    ]
    return {
        "error_mm": float(gaps_mm.mean()),
        "worst_mm": float(gaps_mm.max()),
        "iou": iou(covers[0], covers[1]),
        "success": bool(gaps_mm.max() <= tolerance_mm(goal_name)),
    }


def tolerance_mm(goal_name: str) -> float:
    """How far the worst point of a successful fold may lie from its place."""
    return _SUCCESS_MM.get(goal_name, _USUAL_SUCCESS_MM)


@lru_cache(maxsize=4)
def symmetries(mesh: Mesh) -> list[Indices]:
    """The ways to renumber the vertices that leave the flat cloth as it is."""
    orders = []
    for axes in ([0, 1], [1, 0]):
        for signs in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
            gaps_m = np.abs((mesh.rest_m[:, axes] * signs) @ (1, 1j) - (mesh.rest_m @ (1, 1j))[:, None])
            if gaps_m.min(axis=1).max() < 1e-6:
                orders.append(gaps_m.argmin(axis=1))
    return orders


def _fitted(points_m: Points3, truth_m: Points3) -> Points3:
    """Turned and shifted on the table to lie nearest the truth, by least squares."""
    own, true = points_m[:, :2] @ (1, 1j), truth_m[:, :2] @ (1, 1j)
    own = own - own.mean()
    moved = own * np.exp(1j * np.angle(np.vdot(own, true))) + true.mean()
    return lifted(np.column_stack([moved.real, moved.imag]), points_m[:, 2])
