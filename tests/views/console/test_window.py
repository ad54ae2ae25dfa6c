import json
import os
import re
import shutil
import subprocess
import sys
import threading
import tomllib
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt, QUrl
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QInputDialog

from app.models.records.reading import read_events
from app.views.console.canvas.legends import LEGEND_PX
from app.views.console.manual import ManualWindow
from app.views.console.picker import Picker
from tests.views.console.desk import LEFT, PLAIN, mouse, until

ROOT = Path(__file__).parents[3]
FIRST_START = """
from PySide6.QtTest import QTest
from app.controllers.options import Options
from app.views.console.launch import application
from app.views.console.screen import show_on_screen
from app.views.console.window import Console
application()
show_on_screen(console := Console(Options()))
QTest.qWaitForWindowActive(console, 60_000)
QTest.qWait(500)
print(console.banners.mapToGlobal(console.banners.rect().bottomLeft()).y())
"""


def centre_px(panel):
    middle = panel.viewport().rect().adjusted(0, 0, 0, -LEGEND_PX).center()
    return (np.linalg.inv(panel.screen_from_pixel) @ (middle.x(), middle.y(), 1))[:2]


async def test_the_layout_comes_back_as_it_was_left_and_can_be_reset(open_desk):
    first = await open_desk()
    await first.press("Ctrl+3")
    first.console.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, first.console.docks.depth.parent())
    await first.close()

    second = await open_desk()
    docks, camera = second.console.docks, second.console.camera
    assert not docks.flow.isVisible()
    assert second.spot(docks.depth).x() < second.spot(camera).x()

    await second.press("Ctrl+0")
    assert docks.flow.isVisible()
    assert second.spot(docks.depth).x() > second.spot(camera).x()


async def test_panels_share_their_zoom_and_crosshair(open_desk):
    desk = await open_desk()
    camera, depth = desk.console.camera, desk.console.docks.depth
    scale = depth.screen_from_pixel[0, 0]
    await mouse(QTest.wheelEvent, desk.console.windowHandle(), QPointF(desk.spot_of((100, 100))), QPoint(0, 480))
    await desk.settle()
    assert depth.screen_from_pixel[0, 0] > 1.5 * scale
    assert centre_px(depth) == pytest.approx(centre_px(camera), abs=2)

    await desk.press("0")
    await mouse(QTest.mouseMove, desk.console.windowHandle(), desk.spot_of((20, 240), depth))
    assert desk.console.shared_view.cursor_px == pytest.approx((20, 240), abs=2)
    await until(lambda: desk.console.status.position.text().startswith(("pixel 1", "pixel 2")), 10)
    depth_mm = re.search(r"depth (\d+) mm", desk.console.status.position.text())[1]
    assert int(depth_mm) == pytest.approx(700, abs=5)


async def test_a_top_down_picture_lies_where_a_tilted_camera_sees_the_cloth(open_desk, tmp_path):
    sim = (ROOT / "resources/cells/sim.yaml").read_text()
    (tmp_path / "tilted.yaml").write_text(f"{sim}  camera_tilt_deg: 25\n")
    desk = await open_desk(cell=tmp_path / "tilted.yaml")
    await desk.press("Ctrl+K")  # The sub-goal panel now shows the towel as it lies.
    panel = desk.console.docks.subgoal
    picture = desk.console.grab().toImage()

    def is_cloth(points):
        return [picture.pixelColor(desk.spot_of(pixel, panel)).red() > 120 for pixel in desk.towel_px(*points)]

    assert all(is_cloth([(0.08, 0.08), (0.08, 0.92), (0.92, 0.08), (0.92, 0.92)]))
    assert not any(is_cloth([(-0.1, 0.5), (1.1, 0.5), (0.5, -0.1), (0.5, 1.1)]))


async def test_live_frames_flow_and_everything_fits_a_small_laptop(open_desk):
    desk = await open_desk(paced=True)
    first = desk.console.feed.frame
    await until(lambda: desk.console.feed.frame is not first and "fps" in desk.console.status.rate.text(), 20)

    assert desk.console.windowTitle() == "Foldstation – SIMULATION"
    assert desk.console.minimumSizeHint().width() <= 1366
    assert desk.console.minimumSizeHint().height() <= 700


async def test_a_depth_unit_that_no_file_gives_is_asked_for(open_desk, tmp_path):
    desk = await open_desk()
    folder = tmp_path / "frame"
    desk.state.observation.frame.save(folder)
    camera = json.loads((folder / "camera.json").read_text())
    unit_mm = 1000 * camera.pop("depth_scale_m")
    (folder / "camera.json").write_text(json.dumps(camera))
    await desk.drop(folder)
    assert desk.console.banners.error.buttons[0].isVisible()

    question = await until(lambda: desk.console.findChild(QInputDialog), 10)
    await until(question.isActiveWindow, 10)
    question.setDoubleValue(unit_mm)
    desk.hit("Return")
    await desk.back_from_dialog()
    assert not desk.error
    assert desk.state.observation.iou(desk.state.subgoal) > 0.95


async def test_a_goal_keeps_its_table_positions_on_request(open_desk, tmp_path):
    desk = await open_desk()
    desk.state.observation.frame.save(tmp_path / "frame")
    await desk.press("Ctrl+N")
    await desk.drop(tmp_path / "frame")
    aligned_iou = desk.state.observation.iou(desk.state.subgoal)

    await desk.press("Ctrl+F")

    assert desk.console.commands["fixed_goal"].isChecked()
    assert desk.state.observation.iou(desk.state.subgoal) < 0.9 < aligned_iou


async def test_a_policy_that_is_slow_to_load_is_named_and_can_be_given_up(open_desk, monkeypatch):
    desk = await open_desk()
    let_go = threading.Event()
    monkeypatch.setattr("app.models.policies.registry.load_policy", lambda *_, **__: let_go.wait(30))
    desk.console.folding.choose_policy("flow")
    await until(desk.console.banners.cancel.isVisible, 10)
    assert desk.console.banners.advice.text == "Loading the policy."

    await desk.push(desk.console.banners.cancel)
    let_go.set()

    assert desk.console.top_bar.policy.placeholderText() == "human"
    await desk.click(*desk.towel_px((0, 0), (1, 1)))
    assert desk.state.can_confirm


async def test_each_stop_is_recorded_once_however_it_is_given(open_desk):
    desk = await open_desk()
    await desk.press("Esc")
    await desk.press("F8")
    await desk.push(desk.console.top_bar.stop)
    await desk.press("F8")
    assert len(list(read_events(desk.state.session, ("stop",)))) == 2


async def test_a_screenshot_is_saved_and_never_overwrites(open_desk, tmp_path):
    desk = await open_desk()
    path = tmp_path / "console.png"
    path.write_text("mine")
    await desk.give_path("F12", path)
    assert "exists already" in desk.error
    assert path.read_text() == "mine"

    path.unlink()
    await desk.give_path("F12", path)
    await until(lambda: path.exists() and path.read_bytes().endswith(b"IEND\xaeB`\x82"), 10)
    assert cv2.imread(str(path)).shape == (768, 1366, 3)


async def test_the_palette_lists_every_command_with_a_key_of_its_own_and_runs_the_one_that_is_typed(open_desk):
    desk = await open_desk()
    await desk.click(*desk.towel_px((0, 0), (1, 1)))
    actions = [action for _, action in desk.console.commands.by_topic()]
    keys = [key.toString() for action in actions for key in action.shortcuts()]
    assert len(keys) == len(set(keys))
    assert "Space" not in keys
    manual = " ".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").glob("*.md"))
    in_manual = set(re.findall(r"`(Ctrl\+[^`]+|(?:Shift\+)?F\d+|Enter|Esc)`", manual))
    assert "F1" in in_manual

    palette = await desk.dialog("F1")
    assert len({choice.name for choice in palette.shown}) == len(actions)
    assert in_manual <= {choice.notes[0] for choice in palette.shown}
    QTest.keyClick(palette.search, Qt.Key.Key_Return)
    assert palette.isVisible()
    palette.reject()
    await desk.back_from_dialog()
    assert not desk.state.steps

    await desk.choose("F1", "action rej")
    assert not desk.state.moves


async def test_help_opens_the_manual_whose_links_lead_to_their_headings_and_gives_the_version(open_desk):
    desk = await open_desk()
    await desk.press("Shift+F1")
    manual = desk.console.findChild(ManualWindow)
    assert "Your first fold" in manual.text.toPlainText()
    assert tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"] in manual.news.text()

    manual.text.anchorClicked.emit(QUrl("policies.md#the-judge"))
    assert manual.text.cursorForPosition(QPoint(30, 12)).block().text() == "The judge"


async def test_a_folder_of_several_goals_is_offered_with_pictures(open_desk, tmp_path):
    desk = await open_desk(goal="double-triangle")
    for name, subgoal in zip(("large", "small"), desk.state.goal.subgoals, strict=True):
        subgoal.frame.save(tmp_path / "goals" / name / "1")
    await desk.drop(tmp_path / "goals")
    picker = await until(lambda: desk.console.findChild(Picker))
    assert [choice.name for choice in picker.shown] == ["large", "small"]
    await until(lambda: not picker.view.model().item(1).icon().isNull())

    spot = picker.view.viewport().mapTo(picker, picker.view.visualRect(picker.view.model().index(1, 0)).center())
    await mouse(QTest.mouseClick, picker.windowHandle(), LEFT, PLAIN, spot)
    await desk.back_from_dialog()
    assert desk.state.goal.name == "small"
    assert desk.state.subgoal.area_m2 < 0.35 * desk.state.flat.area_m2


async def test_stored_frames_are_named_counted_and_stepped_through(open_desk, tmp_path):
    desk = await open_desk()
    for name in ("morning", "noon"):
        desk.state.observation.frame.save(tmp_path / "frames" / name)
    await desk.click(*desk.towel_px((0, 0), (1, 1)))
    await desk.press("Return")
    await desk.give_path("Ctrl+Shift+F", tmp_path / "frames")
    banners = desk.console.banners
    assert banners.frame_name.text() == "morning · 1 of 2"
    assert desk.console.docks.timeline.topLevelItemCount() == 0

    await desk.push(banners.advice.buttons[-1])
    assert banners.frame_name.text() == "noon · 2 of 2"


async def test_depth_shows_distances_once_the_camera_has_left_the_pose_that_the_table_was_seen_from(open_desk):
    desk = await open_desk()
    depth, frame = desk.console.docks.depth, desk.state.observation.frame
    desk.console.feed.stop()
    assert depth.legend.left == "table"
    depth.show_frame(replace(frame, depth_m=frame.depth_m / 2))
    assert depth.legend.left == "0.35 m"


@pytest.mark.skipif(not all(map(shutil.which, ("Xvfb", "openbox"))), reason="It needs Xvfb and openbox")
def test_under_a_window_manager_a_first_start_lies_wholly_on_a_small_screen():
    with ExitStack() as running:

        def started(*command, **options):
            process = running.enter_context(subprocess.Popen(command, **options))
            running.callback(process.terminate)
            return process

        server = started("Xvfb", "-displayfd", "1", "-screen", "0", "1366x768x24", stdout=subprocess.PIPE, text=True)
        env = os.environ | {"DISPLAY": f":{server.stdout.readline().strip()}", "QT_QPA_PLATFORM": "xcb"}
        started("openbox", "--startup", "echo ready", env=env, stdout=subprocess.PIPE).stdout.readline()
        bottom = subprocess.check_output([sys.executable, "-c", FIRST_START], env=env, cwd=ROOT, timeout=120)
    assert 700 < int(bottom) <= 768


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems always have a display")
def test_without_a_display_it_says_so_in_a_line():
    bare = {key: value for key, value in os.environ.items() if "DISPLAY" not in key and key != "QT_QPA_PLATFORM"}
    result = subprocess.run([sys.executable, ROOT / "main.py"], env=bare, capture_output=True, text=True, check=False)

    assert result.returncode == 2
    assert "no display" in result.stderr
    assert len(result.stderr.splitlines()) == 1
