"""The manual's first fold, step by step, with the keys that the manual gives and nothing but keys and the mouse."""

import re
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication

from app.controllers.loop.state import Mark
from app.models.geometry import transform
from app.views.console.canvas.overlays import Ghost, MoveArrow
from app.views.console.replay.window import ReplayWindow
from tests.views.console.desk import until
from tests.views.console.test_replay import Viewer

PAGE = (Path(__file__).parents[3] / "docs/start.md").read_text(encoding="utf-8")
TOUR = PAGE.partition("## Your first fold")[2].partition("\n## ")[0]
STEPS = [re.findall(r"`([^`]+)`", step) for step in re.findall(r"^\d\. (.*(?:\n   .*)*)", TOUR, re.MULTILINE)]


async def test_each_step_of_the_tour_does_what_the_manual_says(open_desk):
    (first_goal,), (), (enter, yes, no), (new, goal, choose, run), (crumple,), (replay,) = STEPS
    desk = await open_desk(policy="flow")
    console = desk.console
    verdict, docks = console.banners.verdict, console.docks

    # 1. A simulated towel, and a goal.
    assert (console.top_bar.mode.text(), console.top_bar.goal.placeholderText()) == ("SIMULATION", first_goal)
    assert verdict.title == "To fold"

    # 2. Arrows and a ghost, which follow a drag and new clicks.
    arrow, _ = desk.overlays(MoveArrow)
    (ghost,), proposed = desk.overlays(Ghost), desk.state.moves
    short_px = np.average([arrow.pick_px, arrow.place_px], axis=0, weights=(1, 5))
    await desk.drag(arrow.place_px, short_px)
    assert desk.overlays(MoveArrow)[0].place_px == pytest.approx(short_px, abs=2)
    assert not np.array_equal(desk.overlays(Ghost)[0].edges_px[0], ghost.edges_px[0])
    await desk.click(*desk.towel_px((0, 0), (1, 1)))
    assert len(desk.overlays(MoveArrow)) == 1
    for _ in range(3):
        await desk.press("Ctrl+Z")
    assert desk.state.moves == proposed

    # 3. The fold, its verdict, and overruling that both ways.
    await desk.press(enter)
    assert desk.state.observation.area_m2 / desk.state.flat.area_m2 == pytest.approx(0.5, abs=0.06)
    assert verdict.isVisible() and verdict.title == "Reached"
    assert desk.spot(verdict).y() > desk.spot(console.camera, console.camera.rect().bottomLeft()).y()
    await desk.press(no)
    assert desk.state.progress.marks == (Mark.OPEN,)
    await desk.press(yes)
    assert desk.state.progress.reached

    # 4. Another towel and goal, run to the end. The panels tell of these alone.
    await desk.press(new)
    assert desk.state.observation.area_m2 == pytest.approx(0.09, rel=0.05)
    await desk.choose(choose, goal)
    assert (docks.strip.count(), docks.timeline.topLevelItemCount()) == (2, 0)
    await desk.press(run)
    assert desk.state.progress.finished
    assert desk.state.observation.area_m2 / desk.state.flat.area_m2 == pytest.approx(0.25, abs=0.06)
    assert len(docks.plot.iou.getData()[0]) == len(desk.state.steps)  # one fewer for `half`, and one more for the start

    # 5. A heap, which is to be flattened first.
    folded = desk.state.observation
    await desk.press(crumple)
    assert desk.state.observation.iou(folded) < 0.8
    assert (verdict.title, docks.strip.count(), desk.error) == ("To flatten", 3, "")

    # 6. The replay names each step's own goal, and keeps its moves in view.
    desk.hit(replay)
    viewer = Viewer(await until(lambda: console.findChild(ReplayWindow)))
    board = viewer.board
    await until(lambda: board.isVisible() and QApplication.activeWindow() is viewer.console)
    await viewer.settle()
    titles = []
    for _ in board.turns.rows.items:
        if board.moment.turn.step:
            titles.append(board.moment.turn.title)
        camera = board.recorded.camera
        for arrow in viewer.arrows(board.recorded):
            ends = transform(camera.screen_from_pixel, [arrow.pick_px, arrow.place_px])
            assert ((ends > 0) & (ends < (camera.width(), camera.height()))).all()
        await viewer.press("Right")
    assert first_goal in titles[0] and all(goal in title for title in titles[1:])
    assert len(titles) == len(desk.state.steps)
