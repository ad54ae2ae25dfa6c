import gc
import json
import subprocess
import sys
from types import FunctionType, ModuleType

import numpy as np
import pytest

from app import Frame, load_policy, observe
from app.controllers.options import Options
from app.controllers.running import run_goal
from app.hardware.building import build_cell
from app.models.camera import Intrinsics, Viewpoint, looking_down
from app.models.cloth.cloth import Fabric
from app.models.cloth.mesh import rectangle
from app.models.cloth.pbd import ParticleCloth
from app.models.cloth.render import Scene
from app.models.errors import BadInput
from app.models.evaluation.fold_score import score_fold
from app.models.goals.recipe import towel_goal_names
from app.models.layers import FlowLayer, HeatLayer, KeypointLayer
from app.models.motion.primitives import PickPlace
from app.models.proposal import Call
from tests import paper_cloth

CORNER = PickPlace(np.array([[-0.15, -0.15]]), np.array([[0.05, 0.02]]))
SMALL = PickPlace(np.array([[0.15, 0.15]]), np.array([[0.08, 0.08]]))
HALF = PickPlace(np.array([[-0.15, -0.15], [0.15, -0.15]]), np.array([[-0.15, 0.15], [0.15, 0.15]]))


class Table:
    """A towel under a noisy camera, and a policy that has been shown it flat."""

    def __init__(self, policy="flow", arms=2, **options):
        self.cloth = ParticleCloth(rectangle(0.3, 0.3, 729), Fabric(0.004, 1.3))
        self.scene = Scene(Viewpoint(Intrinsics.centred(640, 480, 600), looking_down(0.7)))
        self.policy = load_policy(policy, arms, **options)
        self.policy.reset(self.see())

    def see(self, cloth=None):
        return observe(self.scene.picture(cloth or self.cloth))

    def goal(self, carry):
        return self.see(self.cloth.after(carry))

    def do(self, carry, goal, really=None):
        """Tell the policy that `carry` was made, and give its answer to the picture afterwards."""
        seen = self.see()
        self.policy.propose(seen, goal)
        self.policy.executed([seen.move(*ends) for ends in zip(*carry.ends_m, strict=True)])
        self.cloth = self.cloth.after(carry if really is None else really)
        return self.policy.propose(self.see(), goal)


def miss_m(moves, carry):
    ends_m = PickPlace.of(moves).ends_m
    return min(np.linalg.norm(order - carry.ends_m, axis=2).max() for order in (ends_m, ends_m[:, ::-1]))


@pytest.mark.parametrize("twin", [True, False])
@pytest.mark.parametrize("carry", [CORNER, SMALL, HALF], ids=["corner", "small", "half"])
def test_it_finds_the_fold_and_its_number_of_arms(carry, twin):
    table = Table(twin=twin)
    proposal = table.policy.propose(table.see(), table.goal(carry))
    assert len(proposal.moves) == carry.arms
    assert miss_m(proposal.moves, carry) < 0.02
    assert {type(layer) for layer in proposal.layers} == {FlowLayer, HeatLayer, KeypointLayer}
    assert {layer.role for layer in proposal.layers if isinstance(layer, HeatLayer)} == {"pick", "place"}


@pytest.mark.parametrize("name", ["flow", "flow-paper"])
def test_flow_is_the_mirror_map_on_pictures_from_another_renderer(name):
    corners = paper_cloth.towel(0.4, 0.3, turn_rad=0.5)
    layers = paper_cloth.folded(corners, corners[0], (0.03, 0.02))
    flat, goal = (observe(paper_cloth.picture(shown, noise_m=0.001)[0]) for shown in ([corners], layers))
    policy = load_policy(name)
    policy.reset(flat)
    flow = policy.propose(flat, goal).layers[0]
    way = (0.03, 0.02) - corners[0]
    moved, still = flow.grid.sample(flow.flow_m, [corners[0] + 0.2 * way, 0.7 * corners[2]])
    assert np.linalg.norm(moved - 0.6 * way) < 0.04 and np.linalg.norm(still) < 0.01


def test_asking_again_gives_the_same_action():
    table = Table()
    goal = table.goal(HALF)
    first, second = (table.policy.propose(table.see(), goal) for _ in range(2))
    assert miss_m(second.moves, PickPlace.of(first.moves)) < 0.004


def test_one_arm_gets_one_move_and_finishes_a_two_arm_fold():
    table = Table(arms=1)
    goal = table.goal(HALF.to(HALF.places_m * (1, 0)))
    for _ in range(3):
        if not (moves := table.policy.propose(table.see(), goal).moves):
            break
        assert len(moves) == 1
        table.policy.executed(moves)
        table.cloth = table.cloth.after(PickPlace.of(moves))
    assert table.see().iou(goal) > 0.93


@pytest.mark.parametrize("policy", ["flow", "human"])
def test_a_good_fold_is_reached_whoever_made_it(policy):
    table = Table(policy)
    proposal = table.do(CORNER, table.goal(CORNER))
    assert proposal.reached and not proposal.moves and proposal.verdict.mean_flow_m < 0.005


@pytest.mark.parametrize(("carry", "held"), [(SMALL, ()), (HALF, (0,))], ids=["small fold", "one of two"])
def test_a_missed_grasp_is_named_and_tried_again(carry, held):
    table = Table()
    proposal = table.do(carry, table.goal(carry), really=carry.only(*held))
    assert proposal.verdict.call is Call.MISSED_GRASP and f"move {carry.arms}" in proposal.verdict.reason
    assert proposal.moves


def test_a_wrong_fold_of_the_right_outline_is_not_reached():
    table = Table("human")
    goal = table.goal(HALF)
    table.do(HALF.to(HALF.places_m * (1, 0)), goal)
    proposal = table.do(PickPlace(HALF.picks_m * (1, 0.47), HALF.places_m * (1, 0.47)), goal)
    assert proposal.verdict.iou > 0.9 and not proposal.reached


def test_a_fold_that_no_action_can_mend_is_stuck():
    table = Table()
    too_far = CORNER.to(np.array([[0.12, 0.11]]))
    proposal = table.do(too_far, table.goal(CORNER.to(np.array([[-0.03, -0.03]]))))
    assert proposal.verdict.call is Call.STUCK and not proposal.moves


def test_the_ghost_shows_what_then_happens():
    table = Table()
    seen, goal = table.see(), table.goal(CORNER)
    table.policy.propose(seen, goal)
    ghost = table.policy.preview([seen.move(*CORNER.ends_m[:, 0])])
    real = goal.grid.resample(goal.mask, ghost.grid) > 0.5
    assert (real & ghost.mask).sum() / (real | ghost.mask).sum() > 0.96 and ghost.iou > 0.96
    assert table.policy.preview([seen.move((0.15, 0.15), (-0.05, -0.05))]).iou < 0.7


def test_the_twin_follows_a_fold_made_by_hand():
    table = Table()
    goal = table.goal(CORNER)
    table.cloth = table.cloth.after(CORNER)
    proposal = table.policy.propose(table.see(), goal)
    assert proposal.reached and "twin" not in proposal.verdict.reason


def test_a_twin_that_no_longer_matches_says_so_and_the_network_goes_on():
    table = Table()
    table.cloth = ParticleCloth(rectangle(0.2, 0.12), Fabric())
    seen = table.see()
    proposal = table.policy.propose(seen, table.goal(PickPlace(np.array([[-0.1, -0.06]]), np.array([[0.0, 0.04]]))))
    assert "twin no longer matches" in proposal.verdict.reason and proposal.moves
    assert table.policy.preview(proposal.moves) is None


def test_nothing_that_a_policy_holds_leads_to_the_simulated_world():
    cell, policy = build_cell("sim"), load_policy("flow")
    assert run_goal(Options(cell=cell, goal="diagonal", policy=policy, record=False)).reached
    cloth = cell.world.cloth
    hidden = {id(thing) for thing in (cell, cell.world, cloth, cloth.fabric, cloth.mesh, cloth.positions_m)}

    def reachable(start):
        seen, waiting = {}, [start]
        while waiting:
            thing = waiting.pop()
            if id(thing) not in seen and not isinstance(thing, type | ModuleType | FunctionType):
                seen[id(thing)] = thing
                waiting += [
                    *gc.get_referents(thing),
                    getattr(thing, "base", None) if isinstance(thing, np.ndarray) else None,
                ]
        return seen

    assert hidden <= reachable(cell).keys()
    assert any(isinstance(thing, ParticleCloth) for thing in reachable(policy).values())
    assert not hidden & reachable(policy).keys()


@pytest.mark.parametrize(("seed", "goal"), list(enumerate(towel_goal_names())))
def test_every_built_in_fold_is_reached_and_is_the_paper_fold(seed, goal):
    cell = build_cell("sim", seed)
    result = run_goal(Options(cell=cell, goal=goal, record=False))
    scores = score_fold(goal, cell.world.cloth.mesh, cell.world.cloth.positions_m)
    assert result.reached and scores["success"] and scores["gap_mm"] < scores["limit_mm"] / 2


@pytest.mark.parametrize("name", ["AllCornersInward", "DoubleTriangle"])
def test_foldsformers_sequences_get_its_actions_within_a_tenth_of_the_side(outside_data, name):
    folder = outside_data / "foldsformer-goals" / name
    actions = json.loads((folder / "actions.json").read_text())
    states = [observe(Frame.load(path)) for path in sorted((folder / "depth").iterdir())]
    policy = load_policy("flow", arms=1)
    policy.reset(states[0])
    for now, goal, pick, place in zip(states, states[1:], actions["pick_px"], actions["place_px"], strict=False):
        (move,) = policy.propose(now, goal).moves
        policy.executed([move])
        assert np.linalg.norm(np.subtract([move.pick_px, move.place_px], [pick, place]), axis=1).max() < 14.1


def test_mistakes_in_a_script_are_named():
    with pytest.raises(BadInput, match="Did you mean 'flow'"):
        load_policy("flwo")
    table = Table()
    with pytest.raises(BadInput, match="through `observe`"):
        table.policy.propose(table.scene.picture(table.cloth), table.see())


def test_importing_the_package_loads_neither_qt_nor_torch():
    script = "import sys; from app import *; print(*{name.split('.')[0] for name in sys.modules})"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "numpy" in loaded and not {"torch", "PySide6"} & set(loaded)
