"""What every vendor's arm must do, through its real client."""

import asyncio
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from app.hardware.joint_trajectory import JointTrajectory
from app.hardware.kinematics.chain import straight_line
from app.models.errors import DeviceFault, UnsafeMotion
from tests.rigs.devices import connected, on_a_line, on_a_trajectory, settled, shifted, trajectory_through
from tests.rigs.franka import FrankaRig
from tests.rigs.rig import wait_until
from tests.rigs.ur import UrRig

pytestmark = pytest.mark.sdk


@pytest.fixture(params=[FrankaRig, UrRig])
def rig(request):
    with request.param() as rig:
        yield rig


@pytest.fixture
def arm(rig):
    with connected(rig.settings(payload_kg=1.0).build()) as arm:
        yield arm


def start_long_move(arm, rig, move=on_a_line):
    """Returns where it started, once it is a millimetre along its 200."""
    start = arm.state().base_from_tip
    move(arm, shifted(start, y=0.2), 20.0)
    wait_until(lambda: arm.state().moving and rig.base_from_tip()[1, 3] > start[1, 3] + 0.001)
    return start


def assert_stopped_short(rig, start):
    wait_until(lambda: not rig.status()["moving"])
    assert rig.base_from_tip()[1, 3] < start[1, 3] + 0.1


def assert_recovers_without_moving(arm, rig):
    moves = rig.status()["moves"]
    with pytest.raises(DeviceFault):
        arm.move_tip(arm.state().base_from_tip, 1.0)
    arm.clear_fault()
    wait_until(lambda: arm.state().fault is None)
    assert rig.status()["moves"] == moves
    target = shifted(arm.state().base_from_tip, z=0.01)
    arm.move_tip(target, 0.2)
    assert settled(arm).fault is None
    assert rig.base_from_tip() == pytest.approx(target, abs=2e-3)


def test_connecting_moves_nothing_and_nothing_unsendable_is_sent(arm, rig):
    state = arm.state()
    for pose, duration_s in [(shifted(state.base_from_tip, x=np.nan), 1.0), (state.base_from_tip, np.nan)]:
        with pytest.raises(UnsafeMotion):
            arm.move_tip(pose, duration_s)
    for joints_rad, duration_s in [(state.joints_rad * np.nan, 1), (state.joints_rad[:3], 1), (state.joints_rad, 0)]:
        with pytest.raises(UnsafeMotion):
            arm.move_joints(joints_rad, duration_s)
    with pytest.raises(UnsafeMotion):
        arm.follow(JointTrajectory(np.arange(2.0), np.array([state.joints_rad] * 2), np.full((2, 1), np.nan)), None)
    assert (rig.status()["moves"], state.moving, state.fault) == (0, False, None)
    assert rig.status()["payload_kg"] == pytest.approx(1.0)
    assert state.base_from_tip == pytest.approx(rig.base_from_tip(), abs=1e-3)


def test_tip_keeps_to_a_line_and_the_joints_go_where_the_kinematics_said(arm, rig):
    arm.move_joints(arm.state().joints_rad + 0.1, 0.4)
    start = settled(arm)
    target = shifted(start.base_from_tip, 0.03, 0.12, -0.06)
    target[:3, :3] = Rotation.from_rotvec([0, 0, 0.3]).as_matrix() @ target[:3, :3]
    began_s = time.monotonic()
    arm.move_tip(target, 1.4)
    seen_m = []
    while (state := arm.state()).moving:
        seen_m.append(state.base_from_tip[:3, 3] - start.base_from_tip[:3, 3])
        time.sleep(0.01)

    assert state.fault is None
    assert state.time_s - began_s > 1.35  # load can only make it later
    assert rig.base_from_tip() == pytest.approx(target, abs=2e-3)
    along = np.array([0.03, 0.12, -0.06]) / np.linalg.norm([0.03, 0.12, -0.06])
    assert np.linalg.norm(np.cross(seen_m, along), axis=1).max() < 0.003
    foreseen = rig.settings().kinematics().follow(start.joints_rad, straight_line(start.base_from_tip, target))
    assert rig.status()["joints_rad"] == pytest.approx(foreseen[-1], abs=0.01)


def test_joints_keep_to_a_line(arm):
    start_rad = arm.state().joints_rad
    travel_rad = np.resize([0.4, -0.05, 0.0, 0.2], len(start_rad))
    arm.move_joints(start_rad + travel_rad, 0.8)
    while (state := arm.state()).moving:
        gone_rad = state.joints_rad - start_rad
        assert gone_rad == pytest.approx(travel_rad * gone_rad[0] / 0.4, abs=0.01)
        time.sleep(0.01)
    assert state.joints_rad == pytest.approx(start_rad + travel_rad, abs=0.01)


def test_a_descent_ends_on_contact_and_the_next_move_is_free(arm, rig):
    start = arm.state().base_from_tip
    rig.ask("lay_surface", start[2, 3] - 0.015)
    arm.descend(shifted(start, z=-0.05), 1.25)
    assert settled(arm).fault is None
    assert rig.base_from_tip()[2, 3] == pytest.approx(start[2, 3] - 0.0165, abs=0.003)
    arm.move_tip(start, 0.2)
    assert settled(arm).base_from_tip == pytest.approx(start, abs=2e-3)
    rig.ask("lay_surface", -1)
    arm.descend(shifted(start, z=-0.03), 0.5)
    assert settled(arm).base_from_tip == pytest.approx(shifted(start, z=-0.03), abs=2e-3)


def test_a_trajectory_rounds_its_corner_without_a_stop_and_keeps_its_time(arm, rig):
    start = arm.state().base_from_tip
    corner, end = shifted(start, y=0.15), shifted(start, y=0.15, z=-0.15)
    trajectory = trajectory_through(arm, [corner, end])
    planned_m = arm.settings.kinematics().base_from_tip(trajectory.at(np.linspace(0, trajectory.duration_s, 999))[0])
    began_s, seen_m = time.monotonic(), []
    arm.follow(trajectory, end)
    while (state := arm.state()).moving:
        seen_m.append(state.base_from_tip[:3, 3])
        time.sleep(0.01)

    assert (state.fault, rig.status()["moves"]) == (None, 1)
    assert state.time_s - began_s > trajectory.duration_s
    assert rig.base_from_tip() == pytest.approx(end, abs=1e-3)
    assert np.linalg.norm(np.array(seen_m)[:, None] - planned_m[:, :3, 3], axis=2).min(axis=1).max() < 0.004
    assert np.linalg.norm(seen_m - corner[:3, 3], axis=1).min() > 0.008
    arm.move_tip(corner, 0.6)
    assert settled(arm).base_from_tip == pytest.approx(corner, abs=2e-3)


@pytest.mark.parametrize("move", [on_a_line, on_a_trajectory])
def test_stop_in_mid_move_reaches_the_controller_and_is_no_fault(arm, rig, move):
    start = start_long_move(arm, rig, move)
    arm.stop()
    assert settled(arm).fault is None
    assert rig.status()["stops_s"]
    assert_stopped_short(rig, start)
    for delay_s in (0.0, 0.0005, 0.002, 0.01):
        move(arm, shifted(start, y=0.2), 20.0)
        time.sleep(delay_s)
        arm.stop()
        assert settled(arm).fault is None
        assert_stopped_short(rig, start)


def test_reflex_or_protective_stop_stays_until_cleared(arm, rig):
    start = start_long_move(arm, rig)
    rig.trip()
    fault = wait_until(lambda: arm.state().fault)
    assert rig.address in fault
    assert "cartesian_reflex" in fault or "protective stop" in fault
    assert_stopped_short(rig, start)
    assert_recovers_without_moving(arm, rig)


def test_dropped_link_is_a_fault_and_the_move_is_not_sent_again(arm, rig):
    start = start_long_move(arm, rig)
    rig.drop_link()
    assert "cable" in wait_until(lambda: arm.state().fault)
    assert_stopped_short(rig, start)
    assert rig.status()["moves"] == 1
    assert_recovers_without_moving(arm, rig)


def test_silent_link_is_a_fault_and_its_state_grows_old(arm, rig):
    start = start_long_move(arm, rig)
    rig.silence()
    assert "cable" in wait_until(lambda: arm.state().fault)
    last_heard_s = arm.state().time_s
    assert_stopped_short(rig, start)
    assert arm.state().time_s == last_heard_s
    rig.silence(False)
    assert_recovers_without_moving(arm, rig)


def test_crashed_sdk_is_a_fault(arm, rig):
    start = start_long_move(arm, rig, on_a_trajectory)
    os.kill(arm.process.pid, signal.SIGKILL)
    assert "ended unexpectedly" in wait_until(lambda: arm.state().fault)
    assert_stopped_short(rig, start)
    assert_recovers_without_moving(arm, rig)


def test_arm_that_nobody_watches_stops(arm, rig):
    start = start_long_move(arm, rig, on_a_trajectory)
    wait_until(lambda: rig.status()["stops_s"])
    assert_stopped_short(rig, start)
    assert "stopped watching" in wait_until(lambda: arm.state().fault)


def test_disconnecting_stops_the_arm_and_leaves_it_fit_to_connect(arm, rig):
    start = start_long_move(arm, rig)
    asyncio.run(arm.disconnect())
    assert rig.status()["stops_s"]
    assert_stopped_short(rig, start)
    assert "disconnected" in arm.state().fault
    arm.stop()
    asyncio.run(arm.connect())
    assert arm.state().fault is None


CONSOLE = """
import asyncio, json, sys, time
from app.hardware.drivers import settings_class
keys = json.loads(sys.argv[1])
arm = settings_class("arm", keys["driver"])(**keys).build()
asyncio.run(arm.connect())
target = arm.state().base_from_tip
print(arm.process.pid, flush=True)
target[1, 3] += 0.2
arm.move_tip(target, 20.0)
while arm.state().moving:
    time.sleep(0.01)
"""


def test_killed_console_leaves_a_stopped_arm_and_no_child(rig):
    start = rig.base_from_tip()
    command = [sys.executable, "-c", CONSOLE, rig.settings().model_dump_json()]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as console:
        try:
            child = Path(f"/proc/{int(console.stdout.readline())}/exe")
            wait_until(lambda: rig.status()["moving"])
        finally:
            console.kill()
    wait_until(lambda: rig.status()["stops_s"])
    assert_stopped_short(rig, start)
    wait_until(lambda: not child.exists())
