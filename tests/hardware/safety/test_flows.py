"""Continuous motion through the gate, measured on rehearsed arms at every tick of their clock."""

import asyncio
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.interpolate import CubicHermiteSpline

from app.controllers.preview import Preview
from app.hardware.gate import Gate, MotionStopped
from app.hardware.joint_trajectory import JointTrajectory
from app.hardware.kinematics import timing
from app.models.errors import DeviceFault, UnsafeMotion
from app.models.geometry import similarity
from app.models.layout import Box
from app.models.motion.limits import TooFast, check_plan
from app.models.motion.planner import plan_action
from app.models.motion.waypoints import PlanBuilder
from tests.bare_cell import BareCell
from tests.hardware.safety.test_joint_checks import limited, towel_of

TICK_S = 0.02
HALF = [((-0.145, -0.145), (-0.145, 0.145)), ((0.145, -0.145), (0.145, 0.145))]


@cache
def towel(name):
    return towel_of(limited(name))


def planned(cell, ends_m, pose=None, yaw_rad=None):
    seen = towel(cell.name) if pose is None else towel(cell.name).moved(pose)
    moves = tuple(replace(seen.move(*pair), yaw_rad=yaw_rad) for pair in ends_m)
    return plan_action(moves, seen, cell.layout, cell.gripper_poses(), Gate(cell).check, rests=cell.rests())


def watched(cell, plan, gate=None, each_tick=lambda poses: None):
    """The tips at each tick, and whether all grippers were closed."""
    gate, poses = gate or Gate(cell), [cell.gripper_poses()]
    cell.clock.on_tick = lambda duration_s: (poses.append(cell.gripper_poses()), each_tick(poses[-1]))
    asyncio.run(gate.run(gate.permit(plan)))
    return np.array([each.tips_m for each in poses]), np.array([each.closed.all() for each in poses])


def through(cell, *tips_m):
    route = PlanBuilder(cell.layout, cell.gripper_poses(), flowing=True)
    for tip_m in tips_m:
        route.go([0], [tip_m])
    return route.plan()


def test_two_arms_carry_along_the_arc_in_step_without_a_stop_and_take_the_time_that_was_shown():
    cell = limited("two-pandas")
    plan = planned(cell, HALF).plan
    shown_s = Preview.of(plan, cell.manipulators, cell.layout).duration_s
    tips_m, held = watched(cell, plan)
    carried_m = tips_m[held & (tips_m[:, 0, 2] > 0.04)]
    assert np.linalg.norm(np.diff(carried_m, axis=0), axis=2).min() / TICK_S > 0.2
    assert np.abs(carried_m[:, 0, 1:] - carried_m[:, 1, 1:]).max() < 0.001
    assert carried_m[..., 2].max() == pytest.approx(plan.tips_m[plan.closed][:, 2].max(), abs=0.006)
    assert (cell.clock.now_s(), cell.at_home()) == (pytest.approx(shown_s, abs=7 * TICK_S), True)


corners = st.tuples(st.floats(-0.2, 0.15), st.floats(-0.3, 0.3), st.floats(0.02, 0.3))


@settings(max_examples=15)
@example([(0, 0, 0.25), (0, -0.25, 0.25)], 0.1)
@example([(0, 0, 0.25), (0, -0.25, 0.25), (0, 0.25, 0.25)], 0.1)
@given(st.lists(corners, min_size=1, max_size=3), st.sampled_from([0.1, 0.25]))
def test_a_flow_keeps_the_tips_speed_and_acceleration_and_ends_at_its_last_waypoint(corners_m, speed_m_s):
    cell = limited("ur5", speed_m_s=speed_m_s)
    tips_m = watched(cell, through(cell, *corners_m))[0][:, 0]
    assert np.linalg.norm(np.diff(tips_m, axis=0), axis=1).max() / TICK_S <= speed_m_s
    assert np.linalg.norm(np.diff(tips_m, 2, axis=0), axis=1).max() / TICK_S**2 <= 1.0
    assert tips_m[-1] == pytest.approx(corners_m[-1], abs=1e-4)


def test_the_gate_checks_the_rounded_corner_and_not_only_the_plans():
    """The way goes up the side of a box and over it, 1 mm outside the clearance."""
    cell = limited("ur5")
    watched(cell, through(cell, (0, 0, 0.1)))
    plan = through(cell, (0, 0, 0.206), (0.1, 0, 0.206))
    box = Box(low_m=(0.006, -0.001, 0.19), high_m=(0.05, 0.001, 0.2))
    cell.layout = cell.layout.model_copy(update={"obstacles": {"wire": box}, "clearance_m": 0.005})
    check_plan(plan, cell.layout)
    with pytest.raises(UnsafeMotion, match="too near the obstacle 'wire', with its tip"):
        Gate(cell).check(plan)


def test_a_timing_that_is_too_quick_is_refused_whatever_made_it(monkeypatch):
    cell = limited("ur5")
    plan = through(cell, (-0.2, -0.2, 0.2), (-0.1, -0.2, 0.1))
    monkeypatch.setattr(timing, "MAX_ACCELERATION_M_S2", 1.3)
    with pytest.raises(TooFast, match=r"accelerate its tip at 1\.\d+ m/s²"):
        Gate(cell).check(plan)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"flows": ((0, 6),)}, "would not stop"),
        ({"flows": ((6, 8), (7, 9))}, "follow each other"),
        ({"flows": ((12, 99),)}, "follow each other"),
        ({"elbows": ((1, 0, 0.5),)}, "seven joints"),
    ],
)
def test_no_flow_passes_a_grasp_or_leaves_the_plan(change, words):
    cell = limited("ur5")
    with pytest.raises(UnsafeMotion, match=words):
        check_plan(replace(planned(cell, HALF[:1]).plan, **change), cell.layout)


def test_arms_that_cannot_follow_a_trajectory_are_given_no_flow():
    cell = BareCell.built()
    plan = through(cell, (-0.2, 0, 0.2), (-0.2, 0.1, 0.1))
    assert plan.flows == ()
    with pytest.raises(UnsafeMotion, match="cannot"):
        Gate(cell).check(replace(plan, flows=((0, 2),)))


@pytest.mark.parametrize("error", [MotionStopped, DeviceFault])
def test_a_stop_or_an_arm_that_falls_behind_in_mid_carry_stops_both_for_good(error):
    cell = limited("two-pandas")
    gate = Gate(cell)
    trouble = gate.stop if error is MotionStopped else cell.manipulators[1].arm.stop

    def strike(poses):
        if poses.closed.all() and poses.tips_m[0, 2] > 0.08:
            trouble()

    with pytest.raises(error):
        watched(cell, planned(cell, HALF).plan, gate, strike)
    stopped = cell.gripper_poses()
    asyncio.run(cell.clock.sleep(2))
    assert gate.stopped and stopped.closed.all() and cell.gripper_poses().is_near(stopped, 1e-9, 1e-9)
    assert np.linalg.norm((stopped.tips_m[0] - stopped.tips_m[1])[1:]) < 0.06


def test_one_arm_waits_short_of_its_home_and_out_of_the_picture():
    cell = limited("ur5")
    home_m = cell.gripper_poses().tips_m[0]
    watched(cell, planned(cell, HALF[1:]).plan)
    tip_m, view = cell.gripper_poses().tips_m[0], cell.world.scene.viewpoint
    assert cell.at_home() and np.linalg.norm(tip_m) < np.linalg.norm(home_m) - 0.05
    pixels = view.to_pixels(tip_m + np.array([(0, 0.05, 0), (0, 0.05, 0.2)]))
    assert (pixels[:, 1] > view.intrinsics.height).all()
    watched(cell, planned(cell, HALF[:1]).plan)
    assert cell.at_home()


def test_a_franka_swings_its_elbow_where_it_would_come_near_a_singularity():
    cell = limited("two-pandas")
    pose = similarity(0, (0.09, 0))
    action = planned(cell, [((0.235, 0), (0.1, 0))], pose, yaw_rad=np.pi / 2)
    assert (action.arms, [arm for _, arm, _ in action.plan.elbows]) == (("right",), [1, 1])
    watched(cell, action.plan)
    assert cell.at_home()


@given(st.integers(0, 2**32))
@settings(max_examples=10)
def test_a_trajectory_is_the_hermite_spline_of_its_knots(seed):
    rng = np.random.default_rng(seed)
    times_s, (joints_rad, speeds_rad_s) = np.append(0, rng.uniform(0.1, 1, 4).cumsum()), rng.normal(size=(2, 5, 3))
    trajectory, spline = (kind(times_s, joints_rad, speeds_rad_s) for kind in (JointTrajectory, CubicHermiteSpline))
    at_s = np.linspace(0, times_s[-1], 5000)
    np.testing.assert_allclose(trajectory.at(at_s), [spline(at_s), spline(at_s, 1)], atol=1e-9)
    np.testing.assert_allclose(trajectory.peak_rates()[1], np.abs(spline(at_s, 2)).max(axis=0), rtol=0.02)
