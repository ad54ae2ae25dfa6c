"""The two real cells of the tests. Each base is turned and set off from the table's axes."""

from contextlib import contextmanager

import numpy as np

from app.hardware import cell
from app.hardware.safety import monitor
from tests.rigs.bench import Bench
from tests.rigs.franka import FrankaRig
from tests.rigs.realsense import write_recording
from tests.rigs.ur import UrRig

OVERHEAD = {"position_m": [0.01, 0.02, 0.6], "rotation_deg": [180, 0, 5]}


def allow_for_a_slow_machine(patch):
    """A starved test controller reports late, and its simulation falls behind the clock.

    The gate's own tests hold these limits on time, on a simulated clock. Those on distance stay as they are.
    """
    patch(cell, "OLDEST_STATE_S", 2.0)
    patch(cell, "OLDEST_FRAME_S", 3.0)
    patch(monitor, "_PATIENCE_S", 300.0)


def _arm(rig, gripper, position_m, turn_deg, home_deg, **more):
    return rig, {
        "gripper": gripper,
        "table_from_base": {"position_m": position_m, "rotation_deg": [0, 0, turn_deg]},
        "reach_m": [0.2, 0.8],
        "floor_m": 0,
        "home": {"joints_deg": home_deg},
    } | more


@contextmanager
def two_frankas(folder):
    """The left one carries the camera. Both stand below the table, so that no finger meets franky-sim's own floor."""
    picture_deg = [-25, -8, 0, -110, 0, 102, 45]
    homes_deg = [-25, -20, 0, -152, 0, 132, 45], [20, -20, 0, -152, 0, 132, 45]
    (clock := folder / "clock").write_bytes(bytes(16))
    with (
        FrankaRig(np.radians(picture_deg), clock=(str(clock), 0)) as left,
        FrankaRig(np.radians(homes_deg[1]), clock=(str(clock), 1)) as right,
    ):
        hand = {"driver": "franka-hand", "speed_m_s": 0.1}
        arms = {
            "left": _arm(left, hand, [-0.6, 0.03, -0.03], 22, homes_deg[0], picture={"joints_deg": picture_deg}),
            "right": _arm(right, hand, [0.7, -0.05, -0.02], 155, homes_deg[1]),
        }
        camera = {"arm": "left", "tip_from_camera": {"position_m": [0.07, 0, -0.06], "rotation_deg": [0, 0, 0]}}
        yield Bench(folder / "frankas.yaml", arms, wrist_camera=camera)


@contextmanager
def two_urs(folder, recorded=False):
    """Under a fixed camera. `recorded` makes it a RealSense that plays the flat towel, and the carry a long one."""
    homes_deg = [125, -100, 137, -127, -90, 15], [205, -100, 137, -127, -90, 40]
    with UrRig(joints_rad=np.radians(homes_deg[0])) as left, UrRig(joints_rad=np.radians(homes_deg[1])) as right:
        robotiq = {"driver": "robotiq"}
        arms = {
            "left": _arm(left, robotiq, [-0.68, 0.05, 0.015], 20, homes_deg[0]),
            "right": _arm(right, robotiq, [0.68, -0.1, 0], 140, homes_deg[1]),
        }
        bench = Bench(folder / "urs.yaml", arms, table_from_camera=OVERHEAD)
        if recorded:
            for rig in bench.rigs:
                rig.ask("crawl_while_holding")
            recording = folder.parent / "flat towel.db3"
            if not recording.exists():
                write_recording(recording, [bench.world().picture(5)] * 6, rate_hz=6)
            camera = {"driver": "realsense", "recording": str(recording), "exposures": 1}
            bench = Bench(bench.path, arms, table_from_camera=OVERHEAD, camera=camera)
        yield bench
