"""The gate with arms that have joints. franky-sim enforces no limits, so they are held to here."""

import asyncio
import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import event, given, settings
from hypothesis import strategies as st

from app.controllers.single_motion import move_once
from app.hardware.gate import Gate, Lapsed
from app.hardware.kinematics.collision import CollisionModel
from app.models.errors import DeviceFault, UnsafeMotion
from app.models.geometry import similarity, transform
from app.models.goals.recipe import read_recipe
from app.models.layout import Box
from app.models.motion.limits import TooFast, slowed_to_pass
from app.models.motion.plan import RAMP_S
from app.models.motion.planner import plan_action
from app.models.motion.recovery import Recovery, plan_recovery
from app.models.motion.waypoints import PlanBuilder
from app.models.obstacles import NO_OBSTACLES
from app.models.perception.observe import observe
from tests.bare_cell import spy_on
from tests.example_cells import example, stand_in
from tests.rigs.ur_arm import base_from_flange
from tests.single_moves import joint_move, tip_move

PANDA_LOW_RAD = (-2.8973, -1.7628, -2.8973, -3.0718, -2.8973, -0.0175, -2.8973)
PANDA_HIGH_RAD = (2.8973, 1.7628, 2.8973, -0.0698, 2.8973, 3.7525, 2.8973)


def limited(name, **changes):
    cell = stand_in(name)
    cell.layout = cell.layout.model_copy(update={"speed_m_s": 0.25} | changes)
    return cell


def run(cell, plan, recovering=False):
    """The first arm's joints at every tick of the motion."""
    gate, arm = Gate(cell), cell.manipulators[0].arm
    path_rad = [arm.state().joints_rad]
    cell.clock.on_tick = lambda duration_s: path_rad.append(arm.state().joints_rad)
    asyncio.run(gate.run(gate.permit(plan, recovering)))
    return np.array(path_rad)


def towel_of(cell):
    return observe(asyncio.run(cell.capture()))


def joints_of(cell, arm=0, **changes_deg):
    joints_rad = cell.manipulators[arm].arm.state().joints_rad.copy()
    for name, angle_deg in changes_deg.items():
        joints_rad[int(name[1]) - 1] = np.radians(angle_deg)
    return joints_rad


def test_a_joint_move_arrives_and_keeps_the_tip_within_the_cells_speed():
    cell = limited("ur5", speed_m_s=0.2)
    target_rad = joints_of(cell, j1=170, j5=-60)
    path_rad = run(cell, joint_move(cell, "ur5", target_rad))
    tips_m = np.array([base_from_flange("ur5", joints) @ (0, 0, 0.16, 1) for joints in path_rad])
    np.testing.assert_allclose(path_rad[-1], target_rad)
    assert 0.18 < np.linalg.norm(np.diff(tips_m, axis=0), axis=1).max() / 0.02 <= 0.201


def test_a_joint_move_is_checked_along_its_arc_and_not_its_chord():
    cell = limited("ur5", workspace=Box(low_m=(-0.45, -0.5, 0), high_m=(-0.15, 0.5, 0.45)))
    with pytest.raises(UnsafeMotion, match="leave the workspace"):
        Gate(cell).check(joint_move(cell, "ur5", joints_of(cell, j1=222)))


@pytest.mark.parametrize(
    ("name", "motion", "words"),
    [
        ("panda", lambda cell: joint_move(cell, "panda", joints_of(cell, j7=165)), "joint 7 to its limit"),
        ("panda", lambda cell: tip_move(cell, "panda", (0.19, 0, 0.55)), "out of reach, or into a singularity"),
        ("two-pandas", lambda cell: tip_move(cell, "right", (0.24, 0, 0)), "'right' would come near a singularity"),
        (
            "two-pandas",
            lambda cell: tip_move(cell, "right", (0.09, 0, 0.55)),
            "its camera within 30 mm of the .*'right'",
        ),
    ],
)
def test_a_motion_beyond_the_joints_or_links_is_refused_by_name(name, motion, words):
    cell = limited(name)
    with pytest.raises(UnsafeMotion, match=words):
        Gate(cell).permit(motion(cell))


def test_an_elbow_keeps_clear_of_a_shelf_that_the_tip_stays_far_from():
    shelf = Box(low_m=(-0.8, -0.3, 0.58), high_m=(-0.45, 0.3, 0.6))
    cell, free = limited("ur5", obstacles={"shelf": shelf}), limited("ur5")
    for each in (cell, free):
        each.manipulators[0].arm.put(np.radians([170, -50, 75, -115, -90, 0]))
    slowed_to_pass(tip_move(free, "ur5", (-0.2, 0, 0.1)), Gate(free).check)
    with pytest.raises(UnsafeMotion, match=r"its (elbow|upper arm) within 30 mm of the obstacle 'shelf'"):
        Gate(cell).check(tip_move(cell, "ur5", (-0.2, 0, 0.1)))


def test_a_wrist_camera_keeps_off_the_table():
    cell = limited("panda")
    Gate(cell).check(plan := tip_move(cell, "panda", (0, 0, 0)))
    cell.manipulators[0].tip_from_camera[2, 3] = -0.01
    with pytest.raises(UnsafeMotion, match="its camera down to the table"):
        Gate(cell).check(plan)


def test_a_line_is_refused_for_its_joints_speed_and_passes_more_slowly():
    cell = limited("ur5")
    cell.manipulators[0].kinematics.speeds_rad_s[0] = 0.5
    plan = tip_move(cell, "ur5", (-0.2, 0.1, 0.25))
    with pytest.raises(UnsafeMotion, match=r"turn joint 1 at 0\.\d+ rad/s"):
        Gate(cell).check(plan)
    assert np.abs(np.diff(run(cell, replace(plan, times_s=2 * plan.times_s))[:, 0])).max() / 0.02 < 0.4


def test_a_line_is_refused_for_its_joints_acceleration_and_the_planner_slows_it():
    cell = limited("panda")
    cell.manipulators[0].arm.put(np.radians([0, -10, 0, -165, 0, 155, 45]))
    gate, plan = Gate(cell), tip_move(cell, "panda", (-0.19, 0.1, 0.1))
    cell.layout = cell.layout.model_copy(
        update={"arms": {"panda": cell.layout.arms["panda"].model_copy(update={"reach_m": (0.2, 0.8)})}}
    )
    cell.manipulators[0].kinematics.accelerations_rad_s2 /= 8
    with pytest.raises(TooFast, match=r"accelerate joint \d at"):
        gate.check(plan)
    path_rad = run(cell, slowed_to_pass(plan, gate.check))
    assert (
        np.abs(np.diff(path_rad, axis=0)) / 0.02 / RAMP_S < cell.manipulators[0].kinematics.accelerations_rad_s2
    ).all()


@pytest.mark.parametrize(
    ("name", "joints_deg", "words"),
    [
        ("ur3e", [180, -90, 155, -60, -90, 0], "(hand|fingers|tool) against its own (base|shoulder|upper arm)"),
        ("ur3e", [180, -100, 60, 90, -130, 0], "tool against its own forearm"),
        ("panda", [0, -5, 0, -92, 0, 3, -45], "against its own forearm"),
    ],
)
def test_an_arm_is_kept_from_itself(name, joints_deg, words):
    cell = limited(name)
    shortfalls_m = CollisionModel(cell.manipulators, cell.layout, NO_OBSTACLES).shortfalls_m(
        {0: np.radians([joints_deg])}
    )
    assert any(re.search(words, pair.problem) for pair in shortfalls_m), list(shortfalls_m)


def test_the_gate_refuses_a_hand_that_would_meet_its_own_forearm():
    cell = limited(
        "ur3e", workspace=Box(low_m=(-1, -1, 0), high_m=(1, 1, 1)), obstacles={}, arms=dict(example("ur3e").arms)
    )
    cell.layout.arms["ur3e"] = cell.layout.arms["ur3e"].model_copy(update={"reach_m": (0, 1)})
    cell.manipulators[0].arm.put(np.radians([180, -50, 20, 90, -60, 0]))
    with pytest.raises(UnsafeMotion, match="against its own forearm"):
        Gate(cell).check(joint_move(cell, "ur3e", joints_of(cell, j5=-135)), recovering=True)


def test_a_plan_whose_tip_belies_its_joints_is_refused():
    cell = limited("ur5")
    plan = joint_move(cell, "ur5", joints_of(cell, j1=120))
    with pytest.raises(UnsafeMotion, match="do not put its tip"):
        Gate(cell).check(replace(plan, joint_moves=((1, 0, joints_of(cell, j1=170)),)))


turns_rad = st.lists(st.floats(-0.5, 0.5), min_size=7, max_size=7)
tips_m = st.tuples(st.floats(-0.25, 0.25), st.floats(-0.4, 0.4), st.floats(-0.01, 0.6))
damage = st.tuples(st.integers(0, 6), st.floats() | st.floats(-4, 4) | st.just(np.nan))


@settings(max_examples=100)
@given(st.floats(-2.8, 2.8), st.tuples(tips_m, st.floats(-3.2, 3.2)) | turns_rad, st.none() | damage)
def test_no_motion_beyond_a_pandas_joint_limits_reaches_an_adapter(wrist_rad, motion, damage):
    cell = limited("panda")
    cell.manipulators[0].arm.put(joints_of(cell, j7=np.degrees(wrist_rad)))
    commands = spy_on(cell)
    try:
        with np.errstate(all="ignore"):
            if isinstance(motion, tuple):
                plan = tip_move(cell, "panda", *motion)
            else:
                plan = joint_move(cell, "panda", joints_of(cell) + motion)
                if damage:
                    plan.joint_moves[0][2][damage[0]] = damage[1]
            path_rad = run(cell, plan)
    except UnsafeMotion as refusal:
        event(type(refusal).__name__)
        assert commands == []
        return
    event("ran")
    assert ((path_rad > PANDA_LOW_RAD) & (path_rad < PANDA_HIGH_RAD)).all()
    assert np.abs(np.diff(path_rad, axis=0, prepend=path_rad[:1])).max() / 0.02 < 2.175


@settings(max_examples=60)
@given(st.floats(0, 1.2), st.lists(st.floats(-1, 1), min_size=5, max_size=5))
def test_no_joint_move_takes_a_urs_flange_into_the_table_or_a_box(swing_rad, turns_rad):
    low_m, high_m = np.array([-0.2, -0.2, 0]), np.array([-0.05, -0.1, 0.4])
    cell = limited("ur5", obstacles={"box": Box(low_m=low_m, high_m=high_m)})
    commands = spy_on(cell)
    try:
        path_rad = run(cell, joint_move(cell, "ur5", joints_of(cell) + np.append(swing_rad, turns_rad)))
    except UnsafeMotion as refusal:
        event(type(refusal).__name__)
        assert commands == []
        return
    event("ran")
    flanges_m = np.array([base_from_flange("ur5", joints)[:3, 3] for joints in path_rad]) - (0.55, 0, 0)
    assert flanges_m[:, 2].min() > 0.05
    assert np.linalg.norm(flanges_m - flanges_m.clip(low_m, high_m), axis=1).min() > 0.08


def test_a_confirmation_lapses_when_a_joint_has_moved_though_the_tip_has_not():
    cell = limited("ur5")
    gate, commands = Gate(cell), spy_on(cell)
    permit = gate.permit(tip_move(cell, "ur5", (0, 0, 0.2)))
    cell.manipulators[0].arm.put(joints_of(cell, j6=-70.5 + 360))
    with pytest.raises(Lapsed):
        asyncio.run(gate.run(permit))
    assert commands == []


def test_an_arm_that_leaves_its_joint_path_is_stopped():
    cell = limited("ur5")
    arm, plan = cell.manipulators[0].arm, joint_move(cell, "ur5", joints_of(cell, j1=200))
    arm.move_joints = lambda joints_rad, duration_s: arm.move_tip(arm._kinematics.base_from_tip(joints_rad), duration_s)
    with pytest.raises(DeviceFault, match="strayed"):
        run(cell, plan)


@pytest.mark.parametrize(("wrist_deg", "turn_deg"), [(45, -60), (140, 120)])
def test_a_wrist_turns_the_short_way_unless_that_leaves_its_range(wrist_deg, turn_deg):
    cell = limited("panda")
    seen = towel_of(cell)
    cell.manipulators[0].arm.put(joints_of(cell, j7=wrist_deg))
    start = cell.gripper_poses()
    move = replace(seen.move((0, 0.01), (0.1, 0)), yaw_rad=start.yaws_rad[0] - np.radians(60))
    plan = plan_action((move,), seen, cell.layout, start, Gate(cell).check).plan
    assert np.degrees(plan.yaws_rad[plan.closed][0] - start.yaws_rad[0]) == pytest.approx(turn_deg)


def test_recovery_leads_away_from_a_joint_limit_and_never_towards_it():
    cell = limited("panda")
    cell.manipulators[0].arm.put(joints_of(cell, j7=164))
    with pytest.raises(UnsafeMotion, match="joint 7"):
        Gate(cell).check(joint_move(cell, "panda", joints_of(cell, j7=165)), recovering=True)
    for stage in Recovery:
        run(
            cell,
            plan_recovery(stage, cell.layout, cell.gripper_poses(), lambda plan: Gate(cell).check(plan, True)),
            True,
        )
    assert cell.at_home()


def test_no_joint_move_is_made_with_cloth_in_both_grippers():
    cell = limited("two-pandas")
    route = PlanBuilder(cell.layout, cell.gripper_poses())
    route.go([0, 1], closed=True)
    route.go_home([0])
    with pytest.raises(UnsafeMotion, match="stretch"):
        Gate(cell).check(route.plan())


@pytest.mark.parametrize("answer", [True, False])
def test_a_single_motion_needs_its_own_yes(answer):
    cell = limited("ur5")
    gate, commands = Gate(cell), spy_on(cell)

    async def confirm(plan):
        assert commands == []
        return answer

    assert asyncio.run(move_once(gate, tip_move(cell, "ur5", (0, 0, 0.2)), confirm)) == answer
    assert (np.allclose(cell.gripper_poses().tips_m, (0, 0, 0.2), atol=1e-4), gate.pending) == (answer, None)


def test_a_wrist_cameras_pose_follows_the_measured_arm():
    cell = limited("panda")
    run(cell, tip_move(cell, "panda", (0, 0.1, 0.4), yaw_rad=-np.pi / 2))
    table_from_camera = asyncio.run(cell.capture()).table_from_camera
    np.testing.assert_allclose(
        transform(table_from_camera, [(0, 0, 0), (0.1, 0, 0.4695)]), [(0.07, 0.1, 0.4695), (0.07, 0, 0)], atol=1e-4
    )


@pytest.mark.parametrize("turn_deg", [0, 20, 45])
@pytest.mark.parametrize(("name", "side_m"), [("two-pandas", 0.3), ("panda", 0.26), ("ur5", 0.35), ("ur3e", 0.18)])
def test_each_example_passes_the_gate_for_a_built_in_fold_of_its_towel(name, side_m, turn_deg):
    cell = stand_in(name, side_m, np.radians(turn_deg))
    gate, seen, arms = Gate(cell), towel_of(cell), len(cell.manipulators)
    (step,) = read_recipe("half" if arms == 2 else "diagonal").steps
    ends_m = [[(u - 0.5, 0.5 - v) for u, v in (move.pick, move.place)] for move in step]
    moves = tuple(seen.move(*pair) for pair in transform(similarity(np.radians(turn_deg), scale=side_m), ends_m))
    action = plan_action(moves, seen, cell.layout, cell.gripper_poses(), gate.check)
    slowed_to_pass(action.dry_run, gate.check)
    asyncio.run(gate.run(gate.permit(action.plan)))
    assert (action.in_turn, cell.at_home()) == (None, True)
    assert towel_of(cell).area_m2 / seen.area_m2 == pytest.approx(0.5, abs=0.07)
    assert all(section.arm.address is None for section in cell.layout.arms.values())
