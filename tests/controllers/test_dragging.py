"""A cloth that lies where its fold cannot be made is dragged to where it can."""

from dataclasses import replace

import numpy as np
import pytest

from app import Policy, Proposal, load_policy, observe
from app.controllers.options import Options
from app.controllers.running import run_goal
from app.hardware.building import build_cell
from app.models.action import Primitive
from app.models.cloth.cloth import Fabric
from app.models.cloth.mesh import rectangle
from app.models.cloth.pbd import ParticleCloth
from app.models.errors import BadInput
from app.models.evaluation.fold_score import score_fold
from app.models.geometry import similarity
from app.models.goal import Goal
from app.models.goals.dragged import goal_after_drag
from app.models.goals.flat import flat_towel
from app.models.goals.load import load_goal
from app.models.layout import Box
from app.models.motion.primitives import Drag
from app.models.policies.tracker import Tracker
from app.models.records.recording import read_recording
from app.models.tracking.context import Setting


def half_out_of_reach():
    """The one arm reaches to x = 0.29, and two corners of the towel lie beyond that."""
    cell = build_cell("sim-one-arm")
    cell.world.cloth = ParticleCloth(rectangle(0.24, 0.24, 289), Fabric(), similarity(0.1, (0.2, 0)))
    return cell


@pytest.mark.parametrize("picks_m", [[(-0.145, 0.145), (0.145, 0.145)], [(0.145, 0.145)]])
def test_a_drag_slides_the_whole_cloth_without_folding_it(picks_m):
    cloth, picks_m = ParticleCloth(rectangle(0.3, 0.3, 289), Fabric()), np.array(picks_m)
    way_m = 0.15 * picks_m.mean(axis=0) / np.linalg.norm(picks_m.mean(axis=0))
    shifts_m = (cloth.after(Drag(picks_m, picks_m + way_m)).positions_m - cloth.positions_m)[:, :2]
    assert np.linalg.norm(shifts_m - shifts_m.mean(axis=0), axis=1).max() < 0.015
    assert shifts_m.mean(axis=0) == pytest.approx(way_m, abs=0.025)


def test_a_fold_beyond_the_reach_is_made_after_a_drag_and_both_are_recorded(tmp_path):
    cell = half_out_of_reach()
    result = run_goal(Options(cell=cell, goal="all-corners-in", policy="auto", out=tmp_path / "session"))
    cloth, steps = cell.world.cloth, read_recording(result.session).steps
    assert (result.reached, result.problem) == (True, None)
    assert score_fold("all-corners-in", cloth.mesh, cloth.positions_m)["success"]
    assert sorted(step.primitive for step in steps) == ["drag", *["pick-place"] * 4]
    (drag,) = (step for step in steps if step.primitive == "drag")
    assert "dragged first" in drag.turn.verdict.reason and not drag.edited
    assert drag.result.subgoal_index == drag.turn.subgoal_index


def test_a_script_gets_a_drag_only_if_it_names_it_and_the_cloth_is_free_to_go():
    cell = half_out_of_reach()
    seen = observe(replace(cell.world.picture(5), table_from_camera=cell.table_from_camera))
    goal = load_goal("diagonal", seen).subgoals[0]
    fence = {"fence": Box(low_m=(-0.1, -0.4, 0), high_m=(0.05, 0.4, 0.005))}
    walled = cell.layout.model_copy(update={"obstacles": fence, "clearance_m": 0.005})
    both, plain = (load_policy("flow", 1, twin=False, **more) for more in ({"primitives": tuple(Primitive)}, {}))
    assert both.propose(seen, goal, Setting(cell.layout)).primitive == "drag"
    assert both.propose(seen, goal, Setting(cell.layout, fixed_goal=True)).primitive == "pick-place"
    assert both.propose(seen, goal, Setting(walled)).primitive == "pick-place"
    assert plain.propose(seen, goal, Setting(cell.layout)).primitive == "pick-place"

    class Dragger(Policy):
        def propose(self, observation, goal):
            return Proposal((replace(observation.move((0.1, 0), (0, 0)), primitive="drag"),))

    with pytest.raises(BadInput, match="proposed a drag"):
        Tracker(Dragger(), with_twin=False, primitives=[Primitive.PICK_PLACE]).propose(seen, goal)
    with pytest.raises(BadInput, match="no primitive 'fling'"):
        load_policy("flow", primitives=("pick-place", "fling"))


@pytest.mark.parametrize(("turn_rad", "shift_m"), [(0.0, (0.0, 0.0)), (0.2, (0.1, -0.05)), (-0.5, (-0.2, 0.0))])
def test_the_goal_goes_where_the_cloth_went(turn_rad, shift_m):
    towel, slide = flat_towel(0.3, 0.3), similarity(turn_rad, shift_m)
    half = flat_towel(0.3, 0.15).moved(similarity(shift=(0, 0.075)))
    (moved,) = goal_after_drag(Goal("half", (half,)), towel, towel.moved(slide)).subgoals
    assert moved.iou(half.moved(slide)) > 0.97
