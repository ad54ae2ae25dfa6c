"""Timed joint positions: what the gate checks of a continuous motion, and what a driver is given to follow."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from app.models.arrays import Floats

MOST_KNOTS = 1000
"""As many as one command to a driver's process holds."""


@dataclass(frozen=True, eq=False)
class JointTrajectory:
    """From rest to rest, along cubics between the knots."""

    times_s: Floats
    """(knots,), rising from 0."""
    joints_rad: Floats
    """(knots, joints)"""
    speeds_rad_s: Floats

    @property
    def duration_s(self) -> float:
        return float(self.times_s[-1])

    def at(self, times_s: ArrayLike) -> tuple[Floats, Floats]:
        """The joints and their speeds, (..., joints) each. Beyond either end the arm stands there."""
        times_s = np.clip(times_s, 0.0, self.duration_s)
        knot = np.searchsorted(self.times_s[1:-1], times_s, side="right")
        since_s = (times_s - self.times_s[knot])[..., None]
        speeds, (accelerations, jerks) = self.speeds_rad_s[knot], self._cubics[:, knot]
        return (
            self.joints_rad[knot] + since_s * (speeds + since_s * (accelerations / 2 + since_s * jerks / 6)),
            speeds + since_s * (accelerations + since_s * jerks / 2),
        )

    def lasting(self, duration_s: float) -> JointTrajectory:
        """The same way at another pace."""
        factor = duration_s / self.duration_s
        return replace(self, times_s=self.times_s * factor, speeds_rad_s=self.speeds_rad_s / factor)

    def between(self, from_rad: Floats, to_rad: Floats) -> JointTrajectory:
        """With its ends moved a little, since no arm stands exactly where its model does. The change fades smoothly."""
        first_rad, last_rad = from_rad - self.joints_rad[0], to_rad - self.joints_rad[-1]
        gone, change_rad = self.times_s[:, None] / self.duration_s, last_rad - first_rad
        return replace(
            self,
            joints_rad=self.joints_rad + first_rad + change_rad * gone**2 * (3 - 2 * gone),
            speeds_rad_s=self.speeds_rad_s + change_rad * 6 * gone * (1 - gone) / self.duration_s,
        )

    def peak_rates(self) -> tuple[Floats, Floats]:
        """Each joint's greatest speed and acceleration."""
        steps_s, (accelerations, jerks) = np.diff(self.times_s), self._cubics
        speeds_rad_s = np.vstack([self.speeds_rad_s, self.at(self.times_s[:-1] + steps_s / 2)[1]])
        accelerations_rad_s2 = np.vstack([accelerations, accelerations + jerks * steps_s[:, None]])
        return np.abs(speeds_rad_s).max(axis=0), np.abs(accelerations_rad_s2).max(axis=0)

    @cached_property
    def _cubics(self) -> Floats:
        """The acceleration at the start of each step, and its jerk. SciPy's would slow each driver's start."""
        steps_s, before, after = np.diff(self.times_s)[:, None], self.speeds_rad_s[:-1], self.speeds_rad_s[1:]
        mean = np.diff(self.joints_rad, axis=0) / steps_s
        return np.array([(6 * mean - 4 * before - 2 * after) / steps_s, 6 * (before + after - 2 * mean) / steps_s**2])
