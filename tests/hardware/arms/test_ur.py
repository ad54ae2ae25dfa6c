import asyncio
import time

import numpy as np
import pytest

from app.models.errors import BadInput, DeviceFault
from tests.rigs.devices import connected, mends, on_a_line, on_a_trajectory, settled, shifted
from tests.rigs.rig import claim_address, wait_until
from tests.rigs.ur import UrRig

pytestmark = pytest.mark.sdk


@pytest.mark.parametrize(("model", "version"), [("ur5", "3.15.8"), ("ur3e", "5.23.0")])
def test_each_generation_moves_no_faster_than_asked(model, version):
    with UrRig(model, version) as rig, connected(rig.settings(tip_turn_deg=30).build()) as arm:
        target, began_s = shifted(arm.state().base_from_tip, x=0.03), time.monotonic()
        arm.move_tip(target, 0.5)
        assert settled(arm).time_s - began_s > 0.48
        assert rig.base_from_tip() == pytest.approx(target, abs=1e-6)


def test_a_trajectory_ends_at_its_pose_by_the_controllers_own_calibration():
    with UrRig() as rig:
        rig.ask("calibrate", [0.004, -0.005, 0.003, 0, 0, 0])
        with connected(rig.settings().build()) as arm:
            target = shifted(arm.state().base_from_tip, x=0.05)
            on_a_trajectory(arm, target, 0.5)
            assert settled(arm).fault is None
            assert rig.base_from_tip() == pytest.approx(target, abs=5e-4)
            modelled = arm.settings.kinematics().base_from_tip(arm.state().joints_rad)
            assert np.linalg.norm((modelled - target)[:3, 3]) > 0.002


def test_wrong_model_is_noticed_on_connecting():
    with UrRig("ur5e") as rig, pytest.raises(DeviceFault, match="Correct 'model'"):
        asyncio.run(rig.settings(model="ur5").build().connect())


def test_local_control_is_named():
    with UrRig(remote=False) as rig:
        with pytest.raises(DeviceFault, match="Remote Control"):
            asyncio.run(rig.settings().build().connect())
        assert "Remote Control" in mends(rig.settings().check())


def test_no_controller_at_the_address_is_named():
    with UrRig() as rig:
        settings = rig.settings()
    with claim_address(settings.host)[1]:
        with pytest.raises(DeviceFault, match=f"{settings.host}.*Check the cable"):
            asyncio.run(settings.build().connect())
        assert "Check the cable" in mends(settings.check())


def test_emergency_stop_cannot_be_cleared_until_it_is_released():
    with UrRig() as rig:
        rig.ask("emergency_stop", True)
        assert "emergency stop" in mends(rig.settings().check())
        with connected(rig.settings().build()) as arm:
            connections = rig.status()["connections"]
            arm.clear_fault()
            wait_until(lambda: rig.status()["connections"] > connections)
            tried_s = time.monotonic()
            wait_until(lambda: arm.state().time_s > tried_s)
            assert "emergency stop" in arm.state().fault
            rig.ask("emergency_stop", False)
            released_s = time.monotonic()
            wait_until(lambda: arm.state().time_s > released_s + 0.1)
            assert arm.state().fault
            arm.clear_fault()
            wait_until(lambda: not arm.state().fault)


def test_check_leaves_the_program_running_and_its_end_is_a_fault():
    with UrRig() as rig, connected(rig.settings().build()) as arm:
        assert mends(rig.settings().check()) == ""
        assert rig.status()["program_running"]
        rig.ask("end_program")
        assert "program on the robot has stopped" in wait_until(lambda: arm.state().fault)


def test_client_never_reconnects_by_itself():
    with UrRig() as rig, connected(rig.settings().build()) as arm:
        target, connections = shifted(arm.state().base_from_tip, x=0.05), rig.status()["connections"]
        rig.silence()
        arm.move_tip(target, 1.0)
        rig.drop_link()
        rig.silence(False)
        wait_until(lambda: arm.state().fault)
        asyncio.run(arm.disconnect())
        assert (rig.status()["connections"], rig.status()["moves"]) == (connections, 0)


def guided(arm, rig):
    arm.set_guiding(True)
    wait_until(lambda: arm.state() and rig.status()["guiding"])


def test_hand_guiding_ends_with_a_stop():
    with UrRig() as rig, connected(rig.settings().build()) as arm:
        guided(arm, rig)
        assert settled(arm).fault is None
        arm.stop()
        wait_until(lambda: not rig.status()["guiding"])


def test_hand_guiding_ends_when_the_console_goes_silent():
    with UrRig() as rig, connected(rig.settings().build()) as arm:
        guided(arm, rig)
        time.sleep(2)
        assert not rig.status()["guiding"]
        assert "stopped watching" in arm.state().fault


def watch(arm, duration_s):
    end_s = time.monotonic() + duration_s
    while time.monotonic() < end_s:
        arm.state()
        time.sleep(0.01)


@pytest.mark.parametrize(
    ("cause", "pause_s", "remote", "move"),
    [
        ("safeguard", 0.0, True, on_a_line),
        ("safeguard", 0.3, True, on_a_trajectory),
        ("safeguard", 1.5, True, on_a_line),
        ("pause", 0.3, True, on_a_line),
        ("pause", 0.3, False, on_a_line),
        ("pause", 0.3, False, on_a_trajectory),
    ],
)
def test_a_stopped_arm_stays_stopped_through_a_pause(cause, pause_s, remote, move):
    with UrRig() as rig, connected(rig.settings().build()) as arm:
        start = arm.state().base_from_tip
        move(arm, shifted(start, y=0.25), 2.5)
        wait_until(lambda: arm.state() and rig.status()["moving"])
        rig.ask("set_remote", remote)
        rig.ask(cause, True)
        assert ("safeguard" if cause == "safeguard" else "paused") in wait_until(lambda: arm.state().fault)
        arm.stop()
        paused = rig.base_from_tip()
        watch(arm, pause_s)
        rig.ask(cause, False)
        watch(arm, 0.8)
        # Under local control only the script listens, and it does so only once it runs again.
        assert rig.base_from_tip() == pytest.approx(paused, abs=1e-6 if remote and pause_s else 0.02)
        assert arm.state().fault and not rig.status()["program_running"]
        rig.ask("set_remote", True)
        arm.clear_fault()
        wait_until(lambda: not arm.state().fault)
        assert not rig.status()["moving"]


def test_the_pendants_payload_is_never_replaced_and_must_agree():
    with UrRig("ur3e", payload_kg=1.1) as rig:
        with pytest.raises(BadInput, match="a ur3e carries at most 3 kg"):
            asyncio.run(rig.settings(payload_kg=11).build().connect())
        assert "1.10 kg on the pendant" in mends(rig.settings(payload_kg=2.5).check())
        assert "centre" in mends(rig.settings(payload_centre_m=(0, 0, 0.15)).check())
        with connected(rig.settings(payload_kg=2.5).build()) as arm, pytest.raises(DeviceFault, match="pendant"):
            arm.set_guiding(True)
        assert (rig.status()["payload_kg"], rig.status()["guiding"]) == (1.1, False)


def test_a_controller_that_does_not_report_its_payload_never_goes_limp():
    with UrRig("ur5", "3.9.0") as rig, connected(rig.settings().build()) as arm:
        arm.set_guiding(True)
        assert (settled(arm).fault, arm.state().force_n, rig.status()["guiding"]) == (None, None, False)


def test_an_e_series_that_is_too_old_to_detect_contact_says_so():
    with UrRig("ur5e", "5.3.1") as rig:
        with pytest.raises(DeviceFault, match="contact_sensing"):
            asyncio.run(rig.settings().build().connect())
        assert mends(rig.settings(contact_sensing=False).check()) == ""


@pytest.mark.parametrize(("bit", "words"), [(3, "recovery mode"), (10, "enabling device")])
def test_every_safety_stop_has_a_name(bit, words):
    with UrRig() as rig:
        rig.ask("set_safety_bits", 1 << bit)
        assert words in mends(rig.settings().check())
