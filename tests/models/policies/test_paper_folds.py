"""Reading a crease from pictures, the twin's gap, and what the arms make of both."""

from itertools import chain, repeat

import numpy as np
import pytest

from app import load_policy, observe
from app.controllers.options import Options
from app.controllers.running import run_goal
from app.hardware.building import build_cell
from app.models.cloth.cloth import Fabric
from app.models.cloth.grasp_faults import Fate
from app.models.cloth.mesh import rectangle
from app.models.cloth.pbd import ParticleCloth
from app.models.evaluation.fold_score import score_fold
from app.models.geometry import lifted, similarity, transform
from app.models.goal import Goal
from app.models.goals.alignment import align_goal
from app.models.goals.creases import crease_between
from app.models.goals.paper_fold import Crease, PaperFold, exact_recipe
from app.models.goals.recipe import read_recipe
from app.models.layout import open_table
from app.models.tracking.flap import Flap
from app.models.tracking.paper import Paper
from tests import paper_cloth

MESH = rectangle(0.3, 0.3, 529)


def see(*layers):
    return observe(paper_cloth.picture(list(layers))[0])


def lying(points_m):
    cloth = ParticleCloth(MESH, Fabric())
    cloth.lay(lifted(points_m))
    return cloth


def test_an_edge_that_a_recipe_turns_by_its_corners_is_one_step():
    assert [len(step) for step in read_recipe("corners-edges-in").steps] == [1, 1, 1, 1]
    assert [len(step) for step in exact_recipe("corners-edges-in").steps] == [1, 1, 2]


@pytest.mark.parametrize("seed", range(4))
def test_the_crease_is_read_from_two_outlines(seed):
    rng = np.random.default_rng(seed)
    corners = paper_cloth.towel(0.4, 0.3, turn_rad=rng.uniform(0, np.pi))
    place_m = rng.uniform(-0.05, 0.05, 2)
    flat, true = see(corners), Crease.between(corners[0], place_m)
    crease = crease_between(flat, see(*paper_cloth.folded(corners, corners[0], place_m)), flat.size_m)
    assert crease.towards @ true.towards > np.cos(np.radians(1)) and abs(true.depths_m(crease.point_m)) < 0.004
    assert crease_between(flat, flat, flat.size_m) is None


@pytest.mark.parametrize(("place_m", "meant_m"), [((0.006, -0.005), (0, 0)), ((0.03, -0.02), (0.03, -0.02))])
def test_a_corner_is_meant_for_the_middle_only_if_it_is_shown_near_it(place_m, meant_m):
    corner_m = np.array([-0.15, -0.15])
    flap = Flap.over(Crease.between(corner_m, np.array(place_m)), Paper.of(flat := lying(MESH.rest_m)))
    assert flap.carry(flat).ends_m[:, 0] == pytest.approx(np.array([corner_m, meant_m]), abs=1e-4)


@pytest.mark.parametrize("short_m", [0.0, 0.04, 0.1])
def test_the_twins_gap_is_the_scoreboards_wherever_the_cloth_lies(short_m):
    paper = Paper(MESH, PaperFold.of(exact_recipe("half"), MESH).vertices_m)
    made_m = Crease(np.array([0, short_m / 2]), np.array([0.0, -1.0])).fold(MESH.rest_m)
    cloth = lying(transform(similarity(1.0, (0.2, -0.1)), made_m))
    assert 1000 * paper.gap_m(cloth) == pytest.approx(score_fold("half", MESH, cloth.positions_m)["gap_mm"], abs=1)


def test_of_equal_placements_the_one_that_the_arms_can_reach_is_taken():
    arms = {name: arm.model_copy(update={"reach_m": (0, 1.0)}) for name, arm in open_table().arms.items()}
    layout, corners = open_table().model_copy(update={"arms": arms}), paper_cloth.towel(0.3, 0.3)
    flat = see(corners)
    # The arms stand at x = ±0.9, so neither can carry a corner all the way along x.
    along_x = see(*paper_cloth.folded(corners, np.array([-0.15, 0.0]), (0.15, 0.0)))
    goal = Goal("half", (along_x,), flat)
    assert align_goal(goal, flat, flat) is goal
    width_m, length_m = np.ptp(align_goal(goal, flat, flat, layout).subgoals[0].outline_m, axis=0)
    assert (width_m, length_m) == pytest.approx((0.3, 0.15), abs=0.01)


@pytest.mark.parametrize(("policy", "reached"), [("auto", True), ("flow", False)])
def test_auto_alone_starts_over_when_its_actions_run_out(policy, reached):
    cell = build_cell("sim")
    cell.world.cloth.fingers.fates = chain([Fate(missed=True)] * 3, repeat(Fate()))
    result = run_goal(Options(cell=cell, goal="diagonal", policy=load_policy(policy), record=False))
    assert (result.reached, result.actions) == (reached, 3 + reached)
    assert score_fold("diagonal", cell.world.cloth.mesh, cell.world.cloth.positions_m)["success"] is reached
