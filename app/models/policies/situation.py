"""What is known of a cloth and its sub-goal at one moment."""

from dataclasses import dataclass

import numpy as np

from app.models.arrays import Floats, Indices
from app.models.cloth.folds import Carry, hull_corners
from app.models.cloth.particles import ParticleCloth
from app.models.observation import Observation
from app.models.policies.likeness import Likeness
from app.models.policies.reading import Reading
from app.models.policies.search import NOTHING, best_of, refined
from app.models.policies.twin import Twin

_AIMING_TRIALS = 16
_CORNER_REACH = 0.06
"""In cloth sizes."""


@dataclass(frozen=True, eq=False)
class Aim:
    """The sub-goal as the end of an action on the twin, so that hidden layers have their places too."""

    start: ParticleCloth
    carry: Carry
    end: ParticleCloth

    @property
    def held(self) -> Indices:
        return np.linalg.norm(self.start.positions_m[:, :2] - self.carry.picks_m[:, None], axis=2).argmin(axis=1)

    def gaps_m(self, cloth: ParticleCloth) -> Floats:
        """How far each vertex is from where it belongs."""
        return np.linalg.norm((cloth.positions_m - self.end.positions_m)[:, :2], axis=1)

    def error_m(self, cloth: ParticleCloth) -> float:
        """One stray corner spoils a fold, so the worst gap counts beside the mean."""
        gaps_m = self.gaps_m(cloth)
        return float(gaps_m.mean() + 0.25 * gaps_m.max())


@dataclass(frozen=True, eq=False)
class Situation:
    observation: Observation
    goal: Observation
    size_m: float
    reading: Reading
    cloth: ParticleCloth | None
    """The twin, while it matches the picture."""
    aim: Aim | None
    """None without a twin, or where no action was found that gives the sub-goal's picture."""
    tries: int
    """Actions made for this sub-goal so far."""


def find_aim(twin: Twin, goal: Observation, reading: Reading) -> Aim | None:
    """Improve the network's action until the twin's result looks most like the sub-goal."""
    cloth, likeness = twin.cloth, Likeness(goal, twin.size_m)
    if cloth is None:
        return None
    guesses = [_at_corners(carry, cloth) for carry in reading.carries]
    best = refined(cloth, best_of(cloth, [NOTHING, *guesses], likeness.error), likeness.error, _AIMING_TRIALS)
    return Aim(cloth, best.carry, best.result) if twin.matches(best.result, likeness) else None


def _at_corners(carry: Carry, cloth: ParticleCloth) -> Carry:
    """Picks that are nearly at a corner of the twin are meant to be at it."""
    points_m, size_m = cloth.positions_m[:, :2].astype(float), cloth.mesh.size_m
    corners_m = points_m[hull_corners(points_m, size_m)]
    gaps_m = np.linalg.norm(corners_m - carry.picks_m[:, None], axis=2)
    near = gaps_m.min(axis=1, keepdims=True) < _CORNER_REACH * size_m
    return carry._replace(picks_m=np.where(near, corners_m[gaps_m.argmin(axis=1)], carry.picks_m))
