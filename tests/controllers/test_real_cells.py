"""The whole loop through the vendors' real clients, against test controllers on loopback."""

import asyncio
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

from app.controllers.loop.state import Phase
from app.hardware.building import build_cell
from app.hardware.gate import Gate
from app.hardware.safety import monitor
from app.models.motion.limits import slowed_to_pass
from app.models.motion.recovery import Recovery
from app.models.motion.waypoints import PlanBuilder
from app.models.records.summary import summarise
from tests.rigs.bench import half_fold
from tests.rigs.benches import allow_for_a_slow_machine, two_frankas, two_urs
from tests.rigs.devices import connected
from tests.rigs.rig import wait_until
from tests.rigs.ur import UrRig

pytestmark = pytest.mark.sdk


@pytest.fixture(autouse=True)
def slow_machine(monkeypatch):
    allow_for_a_slow_machine(monkeypatch.setattr)


@pytest.fixture
def armed(opened):
    def arm(bench, cell, **options):
        operator = opened(cell=cell, **options or {"goal": half_fold(), "fixed_goal": True})
        assert (operator.state.error, operator.state.can_confirm, bench.moves()) == (None, False, [0, 0])
        operator.arm()
        while operator.state.recovery:  # a Robotiq gripper reads as closed until its first command
            assert operator.confirm().error is None
        assert (operator.state.error, sorted(operator.state.arms)) == (None, ["left", "right"])
        return operator

    return arm


def confirm_and_meet(trouble, operator, bench):
    """`trouble` strikes while both grippers hold the cloth."""

    async def strike():
        operator.folding.confirm(operator.state.offer)
        while not bench.is_carrying():
            await asyncio.sleep(0.03)
            assert operator.state.busy, operator.state.error
        trouble(operator, bench)
        await operator.folding.idle()

    operator.runner.run(strike())
    return operator.state


def assert_stopped_for_good(operator, bench, words):
    state = operator.state
    assert (state.phase, state.armed) == (Phase.STOPPED, False)
    assert words in state.error
    assert summarise(state.session).steps[-1].outcome == "stopped"
    wait_until(lambda: not bench.any_moving())
    moves = bench.moves()
    operator.confirm()
    operator.arm()
    assert operator.release().error is None
    operator.confirm()
    assert (bench.moves(), bench.any_moving(), bench.is_holding()) == (moves, False, True)


def assert_recovers(operator, bench):
    operator.arm()
    for stage in Recovery:
        assert (operator.state.error, operator.state.recovery) == (None, stage)
        operator.confirm()
    assert (operator.state.error, operator.cell.at_home(), bench.tips()[1].closed.any()) == (None, True, False)


def assert_gentle(rig):
    """By what the controller was sent: a Panda's least limits, and the ramps that the gate reckons with."""
    if isinstance(rig, UrRig):
        assert min(rig.status()["ramps_s"]) > 0.099
        times_s, *joints_rad = np.array(rig.ask("servoed")).T
        tips_m = rig.settings().kinematics().base_from_tip(np.transpose(joints_rad))[:, :3, 3]
        speeds_m_s = np.linalg.norm(tips_m[25:] - tips_m[:-25], axis=1) / (times_s[25:] - times_s[:-25])
        assert 0.2 < np.percentile(speeds_m_s, 90) < 0.26
        return
    accelerations_rad_s2, jerks_rad_s3 = rig.commanded_rates()
    assert 0.5 < accelerations_rad_s2.max() < 7.5 and jerks_rad_s3.max() < 3750


@pytest.mark.parametrize("two_arms", [two_frankas, two_urs])
def test_the_poses_that_the_controllers_report_fold_the_towel(armed, two_arms, tmp_path):
    with two_arms(tmp_path) as bench:
        operator = armed(bench, bench.cell_with_towel())
        before = bench.moves()
        state = operator.confirm()
        # There, two descents, the carry and back: no stop on the way.
        assert (state.error, np.subtract(bench.moves(), before).tolist()) == (None, [5, 5])
        operator.close()
        for rig in bench.rigs:
            assert_gentle(rig)
    assert (state.error, state.progress.reached) == (None, True)
    assert state.observation.iou(half_fold().subgoals[0]) >= 0.9


@pytest.mark.parametrize("flowing", [False, True])
def test_a_low_speed_slider_on_one_ur_slows_both_and_is_no_fault(tmp_path, monkeypatch, flowing):
    monkeypatch.setattr(monitor, "_PATIENCE_S", 0.5)
    monkeypatch.setattr(monitor, "_STRAY_M", 0.015)
    with two_urs(tmp_path, recorded=True) as bench, connected(build_cell(bench.path)) as cell:
        bench.rigs[0].ask("set_slider", 0.1)
        wait_until(lambda: cell.manipulators[0].arm.state().speed_share < 1)
        gate, route = Gate(cell), PlanBuilder(cell.layout, cell.gripper_poses(), flowing)
        route.go([0, 1], route.end.tips_m + np.array([0, 0, 0.05]))
        gate.arm()
        asyncio.run(gate.run(gate.permit(slowed_to_pass(route.plan(), gate.check))))
        gate.disarm()
        assert bench.tips()[1].tips_m == pytest.approx(route.end.tips_m, abs=1e-3)


def test_contact_well_above_the_cloth_stops_both_urs_and_says_where(armed, tmp_path):
    with two_urs(tmp_path) as bench:
        operator = armed(bench, bench.cell_with_towel())
        bench.rigs[1].ask("lay_surface", 0.04)
        state = operator.confirm()
        assert re.search(r"'right' met something at \(\d+, -\d+, (39|40|41)\) mm", state.error)
        assert (state.phase, bench.tips()[1].closed.any()) == (Phase.STOPPED, False)
        assert bench.rigs[1].status()["force_n"] <= 5
        operator.close()


def test_a_reflex_of_one_franka_stops_both_and_they_recover(armed, tmp_path):
    with two_frankas(tmp_path) as bench:
        operator = armed(bench, bench.cell_with_towel())
        confirm_and_meet(lambda operator, bench: bench.rigs[1].trip(), operator, bench)
        assert_stopped_for_good(operator, bench, "arm 'right' has a fault")
        assert_recovers(operator, bench)
        operator.close()


def signal_the_camera(number):
    return lambda operator, bench: os.kill(operator.cell.camera.process.pid, number)


TROUBLES = {
    "stop": (lambda operator, bench: operator.folding.stop(), "Motion was stopped"),
    "protective stop": (lambda operator, bench: bench.rigs[0].trip(), "protective stop"),
    "dropped link": (lambda operator, bench: bench.rigs[1].drop_link(), "'right' has a fault"),
    "silent link": (lambda operator, bench: bench.rigs[1].silence(), "'right' has a fault"),
    "lost camera": (signal_the_camera(signal.SIGKILL), "The camera has a fault"),
    "frozen camera": (signal_the_camera(signal.SIGSTOP), "The camera has a fault"),
}


@pytest.mark.parametrize("name", TROUBLES)
def test_trouble_with_cloth_in_both_grippers_stops_both_urs_and_they_recover(armed, name, tmp_path):
    trouble, words = TROUBLES[name]
    with two_urs(tmp_path, recorded=True) as bench:
        operator = armed(bench, build_cell(bench.path))
        confirm_and_meet(trouble, operator, bench)
        bench.rigs[1].silence(False)
        assert_stopped_for_good(operator, bench, words)
        assert_recovers(operator, bench)
        operator.close()
    assert summarise(operator.state.session).complete


@pytest.fixture
def console_in_mid_carry(tmp_path):
    """The real window in a process of its own; a line on its input closes it or presses Esc over a dialog."""
    with two_urs(tmp_path, recorded=True) as bench:
        command = [sys.executable, "-m", "tests.rigs.operated_console", bench.path, tmp_path / "session"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, cwd=Path(__file__).parents[2], **pipes) as console:
            try:
                drivers = [int(pid) for pid in console.stdout.readline().split()]
                assert len(drivers) == 5
                wait_until(lambda: time.sleep(0.05) or bench.is_carrying())
                yield bench, console, drivers
            finally:
                console.kill()


def assert_at_rest_with_the_cloth(bench):
    wait_until(lambda: not bench.any_moving())
    moves = bench.moves()
    time.sleep(0.5)
    assert (bench.moves(), bench.any_moving(), bench.is_holding()) == (moves, False, True)


@pytest.mark.parametrize("order", ["escape", "close"])
def test_esc_over_a_dialog_or_closing_the_window_stops_both_urs(console_in_mid_carry, order, tmp_path):
    bench, console, _ = console_in_mid_carry
    shown, _ = console.communicate(f"{order}\n", timeout=60)
    assert_at_rest_with_the_cloth(bench)
    summary = summarise(tmp_path / "session")
    assert (console.returncode, summary.complete, summary.steps[-1].outcome) == (0, True, "stopped")
    assert "MOTION STOPPED" in shown


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_killing_the_console_alone_stops_both_urs_and_the_next_session_recovers(console_in_mid_carry, opened, tmp_path):
    bench, console, pids = console_in_mid_carry
    drivers = [psutil.Process(pid) for pid in pids]
    console.kill()
    assert_at_rest_with_the_cloth(bench)
    wait_until(lambda: sum(map(has_ended, drivers)) == 5)  # each has ended by itself
    summary = summarise(tmp_path / "session")
    assert (summary.complete, summary.steps[-1].outcome) == (False, "outcome unknown")
    operator = opened(cell=build_cell(bench.path), goal=half_fold(), fixed_goal=True)
    assert_recovers(operator, bench)
    operator.close()
