from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.hardware.cell_file import read_cell_file
from app.models.camera import Intrinsics, looking_down
from app.models.errors import BadInput, UnsafeMotion
from app.models.frame import Frame
from app.models.geometry import similarity, transform
from app.models.grid import Grid
from app.models.layout import Box
from app.models.motion.limits import check_plan
from app.models.motion.planner import plan_action
from app.models.motion.primitives import carrying_arcs
from app.models.motion.waypoints import GripperPoses
from app.models.observation import Observation
from app.models.perception.change import cloth_changed

TWO_ARMS, ONE_ARM = read_cell_file("sim"), read_cell_file("sim-one-arm")
FRAME = Frame(
    intrinsics=Intrinsics.centred(8, 8, 10), color=np.zeros((8, 8, 3), np.uint8), table_from_camera=looking_down(0.7)
)
MASK = np.pad(np.ones((150, 150), bool), 25)
TOWEL = Observation(Grid.around((0, 0), 0.4, 200), MASK, MASK * np.float32(0.003), None, FRAME)
"""30 cm square and 3 mm thick, in the middle of the table."""
HALF = [((-0.14, -0.14), (-0.14, 0.14)), ((0.14, -0.14), (0.14, 0.14))]


def planned(ends, layout=TWO_ARMS, towel=TOWEL):
    moves = tuple(towel.move(*pair) for pair in ends)
    return plan_action(moves, towel, layout, GripperPoses.at_home(layout), partial(check_plan, layout=layout))


def carried(plan, arm):
    """The waypoints from a grasp to its release."""
    held = np.flatnonzero(plan.closed[:, arm])
    return plan.tips_m[held[0] : held[-1] + 2]


def test_the_cloth_is_carried_along_the_arcs_from_the_floor_to_above_what_lies_there():
    action = planned(HALF)
    arcs_m = carrying_arcs([(*pick, 0) for pick, _ in HALF], [(*place, 0.006) for _, place in HALF])
    np.testing.assert_allclose(carried(action.plan, 0), arcs_m, atol=1e-6)
    assert action.arms == ("left", "right")
    assert (action.plan.closed[:, 0] == action.plan.closed[:, 1]).all()
    assert GripperPoses.along(action.plan, -1).is_near(GripperPoses.at_home(TWO_ARMS), 1e-9, 1e-9)


def test_a_corner_laid_on_a_corner_is_released_two_layers_up():
    plan = planned([((-0.152, -0.152), (0.152, 0.152))], ONE_ARM).plan
    assert carried(plan, 0)[-1, 0, 2] == pytest.approx(0.006)


def test_the_descent_ends_on_contact_and_is_slow_from_20_mm_above_the_cloth():
    plan = planned(HALF).plan
    grasp = plan.closed[:, 0].argmax()
    np.testing.assert_allclose(plan.tips_m[grasp - 1] - plan.tips_m[grasp], [(0, 0, 0.023)] * 2)
    assert plan.descents_to(grasp) == plan.descents_to(grasp - 1) == pytest.approx({0: 0.018, 1: 0.018})
    assert plan.times_s[grasp] - plan.times_s[grasp - 1] >= 0.4


def test_each_move_goes_to_the_arm_on_its_side():
    assert planned(HALF[::-1]).arms == ("right", "left")
    assert planned(HALF[1:]).arms == ("right",)


@given(st.floats(-np.pi, np.pi), st.sampled_from([2 / 3, 1]), st.floats(-0.02, 0.02), st.floats(-0.02, 0.02))
def test_two_arms_fold_a_20_or_30_cm_towel_in_any_pose_together(turn_rad, scale, x_m, y_m):
    pose = similarity(turn_rad, (x_m, y_m), scale)
    for ends in (HALF, [((0, -0.14), (0, 0.14)), ((0.14, -0.14), (0.14, 0.14))]):
        action = planned(transform(pose, ends), towel=TOWEL.moved(pose))
        assert action.in_turn is None
        assert np.abs(action.plan.yaws_rad).max() <= np.pi / 2 + 1e-9


@given(st.floats(-np.pi, np.pi), st.floats(-np.pi, np.pi), st.sampled_from([TWO_ARMS, ONE_ARM]))
def test_the_shipped_cells_reach_every_corner_of_their_towel(turn_rad, bearing_rad, layout):
    pose = similarity(turn_rad, layout.simulated.shift_m * np.array([np.cos(bearing_rad), np.sin(bearing_rad)]))
    for corner in product((-0.15, 0.15), repeat=2):
        ends = transform(pose, [corner, np.negative(corner)])
        assert len(planned([ends], layout, TOWEL.moved(pose)).arms) == 1


def test_places_a_little_too_far_apart_are_pulled_together():
    action = planned([((-0.14, -0.14), (-0.145, 0.14)), ((0.14, -0.14), (0.145, 0.14))])
    np.testing.assert_allclose(carried(action.plan, 0)[-1, :, 0], (-0.14, 0.14))


@pytest.mark.parametrize(
    ("ends", "layout", "reason"),
    [
        ([((-0.14, -0.14), (-0.01, 0)), ((0.14, 0.14), (0.01, 0))], TWO_ARMS, "within 60 mm"),
        ([((-0.1, 0), (0.1, 0.05)), ((0.1, 0), (-0.1, -0.05))], TWO_ARMS, "cross"),
        ([((-0.14, -0.14), (-0.2, 0.14)), ((0.14, -0.14), (0.2, 0.14))], TWO_ARMS, "stretch"),
        (HALF, ONE_ARM, "one arm"),
    ],
)
def test_moves_that_cannot_be_made_together_are_made_in_turn(ends, layout, reason):
    action = planned(ends, layout)
    plan = action.plan
    assert reason in action.in_turn
    assert plan.closed.sum(axis=1).max() == 1
    released_m = plan.tips_m[1:][plan.closed[:-1] & ~plan.closed[1:]]
    np.testing.assert_allclose(released_m[:, :2], [place for _, place in ends], atol=1e-9)


@pytest.mark.parametrize(("grasp_yaw", "direction"), [("across-edge", (0, 1)), ("along-move", (0.6, 0.8))])
def test_the_fingers_close_across_the_edge_or_along_the_move(grasp_yaw, direction):
    plan = planned([((-0.1, -0.145), (-0.04, -0.065))], TWO_ARMS.model_copy(update={"grasp_yaw": grasp_yaw})).plan
    yaw_rad = plan.yaws_rad[plan.closed][0]
    assert abs(np.dot((np.cos(yaw_rad), np.sin(yaw_rad)), direction)) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(
    ("ends", "error", "words"),
    [
        (((0.18, 0), (0, 0)), BadInput, "pick is off the cloth, by 31 mm"),
        (((0, 0), (0.35, 0)), UnsafeMotion, r"place at \(350, 0\) mm is out of reach"),
        (((0, 0), (0, 0.45)), UnsafeMotion, "leave the workspace"),
        (((0, 0), (np.nan, 0)), BadInput, "finite"),
    ],
)
def test_a_move_that_cannot_be_made_is_refused_by_name(ends, error, words):
    with pytest.raises(error, match=words):
        planned([ends], ONE_ARM)


def test_a_shift_or_a_hand_changes_the_cloth_and_noise_does_not():
    hand_m = TOWEL.height_m.copy()
    hand_m[80:110, 80:110] = 0.05
    noisy_m = TOWEL.height_m + np.random.default_rng(0).normal(0, 0.008, MASK.shape).astype(np.float32)
    assert cloth_changed(TOWEL, TOWEL.moved(similarity(shift=(0.012, 0))))
    assert cloth_changed(TOWEL, replace(TOWEL, height_m=hand_m))
    assert not cloth_changed(TOWEL, replace(TOWEL.moved(similarity(shift=(0.003, 0.003))), height_m=noisy_m))


@given(st.floats(-np.pi, np.pi), st.sampled_from([-0.15, -0.05, 0.15]), st.floats(-0.1, 0.1), st.floats(0, 0.14))
def test_an_inset_pick_lies_inside_the_cloth_and_makes_the_same_fold(turn_rad, pick_x_m, place_x_m, place_y_m):
    pose = similarity(turn_rad)
    ends_m = [(pick_x_m, -0.15), (place_x_m, place_y_m)]
    layout = ONE_ARM.model_copy(update={"grasp_inset_m": 0.006})
    way_m = carried(planned([transform(pose, ends_m)], layout, TOWEL.moved(pose)).plan, 0)
    pick_m, place_m = transform(np.linalg.inv(pose), way_m[[0, -1], 0, :2])
    assert 0.142 < np.abs(pick_m).max() < 0.1441
    assert np.linalg.norm(pick_m - ends_m[0]) < 0.011
    across = np.subtract(*ends_m) / np.linalg.norm(np.subtract(*ends_m))
    np.testing.assert_allclose(place_m, pick_m - 2 * across * ((pick_m - np.mean(ends_m, axis=0)) @ across), atol=1e-6)


def test_a_pick_well_inside_the_cloth_stays_where_it_is():
    plan = planned([((0.01, 0.1), (0, -0.1))], ONE_ARM.model_copy(update={"grasp_inset_m": 0.006})).plan
    np.testing.assert_allclose(carried(plan, 0)[[0, -1], 0, :2], [(0.01, 0.1), (0, -0.1)], atol=1e-9)


def test_each_arm_grasps_at_its_own_tilted_floor_less_its_press_and_goes_no_lower():
    touched_m = tuple((x, y, 0.02 * x - 0.001) for x, y in product((-0.2, 0.2), repeat=2))
    left = TWO_ARMS.arms["left"].model_copy(update={"floor_points_m": touched_m, "press_m": 0.002})
    layout = TWO_ARMS.model_copy(update={"arms": TWO_ARMS.arms | {"left": left}})
    plan = planned(HALF, layout).plan
    np.testing.assert_allclose(carried(plan, 0)[[0, -1], :, 2], [(-0.0058, 0), (0.0022, 0.006)], atol=1e-6)
    plan.tips_m[plan.closed[:, 0].argmax(), 0, 2] -= 0.0005
    with pytest.raises(UnsafeMotion, match="'left' would go below its floor"):
        check_plan(replace(plan, times_s=2 * plan.times_s), layout)


def test_a_tip_keeps_clear_of_an_obstacle():
    layout = ONE_ARM.model_copy(update={"obstacles": {"cup": Box(low_m=(0.2, -0.03, 0), high_m=(0.26, 0.03, 0.1))}})
    planned([((0, 0), (0.165, 0))], layout)
    with pytest.raises(UnsafeMotion, match="too near the obstacle 'cup'"):
        planned([((0, 0), (0.175, 0))], layout)


def test_an_arc_is_lowered_to_pass_under_an_obstacle_unless_the_move_gives_its_height():
    lamp = Box(low_m=(-0.2, -0.01, 0.12), high_m=(0.2, 0.01, 0.13))
    layout = TWO_ARMS.model_copy(update={"obstacles": {"lamp": lamp}})
    action = planned(HALF, layout)
    assert action.in_turn is None and 0.06 < carried(action.plan, 0)[..., 2].max() < 0.09
    moves = tuple(replace(TOWEL.move(*pair), lift_m=0.11) for pair in HALF)
    with pytest.raises(UnsafeMotion, match="lamp"):
        plan_action(moves, TOWEL, layout, GripperPoses.at_home(layout), partial(check_plan, layout=layout))
