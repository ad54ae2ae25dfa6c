from itertools import chain, repeat

import numpy as np
import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from app.controllers.loop.state import Phase
from app.hardware.building import build_cell
from app.models.cloth.grasp_faults import Fate
from app.models.layout import Mode
from app.models.motion.recovery import Recovery
from tests.bare_cell import spy_on
from tests.mirror_policy import HALF, MirrorPolicy, pictured_goal
from tests.views.console.desk import LEFT, PLAIN, mouse, until


@pytest.fixture
def ready_to_fold(open_desk):
    async def open_with_a_move(cell=None):
        desk = await open_desk(cell=cell)
        await desk.click(*desk.towel_px((0, 0), (0.5, 0.5)))
        assert desk.state.offer is not None
        return desk

    return open_with_a_move


async def carrying(desk, cell):
    desk.hit("Return")
    await until(
        lambda: (
            cell.gripper_poses().closed.any()
            and cell.gripper_poses().tips_m[cell.gripper_poses().closed, 2].min() > 0.02
        )
    )


async def stays_still(cell):
    tips_m = cell.gripper_poses().tips_m
    await cell.clock.sleep(0.2)
    return np.array_equal(cell.gripper_poses().tips_m, tips_m)


async def test_esc_stops_in_mid_move_and_recovery_is_confirmed_step_by_step(ready_to_fold):
    cell = build_cell("sim")
    desk = await ready_to_fold(cell)
    banners = desk.console.banners
    await carrying(desk, cell)

    desk.hit("Esc")
    assert not any(each.arm.state().moving for each in cell.manipulators)
    await desk.settle()
    await desk.press("Return")
    assert banners.stopped.isVisible()
    assert await stays_still(cell)
    assert desk.state.steps[0].outcome == "stopped"

    await desk.push(banners.stopped.buttons[0])
    assert await stays_still(cell)
    for step in Recovery:
        assert step in banners.recovery.text
        await desk.push(banners.recovery.buttons[0])
    assert cell.at_home()
    assert desk.state.phase is Phase.READY


@pytest.mark.parametrize("opening", ["Ctrl+O", "F1", "Alt+M", "Ctrl+G"])
async def test_esc_stops_over_a_dialog_or_a_menu(ready_to_fold, opening):
    desk = await ready_to_fold()
    desk.hit(opening)
    await until(lambda: QApplication.activePopupWidget() or not desk.console.isActiveWindow(), 10)

    desk.hit("Esc")
    await desk.back_from_dialog()
    assert desk.state.stopped


async def test_the_stop_button_works_on_the_press_and_beside_an_open_dialog(ready_to_fold):
    cell = build_cell("sim")
    desk = await ready_to_fold(cell)
    await carrying(desk, cell)
    await desk.dialog("F1")

    window, spot = desk.console.windowHandle(), desk.spot(desk.console.top_bar.stop)
    await mouse(QTest.mousePress, window, LEFT, PLAIN, spot)
    await desk.settle()
    assert desk.state.stopped
    assert not cell.at_home()
    await mouse(QTest.mouseRelease, window, LEFT, PLAIN, spot)


async def test_closing_the_window_stops_the_arms(ready_to_fold):
    cell = build_cell("sim")
    desk = await ready_to_fold(cell)
    await carrying(desk, cell)
    await desk.close()

    assert await stays_still(cell)
    assert not cell.at_home()


async def test_key_repeat_space_and_enter_in_a_field_or_dialog_confirm_nothing(ready_to_fold):
    desk = await ready_to_fold()
    desk.hit("Return", repeat=True)
    desk.hit("Space")
    await mouse(QTest.mouseDClick, desk.console.windowHandle(), LEFT, PLAIN, desk.spot(desk.console.docks.depth))

    field = QLineEdit(desk.console)
    field.show()
    field.setFocus()
    desk.hit("Return")
    field.deleteLater()

    palette = await desk.dialog("F1")
    desk.hit("Return")
    palette.reject()
    await desk.back_from_dialog()

    desk.hit("Alt+M")
    menu = await until(QApplication.activePopupWidget, 10)
    assert menu.activeAction().text() == "Confirm the action"
    desk.hit("Space")
    desk.hit("Return", repeat=True)
    menu.close()
    await desk.settle()
    assert not desk.state.steps
    assert desk.state.can_confirm


async def test_the_second_click_of_a_double_click_confirms_nothing(ready_to_fold):
    desk = await ready_to_fold()
    confirm = desk.console.top_bar.confirm
    await mouse(QTest.mouseDClick, confirm, LEFT)  # On a widget, this sends only what follows the first click.
    await mouse(QTest.mouseRelease, confirm, LEFT)
    await desk.settle()
    assert not desk.state.steps

    await mouse(QTest.mouseDClick, desk.console.windowHandle(), LEFT, PLAIN, desk.spot(confirm))
    await desk.settle()
    assert len(desk.state.steps) == 1


async def test_a_real_cell_moves_only_after_the_operator_arms_it(ready_to_fold):
    cell = build_cell("sim")
    cell.mode = Mode.LIVE
    desk = await ready_to_fold(cell)
    badge = desk.console.top_bar.mode
    await desk.press("Return")
    assert badge.text() == "LIVE · DISARMED"
    assert not desk.state.steps

    question = await desk.dialog("F2")
    assert "hardware emergency stop" in question.text()
    desk.hit("Return")
    await desk.back_from_dialog()
    assert badge.text() == "LIVE · DISARMED"

    question = await desk.dialog("F2")
    await mouse(QTest.mouseClick, next(each for each in question.buttons() if "arm" in each.text()), LEFT)
    await desk.back_from_dialog()
    assert badge.text() == "LIVE · ARMED"
    await desk.press("Return")
    assert len(desk.state.steps) == 1

    await desk.press("F3")
    assert badge.text() == "LIVE · DISARMED"


async def test_a_dry_run_moves_the_arms_and_leaves_the_action_on_offer(ready_to_fold):
    cell = build_cell("sim")
    desk, commands = await ready_to_fold(cell), spy_on(cell)
    await desk.press("F7")
    assert commands
    assert (desk.state.steps, desk.state.can_confirm, desk.error) == ((), True, "")


async def test_a_missed_grasp_is_announced_with_a_retry(open_desk):
    cell = build_cell("sim")
    cell.world.cloth.fingers.fates = chain([Fate(missed=True)] * 2, repeat(Fate()))
    desk = await open_desk(cell=cell, goal=pictured_goal(HALF), policy=MirrorPolicy())
    verdict = desk.console.banners.verdict
    await desk.press("Return")
    assert verdict.title == "Missed grasp"
    await desk.push(verdict.retry)
    assert desk.state.progress.reached
    assert not verdict.retry.isVisible()
