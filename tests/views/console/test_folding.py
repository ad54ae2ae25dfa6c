import json

import numpy as np
import pytest

from app.controllers.loop.state import Phase
from app.models.proposal import Call
from app.views.console.canvas.legends import ColorScale, ColorWheel
from app.views.console.canvas.overlays import Ghost, Keypoints, Limit, MoveArrow, Outline


def coverage(desk):
    return desk.state.observation.area_m2 / desk.state.flat.area_m2


async def test_enter_folds_a_towel_by_policy(open_desk):
    desk = await open_desk(policy="flow", goal="half")
    docks = desk.console.docks
    assert all(desk.overlays(kind) for kind in (Outline, Keypoints, MoveArrow, Ghost, Limit))
    assert isinstance(docks.flow.legend, ColorWheel)
    assert all(isinstance(panel.legend, ColorScale) for panel in (docks.depth, docks.pick, docks.place))

    for _ in range(3):
        await desk.press("Return")

    assert desk.state.progress.reached
    assert desk.state.observation.iou(desk.state.subgoal) >= 0.9
    assert docks.strip.item(0).text() == "1 · done"
    assert docks.timeline.topLevelItemCount() == len(desk.state.steps)
    assert docks.plot.iou.getData()[1][[0, -1]] == pytest.approx([0.5, 0.95], abs=0.07)


async def test_two_clicks_fold_with_one_arm(open_desk):
    desk = await open_desk(cell="sim-one-arm")
    await desk.click(*desk.towel_px((0, 0), (1, 1)))
    await desk.push(desk.console.top_bar.confirm)

    assert [len(step.arms) for step in desk.state.steps] == [1]
    assert coverage(desk) == pytest.approx(0.5, abs=0.07)


async def test_four_clicks_fold_with_two_labelled_arms(open_desk):
    desk = await open_desk()
    await desk.click(*desk.towel_px((0, 0), (1, 0), (0, 1), (1, 1)))
    if not desk.state.offer:  # The arms face each other, so they fold along one of the towel's two axes.
        await desk.click(*desk.towel_px((0, 0), (0, 1), (1, 0), (1, 1)))
    assert {arrow.arm for arrow in desk.overlays(MoveArrow)} == {"left", "right"}

    await desk.press("Return")

    assert desk.console.docks.timeline.topLevelItem(0).text(2) in ("left + right", "right + left")
    assert coverage(desk) == pytest.approx(0.5, abs=0.07)


async def test_a_dragged_place_moves_the_ghost_and_is_undone_in_one_step(open_desk):
    desk = await open_desk(goal="diagonal")
    pick, place, centre = desk.towel_px((0, 0), (1, 1), (0.5, 0.5))
    await desk.click(pick, place)
    whole_fold = desk.state.ghost

    await desk.drag(place, centre)
    assert desk.state.moves[0].place_px == pytest.approx(centre, abs=1.5)
    assert desk.state.moves[0].pick_px == pytest.approx(pick, abs=1.5)
    assert desk.state.ghost.mask.sum() * desk.state.ghost.grid.cell_m**2 > (
        1.5 * whole_fold.mask.sum() * whole_fold.grid.cell_m**2
    )

    await desk.press("Ctrl+Z")
    assert desk.state.moves[0].place_px == pytest.approx(place, abs=1.5)
    await desk.press("Ctrl+Shift+Z")
    assert desk.state.moves[0].place_px == pytest.approx(centre, abs=1.5)


async def test_a_rejected_action_cannot_be_confirmed_until_it_is_brought_back(open_desk):
    desk = await open_desk()
    await desk.click(*desk.towel_px((0, 0), (1, 1)))
    await desk.push(desk.console.top_bar.reject)
    await desk.press("Return")
    assert not desk.overlays(MoveArrow)
    assert not desk.state.steps

    await desk.press("Ctrl+Z")
    assert desk.console.top_bar.confirm.isEnabled()


async def test_a_click_off_the_cloth_is_named_and_moves_nothing(open_desk):
    desk = await open_desk()
    await desk.click((20, 240))
    assert "cloth" in desk.error
    await desk.press("Return")
    assert not desk.state.steps

    await desk.click(*desk.towel_px((0, 0), (1, 1)))
    assert not desk.error
    assert desk.state.can_confirm


async def test_a_place_out_of_reach_is_named_and_moves_nothing(open_desk):
    desk = await open_desk(cell="sim-one-arm")
    (arm,) = desk.state.layout.arms.values()
    beyond_m = arm.base_m * (1 - (arm.reach_m[1] + 0.03) / np.linalg.norm(arm.base_m))
    await desk.click(*desk.towel_px((0, 0)), desk.state.flat.viewpoint.to_pixels([*beyond_m, 0]))
    assert "reach" in desk.error

    await desk.press("Return")
    assert not desk.state.steps


async def test_the_operator_skips_selects_and_overrules_subgoals(open_desk):
    desk = await open_desk(goal="double-triangle")
    strip = desk.console.docks.strip

    def labels():
        return [strip.item(row).text() for row in range(strip.count())]

    await desk.press("]")
    assert labels() == ["1 · skipped", "2 · now"]
    await desk.tap(desk.spot(strip.viewport(), strip.visualItemRect(strip.item(0)).center()))
    await desk.settle()
    assert labels() == ["1 · now", "2 · next"]
    await desk.press("Y")
    assert labels() == ["1 · done", "2 · now"]
    await desk.press("N")
    assert labels() == ["1 · now", "2 · next"]


async def test_running_to_the_end_needs_no_confirmation_in_simulation(open_desk):
    desk = await open_desk(policy="flow", goal="diagonal", cell="sim-one-arm")
    await desk.push(desk.console.top_bar.run)

    assert desk.console.banners.verdict.title == "Reached"
    assert coverage(desk) == pytest.approx(0.5, abs=0.07)


async def test_a_goal_is_captured_fold_by_fold_and_followed_after_being_dropped(open_desk, tmp_path):
    desk = await open_desk()
    folder = tmp_path / "pliage en côin"
    await desk.press("Ctrl+K")
    await desk.click(*desk.towel_px((0, 0), (0.5, 0.5)))
    await desk.press("Return")
    await desk.press("K")
    assert desk.state.phase is Phase.CAPTURING
    await desk.give_path("Ctrl+S", folder)
    assert sorted(path.name for path in folder.iterdir()) == ["1", "start"]

    await desk.press("Ctrl+Shift+G")
    await desk.press("Ctrl+N")
    (folder / "notes.txt").write_text("a stray file")
    await desk.drop(folder)

    assert desk.console.top_bar.goal.placeholderText() == folder.name
    assert desk.state.proposal.verdict.call is Call.FOLD
    assert desk.state.observation.iou(desk.state.subgoal) == pytest.approx(7 / 8, abs=0.04)


async def test_a_bad_goal_is_named_in_plain_text_and_the_old_one_stays(open_desk, tmp_path):
    desk = await open_desk(goal="half")
    picture = tmp_path / "<b>cut.png"
    picture.write_bytes(b"\x89PNG")
    await desk.drop(picture)

    assert "<b>cut.png" in desk.error
    assert desk.console.top_bar.goal.placeholderText() == "half"


async def test_mask_tools_mark_the_picture_instead_of_picking(open_desk):
    desk = await open_desk()
    (centre,) = desk.towel_px((0.5, 0.5))
    await desk.press("2")
    await desk.click(centre)
    await desk.press("4")
    await desk.drag((30, 8), (610, 470))

    assert desk.state.pick_px is None
    assert desk.state.hints.on_cloth_px[0] == pytest.approx(centre, abs=1.5)
    assert desk.state.hints.region_px[2] == pytest.approx((610, 470), abs=1.5)
    await desk.click(centre)
    assert desk.state.pick_px == pytest.approx(centre, abs=1.5)

    await desk.press("Ctrl+Backspace")
    assert not desk.state.hints.on_cloth_px
    assert desk.state.hints.region_px is None


@pytest.mark.parametrize("cloth", ["template_square", "rectangle"])
async def test_real_frames_as_camera_and_goal_give_the_fold_that_was_made(open_desk, outside_data, cloth):
    frames = outside_data / "frames" / "trtm"
    (pair,) = [each for each in json.loads((frames / "folds.json").read_text())["pairs"] if each["cloth"] == cloth]
    desk = await open_desk()
    await desk.give_path("Ctrl+Shift+F", frames / cloth)
    await desk.choose("Ctrl+P", "flow")
    await desk.drop(frames / pair["folded"])
    assert desk.console.top_bar.mode.text() == "REPLAY"

    arrows = np.array([(arrow.pick_px, arrow.place_px) for arrow in desk.overlays(MoveArrow)])
    assert len(arrows) == len(pair["moved"])
    assert min(worst_miss(arrows, truth) for truth in true_folds(pair)) <= 0.1 * side_px(pair)

    await desk.press("PgDown")
    assert desk.state.replay[0] == 1


def flat_corners(pair):
    return np.array([corner["flat"] for corner in pair["moved"] + pair["fixed"]])


def side_px(pair):
    return np.ptp(flat_corners(pair), axis=0).max()


def true_folds(pair):
    """(moves, 2, 2): picks and places in the flat picture. A towel turned by a half turn folds just as well."""
    flat, folded = (np.array([corner[key] for corner in pair["fixed"]]) @ (1, 1j) for key in ("flat", "folded"))
    turn = np.exp(1j * np.angle(np.vdot(folded - folded.mean(), flat - flat.mean())))
    moves = np.array([(corner["flat"], corner["folded"]) for corner in pair["moved"]]) @ (1, 1j)
    moves[:, 1] = flat.mean() + turn * (moves[:, 1] - folded.mean())
    centre = flat_corners(pair).mean(axis=0) @ (1, 1j)
    turns = (1, 1j, -1, -1j) if pair["cloth"] == "template_square" else (1, -1)
    return [np.dstack([each.real, each.imag]) for each in (centre + turn * (moves - centre) for turn in turns)]


def worst_miss(arrows, truth):
    return min(np.linalg.norm(order - truth, axis=-1).max() for order in (arrows, arrows[::-1]))
