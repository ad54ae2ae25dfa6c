"""What is known of a cloth and its sub-goal at one moment."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from app.models.arrays import Floats, Indices
from app.models.cloth.folds import Carry, hull_corners, mirror_fold
from app.models.cloth.particles import ParticleCloth
from app.models.observation import Observation
from app.models.policies.likeness import Likeness
from app.models.policies.reading import Reading
from app.models.policies.search import NOTHING, best_of, refined
from app.models.policies.twin import Twin

_AIMING_TRIALS = 10
_MARGIN = 0.025
"""The twin's creases have quirks of their own, so it overrules the network only for this gain in likeness."""
_UNMOVED = 0.025
_CORNER_REACH = 0.06
"""In cloth sizes."""


@dataclass(frozen=True, eq=False)
class Aim:
    """The sub-goal as the end of an action on the twin, so that hidden layers have their places too."""

    start: ParticleCloth
    carry: Carry
    end: ParticleCloth
    sure: bool
    """Whether the end matches the sub-goal's picture. If not, it is only the nearest that one action came."""

    @property
    def held(self) -> Indices:
        return np.linalg.norm(self.start.positions_m[:, :2] - self.carry.picks_m[:, None], axis=2).argmin(axis=1)

    def begins_at(self, cloth: ParticleCloth) -> bool:
        return cloth.mesh is self.start.mesh and (
            np.abs(cloth.positions_m - self.start.positions_m).max() < _UNMOVED * cloth.mesh.size_m
        )

    def is_made_by(self, carry: Carry, cloth: ParticleCloth) -> bool:
        if carry.arms != self.carry.arms or not self.begins_at(cloth):
            return False
        return bool(np.abs(carry.ends_m - self.carry.ends_m).max() < _UNMOVED * cloth.mesh.size_m)

    def holds_for(self, cloth: ParticleCloth) -> bool:
        return self.begins_at(cloth) or (self.sure and self.carry.arms > 0 and cloth.mesh is self.start.mesh)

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
    tries: int
    """Actions made for this sub-goal so far."""


def find_aim(twin: Twin, cloth: ParticleCloth, goal: Observation, reading: Reading) -> Aim:
    """Improve the network's action until the twin's result looks most like the sub-goal."""
    likeness = Likeness(goal, twin.size_m)
    first, *others = _guesses(reading.carries, cloth)
    best, rival = best_of(cloth, [NOTHING, first], likeness.error), best_of(cloth, [NOTHING, *others], likeness.error)
    if rival.error < best.error - _MARGIN:
        best = rival
    best = refined(cloth, best, likeness.error, _AIMING_TRIALS, _MARGIN)
    return Aim(cloth, best.carry, best.result, twin.matches(best.result, likeness))


def aim_by(twin: Twin, cloth: ParticleCloth, goal: Observation, carry: Carry) -> Aim:
    end = cloth.after(carry)
    return Aim(cloth, carry, end, twin.matches(end, Likeness(goal, twin.size_m)))


def _guesses(carries: Sequence[Carry], cloth: ParticleCloth) -> Iterator[Carry]:
    """Each of the network's actions with its picks on the twin's corners, and as a clean fold if that is another."""
    points_m, size_m = cloth.positions_m[:, :2].astype(float), cloth.mesh.size_m
    corners_m = points_m[hull_corners(points_m, size_m)]
    for carry in carries:
        gaps_m = np.linalg.norm(corners_m - carry.picks_m[:, None], axis=2)
        near = gaps_m.min(axis=1, keepdims=True) < _CORNER_REACH * size_m
        carry = Carry(np.where(near, corners_m[gaps_m.argmin(axis=1)], carry.picks_m), carry.places_m)
        yield carry.to(carry.places_m)
        clean = mirror_fold(corners_m, carry.picks_m.mean(axis=0), carry.places_m.mean(axis=0), size_m)
        if clean.arms == 2 or carry.arms == 2:
            yield clean
