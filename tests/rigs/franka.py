"""A franky-sim server with a hand, for the real franky client."""

from app.hardware.arms.franka import FrankaSettings
from tests.rigs.rig import Rig

READY_RAD = (0.0, -0.3, 0.0, -2.2, 0.0, 1.9, 0.785)


class FrankaRig(Rig):
    """It costs a third of a core, so keep it briefly."""

    def __init__(self, joints_rad=READY_RAD, version=10):
        super().__init__("tests.rigs.franka_server", joints_rad=list(joints_rad), version=version)

    def settings(self, **changes):
        keys = {"driver": "franka", "model": "fr3", "address": self.address, "real_time": False}
        return FrankaSettings(**keys | changes)
