"""Times `Arm.stop()` until the command reaches a test controller. Run: python -m tests.rigs.stop_latency"""

import time

import numpy as np

from tests.rigs.devices import connected, settled, shifted
from tests.rigs.franka import FrankaRig
from tests.rigs.rig import wait_until
from tests.rigs.ur import UrRig

STOPS = 30


def latency_s(rig, arm, wait_s):
    before = len(rig.status()["stops_s"])
    arm.move_tip(shifted(arm.state().base_from_tip, z=0.1), 10.0)
    wait_until(lambda: arm.state().moving and rig.status()["moving"])
    time.sleep(wait_s)
    asked_s = time.monotonic()
    arm.stop()
    settled(arm)
    return rig.status()["stops_s"][before] - asked_s


if __name__ == "__main__":
    for make_rig in (FrankaRig, UrRig):
        with make_rig() as rig, connected(rig.settings().build()) as arm:
            waits_s = np.random.default_rng(0).uniform(0.05, 0.1, STOPS)
            times_ms = [1000 * latency_s(rig, arm, wait_s) for wait_s in waits_s]
        print(f"{make_rig.__name__}: median {np.median(times_ms):.1f} ms, worst {max(times_ms):.1f} ms")
