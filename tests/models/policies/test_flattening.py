from dataclasses import replace

import numpy as np
import pytest
import torch

from app import Frame, load_policy, observe
from app.controllers.options import Options
from app.controllers.running import run_goal
from app.hardware.building import build_cell
from app.models.camera import Intrinsics, Viewpoint, looking_down
from app.models.cloth.cloth import Fabric
from app.models.cloth.mesh import rectangle
from app.models.cloth.overhead import coverage
from app.models.cloth.pbd import ParticleCloth
from app.models.cloth.random_states import crumple
from app.models.cloth.render import Scene
from app.models.errors import BadInput, ClothOutOfView
from app.models.geometry import lifted, similarity, transform
from app.models.goals.flat import flat_towel
from app.models.layers import DenoisingLayer, GraphLayer, HeatLayer
from app.models.layout import open_table
from app.models.motion.planner import plan_action
from app.models.motion.primitives import PickPlace
from app.models.motion.waypoints import GripperPoses
from app.models.networks.diffusion import LEVELS, signal_shares
from app.models.records.reading import read_events
from app.models.tracking.context import Setting
from tests.command_line import command

LEARNED = ["diffusion", "transporter", "two-stream"]


def towel(shift_m=(0, 0)):
    return ParticleCloth(rectangle(0.3, 0.3, 441), Fabric(0.003, 1.4), similarity(0.2, shift_m))


def see(cloth):
    return observe(Scene(Viewpoint(Intrinsics.centred(480, 360, 400), looking_down(0.7))).picture(cloth))


def heap(seed=0):
    crumple(cloth := towel(), np.random.default_rng(seed))
    return cloth


def registered(name, arms=1):
    policy = load_policy(name, arms, twin=False)
    policy.reset(see(towel()))
    return policy


def flatten(policy, cloth):
    """The cloth where the policy stops, and its verdicts."""
    verdicts = []
    for _ in range(21):
        verdicts.append((proposal := policy.propose(see(cloth), None, Setting(truth=cloth))).verdict)
        if not proposal.moves:
            break
        cloth = cloth.after(PickPlace.of(proposal.moves))
        policy.executed(proposal.moves)
    return cloth, verdicts


@pytest.mark.parametrize("name", ["auto", "oracle", *LEARNED])
def test_a_heap_is_flattened_and_then_left_alone(name):
    cloth, verdicts = flatten(registered(name), start := heap())
    assert coverage(cloth) > 0.95
    assert [verdict.call for verdict in verdicts].index("reached") == len(verdicts) - 1
    assert (verdicts[0].coverage, verdicts[-1].coverage) == pytest.approx((coverage(start), coverage(cloth)), abs=0.02)
    assert verdicts[0].improvement == 0
    assert verdicts[-1].improvement > 0.9


def test_a_cloth_that_was_never_registered_is_flattened_too():
    cloth, verdicts = flatten(load_policy("auto", 1), heap(1))
    assert coverage(cloth) > 0.92
    assert (verdicts[-1].call, verdicts[-1].coverage) == ("reached", None)


@pytest.mark.parametrize("name", LEARNED)
def test_the_same_weights_fold(name):
    wanted = PickPlace(towel().positions_m[:1, :2], np.zeros((1, 2)))
    [move] = registered(name).propose(see(towel()), see(towel().after(wanted))).moves
    assert np.linalg.norm(PickPlace.of([move]).ends_m - wanted.ends_m, axis=2).max() < 0.02


@pytest.mark.parametrize("name", ["auto", "diffusion"])
def test_an_action_that_changed_nothing_is_not_made_again(name):
    policy, seen, tried = registered(name), see(heap()), []
    for _ in range(3):
        proposal = policy.propose(seen, None)
        assert proposal.moves == policy.propose(seen, None).moves
        tried.append(PickPlace.of(proposal.moves).ends_m)
        policy.executed(proposal.moves)
    assert "changed nothing" in proposal.verdict.reason
    assert min(np.linalg.norm(tried[k] - tried[k - 1], axis=2).max() for k in range(3)) > 0.015


@pytest.mark.parametrize("arms", [1, 2])
def test_a_cloth_that_is_partly_out_of_view_is_pulled_back_but_not_folded(arms):
    policy, cloth = registered("auto", arms), towel((0.05, 0.22))
    with pytest.raises(ClothOutOfView, match="top edge"):
        policy.propose(see(cloth), see(towel()))
    proposal = policy.propose(see(cloth), None)
    assert (proposal.reached, len(proposal.moves)) == (False, arms)
    assert see(cloth.after(PickPlace.of(proposal.moves))).cut_off is None


def test_drags_end_within_the_cells_workspace():
    layout, seen, policy = open_table(1), see(heap()), registered("auto")
    free_m = np.abs(PickPlace.of(policy.propose(seen, None).moves).places_m).max()
    edge_m = 0.9 * free_m
    box = layout.workspace.model_copy(update={"low_m": (-edge_m, -edge_m, 0), "high_m": (edge_m, edge_m, 1)})
    setting = Setting(layout.model_copy(update={"workspace": box}))
    assert np.abs(PickPlace.of(policy.propose(seen, None, setting).moves).ends_m).max() < edge_m


@pytest.mark.parametrize("name", ["auto", "transporter"])
def test_some_drags_are_lifted_high_but_never_out_of_the_workspace(name):
    layout, policy, heaps = open_table(1), registered(name), [see(heap(seed)) for seed in range(6)]

    def proposals(setting=None):
        return [policy.propose(seen, None, setting).moves for seen in heaps]

    assert max(moves[0].lift_m / PickPlace.of(moves).length_m for moves in proposals()) > 0.45
    assert max(moves[0].lift_m for moves in proposals()) > 0.1
    box = layout.workspace.model_copy(update={"high_m": (0.8, 0.8, 0.1)})
    for seen, moves in zip(heaps, proposals(Setting(layout.model_copy(update={"workspace": box}))), strict=True):
        plan = plan_action(moves, seen, layout, GripperPoses.at_home(layout), lambda _: None).plan
        assert plan.tips_m[plan.closed, 2].max() < 0.1


@pytest.mark.parametrize("turn_rad", [0.2, 2.5])
def test_after_three_vain_tries_at_a_flat_hem_the_cloth_beside_it_is_drawn_over_it(turn_rad):
    cloth = ParticleCloth(rectangle(0.3, 0.3, 289), Fabric(0.004, spring=0, starched=True))
    x, y = cloth.mesh.rest_m.T
    hem, table_from_cloth = x > 0.1, similarity(turn_rad)
    folded_m = np.column_stack([np.where(hem, 0.1875 - x, x), y])
    cloth.lay(lifted(transform(table_from_cloth, folded_m), 0.002 + 0.004 * hem))
    policy, seen = registered("auto"), see(cloth)
    for _ in range(3):
        policy.executed(policy.propose(seen, None).moves)
    carry = PickPlace.of(policy.propose(seen, None).moves)
    pick_m, place_m = transform(np.linalg.inv(table_from_cloth), carry.ends_m[:, 0])
    assert 0 < pick_m[0] < folded_m[hem, 0].min()
    assert place_m - pick_m == pytest.approx((0.165, 0), abs=0.02)


def test_a_stalled_heap_that_shows_no_heights_still_gets_a_drag():
    policy, seen = registered("auto"), see(heap())
    seen = replace(seen, height_m=np.zeros_like(seen.height_m))
    for _ in range(5):
        moves = policy.propose(seen, None).moves
        assert moves
        policy.executed(moves)


def test_each_policy_shows_its_evidence():
    def layers(name, kind):
        proposal = registered(name).propose(see(heap()), None)
        return proposal.moves[0], [layer for layer in proposal.layers if isinstance(layer, kind)]

    move, (picks, *places) = layers("transporter", HeatLayer)
    assert (picks.role, {each.role for each in places}, len(places)) == ("pick", {"place"}, 6)
    assert np.linalg.norm(np.subtract(places[0].for_pick_m, move.pick_m[:2])) < 0.015

    _, [denoising] = layers("diffusion", DenoisingLayer)
    first, last = (
        [see(heap()).distance_to_cloth_m(pick) for pick in step[:, 0]] for step in denoising.ends_m[[0, -1], :8]
    )
    assert np.median(first) > 0.03 > 3 * np.median(last)

    _, [graph] = layers("two-stream", GraphLayer)
    rises_m = np.abs(np.diff(graph.points_m[graph.edges, 2]))
    assert rises_m[~graph.in_fabric].mean() > rises_m[graph.in_fabric].mean()


def test_the_noise_schedule_is_a_squared_cosine():
    assert signal_shares(torch.tensor([0, LEVELS / 2, LEVELS])).tolist() == pytest.approx([1, 0.494, 0], abs=0.001)


def test_the_oracle_is_refused_outside_a_simulated_cell(tmp_path):
    with pytest.raises(BadInput, match="true state"):
        load_policy("oracle").propose(see(heap()), None)
    see(heap()).frame.save(tmp_path / "frame")
    with pytest.raises(BadInput, match="true state"):
        run_goal(Options(cell=tmp_path / "frame", goal="flatten", policy="oracle", record=False))


def test_a_fold_starts_from_a_heap_and_is_aligned_to_the_flattened_cloth(tmp_path):
    result = command("run", "double-triangle", "--start", "crumpled", "--out", tmp_path / "session")
    assert result["reached"]
    assert result["iou"] > 0.85
    steps = command("show", tmp_path / "session")["steps"]
    assert (steps[0]["subgoal"], steps[0]["acted_by"]) == (0, "transporter")
    assert (steps[-1]["subgoal"], steps[-1]["acted_by"]) == (2, "flow")
    assert [event.kind for event in read_events(tmp_path / "session")].count("registration") == 1


def test_a_typed_size_registers_a_cloth_that_is_never_seen_flat():
    assert flat_towel(0.4, 0.25).area_m2 == pytest.approx(0.1, rel=0.01)
    with pytest.raises(BadInput, match="metres, not 300"):
        flat_towel(300, 300)
    cell = build_cell("sim-one-arm", 0, False, None)
    cell.crumple_cloth(np.random.default_rng(3))
    assert run_goal(Options(cell=cell, goal="flatten", flat=flat_towel(0.3, 0.3), record=False)).reached
    assert coverage(cell.true_cloth()) > 0.95


@pytest.mark.parametrize("name", ["auto", *LEARNED])
@pytest.mark.parametrize("cloth", ["rectangle", "template_square", "shirt"])
def test_real_heaps_are_picked_on_the_cloth_and_flat_ones_are_called_flat(real_cloths, name, cloth):
    policy = load_policy(name, 1)
    for number, seen in enumerate(real_cloths[cloth]):
        policy.reset(None)
        proposal = policy.propose(seen, None)
        assert (proposal.reached, len(proposal.moves)) == (number == 0, number > 0)
        for x, y in (np.round(move.pick_px).astype(int) for move in proposal.moves):
            assert seen.frame.mask[y, x]


@pytest.fixture(scope="module")
def real_cloths(outside_data):
    folders = [folder for folder in (outside_data / "frames/trtm").iterdir() if folder.is_dir()]
    return {folder.name: [observe(Frame.load(path)) for path in sorted(folder.iterdir())] for folder in folders}
