import asyncio
from pathlib import Path

import numpy as np
import pytest

from app.models.errors import DeviceFault
from tests.rigs.devices import connected, mends, settled, shifted
from tests.rigs.franka import FrankaRig

pytestmark = pytest.mark.sdk


def test_longer_fingers_move_the_tip_that_is_reported_and_commanded():
    with FrankaRig() as rig:
        start = shifted(rig.base_from_tip(), z=-0.05)
        with connected(rig.settings(tip_m=(0, 0, 0.1534)).build()) as arm:
            assert arm.state().base_from_tip == pytest.approx(start, abs=1e-3)
            arm.move_tip(shifted(start, x=0.02), 0.3)
            assert settled(arm).base_from_tip == pytest.approx(shifted(start, x=0.02), abs=2e-3)
            assert rig.base_from_tip() == pytest.approx(shifted(start, x=0.02), abs=2e-3)


def test_an_original_panda_is_told_which_wheel_to_install():
    with FrankaRig(version=5) as rig:
        with pytest.raises(DeviceFault, match=r"pip install .*/by-robot-server-version/5/ franky-control"):
            asyncio.run(rig.settings().build().connect())
        assert "by-robot-server-version/5/" in mends(rig.settings().check())


def test_real_time_is_the_default():
    with FrankaRig() as rig:
        settings = type(rig.settings())(driver="franka", model="fr3", address=rig.address)
        assert settings.real_time
        if not Path("/sys/kernel/realtime").exists():
            with pytest.raises(DeviceFault, match="PREEMPT_RT"):
                asyncio.run(settings.build().connect())
            assert "PREEMPT_RT" in mends(settings.check())


def test_check_reports_a_reflex_and_packet_loss_and_commands_no_move():
    with FrankaRig() as rig:
        rig.trip()
        findings = asyncio.run(rig.settings().check())
        assert [finding.ok for finding in findings[:3]] == [True, True, False]
        assert "cartesian_reflex" in findings[2].mend
        assert "packets" in findings[3].what
        assert rig.status()["moves"] == 0
        with connected(rig.settings().build()) as arm:
            assert "reflex" in arm.state().fault


def test_kinematics_agree_with_the_simulator():
    joints_rad = np.array([0.7, 0.3, -0.9, -1.6, 1.1, 2.4, -1.3])
    with FrankaRig(joints_rad) as rig:
        status = rig.status()
    found = rig.settings().kinematics().base_from_tip(np.array(status["joints_rad"]))
    assert found == pytest.approx(np.array(status["base_from_tip"]), abs=1e-4)
