"""Paired comparisons between policies."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats
from statsmodels.stats.multitest import multipletests

from app.models.arrays import Floats

ALPHA = 0.05
_LEAST_UNITS_FOR_INTERVAL = 5
_RESAMPLES = 19_999
_BATCH = 500


@dataclass(frozen=True)
class PairedTest:
    pairs: int
    units: int
    """The independent groups of pairs: participants, or else single starts."""
    difference: float
    interval: tuple[float, float] | None
    p: float


def paired_test(differences: Iterable[tuple[Hashable, float]], seed: int) -> PairedTest:
    """Each difference comes with its unit. Whole units change sign in the test, and are drawn in the bootstrap.

    One person's trials are alike, so treating them as independent would find differences that are not there.
    """
    by_unit = defaultdict(list)
    for unit, difference in differences:
        by_unit[unit].append(difference)
    sums, counts = (np.array([total(each) for each in by_unit.values()], float) for total in (math.fsum, len))
    options = {"vectorized": True, "n_resamples": _RESAMPLES, "batch": _BATCH, "random_state": seed}
    p, interval = 1.0, None
    if len(sums) > 1:
        p = float(stats.permutation_test([sums], np.sum, permutation_type="samples", **options).pvalue)
    if len(sums) >= _LEAST_UNITS_FOR_INTERVAL and np.ptp(sums / counts):
        low, high = stats.bootstrap(
            (sums, counts), _mean, paired=True, method="percentile", **options
        ).confidence_interval
        interval = float(low), float(high)
    return PairedTest(int(counts.sum()), len(sums), float(_mean(sums, counts)), interval, p)


def holm(p_values: Sequence[float]) -> list[float]:
    return multipletests(p_values, method="holm")[1].tolist() if p_values else []


def units_needed(tests: int) -> int:
    """The fewest with which a test can pass Holm's first step: the least p of n units is 2 in 2ⁿ."""
    return math.floor(math.log2(2 * tests / ALPHA)) + 1


def _mean(sums: Floats, counts: Floats, axis: int = -1) -> Floats:
    return sums.sum(axis) / counts.sum(axis)
