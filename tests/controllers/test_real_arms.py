"""Folds that two grippers cannot make side by side as they come."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from app import observe
from app.controllers.options import Options
from app.controllers.running import run_goal
from app.hardware.building import build_cell
from app.models.geometry import lifted
from app.models.layout import open_table
from app.models.motion.limits import check_plan
from app.models.motion.planner import fits_together, plan_action
from app.models.motion.primitives import PickPlace


def run(cell, goal):
    cell = build_cell(cell, seed=1, rehearse=True)
    return run_goal(Options(cell=cell, goal=goal, policy="auto", record=False)), cell.world.cloth


def test_two_pandas_bring_a_towels_corners_together_one_at_a_time():
    cell, steps = build_cell("two-pandas", seed=1, rehearse=True), []

    def until_the_third(step):
        """A rehearsal goes on to start over where the judge finds the stack spoiled."""
        steps.append(step)
        if len(steps) == 3:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        run_goal(Options(cell=cell, goal="double-rectangle", policy="auto", record=False), on_step=until_the_third)
    assert [(len(step.moves), step.in_turn) for step in steps] == [(2, False), (1, False), (1, False)]
    cloth = cell.world.cloth
    corners_m = cloth.mesh.carry(0.15 * np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)]), cloth.positions_m)[:, :2]
    assert np.linalg.norm(corners_m[:, None] - corners_m, axis=2).max() < 0.07


def test_wide_hands_turn_to_pass_side_by_side():
    result, _ = run("two-pandas", "two-sides-in")
    assert result.reached and [(len(step.moves), step.in_turn) for step in result.state.steps] == [(2, False)] * 2


@pytest.mark.parametrize(("apart_m", "fits"), [(0.155, False), (0.17, True)])
def test_two_moves_fit_together_if_their_grasps_keep_the_separation(apart_m, fits):
    layout = open_table().model_copy(update={"separation_m": 0.15, "grasp_inset_m": 0.005})
    picks_m = np.array([(apart_m / 2, -0.1), (-apart_m / 2, -0.1)])
    assert fits_together(PickPlace(picks_m, picks_m * (1, -1)), layout) is fits


def test_an_arm_goes_round_its_base_to_a_pick_on_the_far_side():
    cell = build_cell("two-ur5e", rehearse=True)
    cloth, arm = cell.world.cloth, cell.layout.arms["left"]
    beyond_m = arm.base_m + np.array([0.15, -0.3 * np.sign(arm.home.tip_m[1])])
    cloth.lay(cloth.positions_m + lifted(beyond_m - cloth.positions_m[cloth.positions_m[:, 0].argmin(), :2]))
    seen = observe(replace(cell.world.picture(5), table_from_camera=cell.table_from_camera))
    check = partial(check_plan, layout=cell.layout)
    pick_m = seen.outline_m[np.linalg.norm(seen.outline_m - beyond_m, axis=1).argmin()]
    assert np.linalg.norm(np.linspace(arm.home.tip_m[:2], pick_m) - arm.base_m, axis=1).min() < arm.reach_m[0]
    planned = plan_action((seen.move(pick_m, seen.middle_m),), seen, cell.layout, cell.gripper_poses(), check)
    assert planned.arms == ("left",)
