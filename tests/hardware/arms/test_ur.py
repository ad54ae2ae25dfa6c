import asyncio
import time

import pytest

from app.models.errors import DeviceFault
from tests.rigs.devices import connected, mends, settled, shifted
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


def test_hand_guiding_ends_with_a_stop():
    with UrRig() as rig, connected(rig.settings().build()) as arm:
        arm.set_guiding(True)
        wait_until(lambda: rig.status()["guiding"])
        assert settled(arm).fault is None
        arm.stop()
        wait_until(lambda: not rig.status()["guiding"])
