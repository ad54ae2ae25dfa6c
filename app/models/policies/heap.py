"""What is known of a cloth that is to be flattened, and whether it lies flat."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from app.models.change import cloth_changed
from app.models.cloth.folds import Carry
from app.models.goals.flat import flat_over
from app.models.goals.measured import SIDES_M, flat_towel
from app.models.observation import Observation
from app.models.proposal import Call, Verdict

_FLAT_COVERAGE = 0.975
_ENOUGH_COVERAGE = 0.958
"""DRAPER calls 95% flat. Once actions stop gaining, the rest is not worth the risk of spoiling it."""
_LEAST_GAIN = 0.012
_BLOTCH_PER_SIDE = 0.03
_RIPPLE = 0.014
"""In cloth sizes: the most by which a flat cloth's heights differ, once blurred. Any crease stands higher."""
_THICKEST = 0.04
_HIDDEN_PER_HEIGHT = 14.0


@dataclass(frozen=True, eq=False)
class Heap:
    observation: Observation
    registered: Observation | None
    earlier: "Heap | None" = None
    """Before the last action."""
    fruitless: tuple[Carry, ...] = ()
    """The last actions, as far back as they changed nothing."""

    def followed_by(self, made: Carry | None, observation: Observation) -> "Heap":
        """`made` is None where the same cloth is only looked at again."""
        changed = cloth_changed(self.observation, observation)
        if made is None:
            return Heap(observation, self.registered, self.earlier, () if changed else self.fruitless)
        return Heap(observation, self.registered, self, () if changed else (*self.fruitless, made))

    @cached_property
    def flat(self) -> Observation:
        """The flat cloth, laid over the heap. One that is not registered is taken for a square."""
        side_m = float(np.clip(self._guessed_size_m, *SIDES_M))
        return flat_over(self.registered or flat_towel(side_m, side_m), self.observation)

    @property
    def coverage(self) -> float | None:
        return self.observation.area_m2 / self.registered.area_m2 if self.registered else None

    @cached_property
    def _guessed_size_m(self) -> float:
        """The higher a heap, the more of it is hidden. A cloth is no smaller than it has ever looked."""
        seen = self.observation
        low_m, _, _ = height_levels_m(seen)
        rise = (seen.height_m[seen.mask].mean() - min(low_m, 0.015 * seen.size_m)) / seen.size_m
        guess_m = seen.size_m * np.sqrt(min(1 + _HIDDEN_PER_HEIGHT * max(rise, 0.0), 3.5))
        return max(float(guess_m), self._largest_m)

    @cached_property
    def _largest_m(self) -> float:
        return max(self.observation.size_m, self.earlier._largest_m if self.earlier else 0.0)

    def judge(self) -> Verdict:
        coverage, before = self.coverage, self.earlier.coverage if self.earlier else None
        reached, reason = False, f"The cloth runs over the picture's {self.observation.cut_off} edge."
        if not self.observation.cut_off:
            if coverage is None:
                reached = lies_evenly(self.observation) and self.observation.size_m > 0.98 * self._largest_m
                reason = f"The cloth is not registered, and its heights are {'even' if reached else 'uneven'}."
            else:
                stalled = before is not None and before > _ENOUGH_COVERAGE - _LEAST_GAIN
                reached = coverage >= (_ENOUGH_COVERAGE if stalled else _FLAT_COVERAGE)
                reason = f"The cloth covers {coverage:.0%} of its flat area."
        if reached:
            return Verdict(Call.REACHED, reason, coverage=coverage)
        if self.fruitless:
            return Verdict(Call.MISSED_GRASP, f"The last action changed nothing. {reason}", coverage=coverage)
        return Verdict(Call.REFINE if self.earlier else Call.FOLD, reason, coverage=coverage)


def lies_evenly(observation: Observation) -> bool:
    low_m, _, top_m = height_levels_m(observation)
    return top_m - low_m < _RIPPLE * observation.size_m and low_m < _THICKEST * observation.size_m


def height_levels_m(observation: Observation) -> tuple[float, float, float]:
    """Of the cloth, with a sensor's blotches blurred away: a low level, a high one, and nearly the highest."""
    blur_cells = _BLOTCH_PER_SIDE * observation.grid.cells
    height_m, weight = (
        cv2.GaussianBlur(picture.astype(np.float32), (0, 0), blur_cells)[observation.mask]
        for picture in (observation.height_m, observation.mask)
    )
    low_m, high_m, top_m = np.percentile(height_m / weight, [25, 92, 99]).tolist()
    return low_m, high_m, top_m
