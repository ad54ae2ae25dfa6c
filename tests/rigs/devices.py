"""Steps that tests of real drivers repeat."""

import asyncio
from contextlib import contextmanager

import numpy as np

from app.hardware.kinematics.chain import straight_line
from app.hardware.kinematics.timing import blended, fastest
from app.models.motion.plan import MAX_SPEED_M_S
from tests.rigs.rig import wait_until


@contextmanager
def connected(device):
    asyncio.run(device.connect())
    try:
        yield device
    finally:
        asyncio.run(device.disconnect())


def settled(device):
    """Its state once it has come to rest."""
    return wait_until(lambda: not (state := device.state()).moving and state)


def shifted(pose, x=0.0, y=0.0, z=0.0):
    result = pose.copy()
    result[:3, 3] += x, y, z
    return result


def trajectory_through(arm, poses):
    """From where a real arm stands, along lines with rounded corners, at the greatest speed."""
    model, pieces = arm.settings.kinematics(), [arm.state().joints_rad[None]]
    for pose in poses:
        from_rad = pieces[-1][-1]
        pieces.append(np.vstack([from_rad, model.follow(from_rad, straight_line(model.base_from_tip(from_rad), pose))]))
    return fastest(blended([{0: piece} for piece in pieces[1:]], {0: model}), {0: model}, MAX_SPEED_M_S)[0]


def on_a_line(arm, pose, duration_s):
    arm.move_tip(pose, duration_s)


def on_a_trajectory(arm, pose, duration_s):
    arm.follow(trajectory_through(arm, [pose]).lasting(duration_s), pose)


def mends(findings):
    """The advice of those findings that are not in order, as one text."""
    return " ".join(finding.mend for finding in asyncio.run(findings) if not finding.ok)
