"""How a simulated gripper takes cloth, and how it fails to."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Literal, NamedTuple

import numpy as np

type GripperKind = Literal["perfect", "tweezers", "parallel"]


class Fate(NamedTuple):
    """Of one grasp."""

    missed: bool = False
    drops_after_m: float = np.inf
    """Of the gripper's way."""
    clings_for_m: float = 0.0
    """Of its way once it has opened."""


@dataclass(eq=False)
class Fingers:
    """They pinch every layer within `reach_m` of their tip: the wider that is, the larger a cluster they take."""

    reach_m: float = 0.008
    fates: Iterator[Fate] = field(default_factory=lambda: iter(()))
    """Of the grasps to come. Once they run out, every grasp holds."""


@dataclass(frozen=True)
class Habits:
    """A gripper's reach, and how often each fault befalls it."""

    reach_m: float = Fingers.reach_m
    misses: float = 0.0
    drops: float = 0.0
    clings: float = 0.0

    def fingers(self, rng: np.random.Generator) -> Fingers:
        def fate() -> Fate:
            luck = rng.random()
            if luck < self.misses:
                return Fate(missed=True)
            if luck < self.misses + self.drops:
                return Fate(drops_after_m=rng.uniform(0.02, 0.2))
            return Fate(clings_for_m=rng.uniform(0.02, 0.08)) if luck > 1 - self.clings else Fate()

        return Fingers(self.reach_m, (fate() for _ in count()))


GRIPPERS: dict[str, Habits] = {
    "perfect": Habits(),
    "tweezers": Habits(misses=0.03),
    "parallel": Habits(reach_m=0.02, misses=0.2, drops=0.04, clings=0.03),
}
"""The rates are the means of DRAPER's Table IV, for its tweezers and for the Franka Hand."""
