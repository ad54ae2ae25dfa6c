"""A franky-sim server with a hand, for the real franky client."""

import numpy as np

from app.hardware.arms.franka import FrankaSettings
from tests.rigs.rig import Rig

READY_RAD = (0.0, -0.3, 0.0, -2.2, 0.0, 1.9, 0.785)
_EVERY = 10
"""Commands: closer ones would show the tolerance of the inverse kinematics."""


class FrankaRig(Rig):
    """It costs a third of a core, so keep it briefly. Two that share a `clock`, a file and their place in it, keep
    the same time however they are starved, as two real controllers do."""

    def __init__(self, joints_rad=READY_RAD, version=10, clock=None):
        self._start_rad = np.array(joints_rad)
        super().__init__("tests.rigs.franka_server", joints_rad=list(joints_rad), version=version, clock=clock)

    def commanded_rates(self):
        """The joint accelerations and jerks that follow from every command so far, which franky-sim does not check."""
        kinematics, joints_rad, accelerations, jerks = self.settings().kinematics(), self._start_rad, [], []
        for move in map(np.array, self.ask("commands")):
            move = move[np.append(True, np.diff(move[:, 0]) > 0)][::_EVERY]
            path_rad = move[:, 1:]
            if path_rad.shape[1] == 16:
                path_rad = kinematics.follow(joints_rad, path_rad.reshape(-1, 4, 4).swapaxes(1, 2))
            joints_rad, rates = path_rad[-1], [path_rad]
            for _ in range(3 if len(move) > 3 else 0):
                rates.append(np.gradient(rates[-1], move[:, 0] / 1000, axis=0))
            accelerations += rates[2:3]
            jerks += rates[3:]
        return np.abs(np.vstack(accelerations)), np.abs(np.vstack(jerks))

    def settings(self, **changes):
        keys = {"driver": "franka", "model": "fr3", "address": self.address, "real_time": False}
        return FrankaSettings(**keys | changes)
