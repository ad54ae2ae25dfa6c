import asyncio
from contextlib import asynccontextmanager
from functools import partial
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit

from app.controllers.export import export
from app.models.records.tags import read_tags, set_tag
from app.views.console.canvas.overlays import MoveArrow
from app.views.console.replay.alone import show_replay
from app.views.console.replay.window import ReplayWindow
from tests.recorded import MOVE, first_version, look, patch, propose, record
from tests.views.console.desk import Desk, mouse, until


class Viewer(Desk):
    """The same hands, at a replay's window."""

    def __init__(self, window):
        self.console, self.board = window, window.board

    async def settle(self):
        await asyncio.sleep(0.04)
        await until(lambda: all(task.done() for task in self.console.commands._tasks.values()))

    def column(self, page, title):
        rows = page.rows
        titles = [rows.headerData(each, Qt.Orientation.Horizontal) for each in range(rows.columnCount())]
        return [rows.index(row, titles.index(title)).data() for row in range(rows.rowCount())]

    async def hover(self, pixel):
        await mouse(QTest.mouseMove, self.console.windowHandle(), self.spot_of(pixel, self.board.recorded.camera))
        await until(self.board.reading.text, 10)

    def arrows(self, row):
        return self.overlays(MoveArrow, row.camera)


@asynccontextmanager
async def replay_of(folder):
    window = ReplayWindow(None)
    showing, viewer = asyncio.ensure_future(show_replay(window, folder)), Viewer(window)
    try:
        await until(window.isActiveWindow)
        await viewer.settle()
        yield viewer
    finally:
        window.close()
        await showing


async def test_sessions_are_listed_filtered_and_opened(loop, tmp_path):
    set_tag(first_version(tmp_path / "all/old"), "slip", 1)
    record(tmp_path / "all/other", ("policy", {"name": "<b>mine</b>"}), look())
    (tmp_path / "all/broken").mkdir()
    (tmp_path / "all/broken/session.sqlite").write_text("text" * 100)
    async with replay_of(tmp_path / "all") as viewer:
        browser = viewer.console.browser
        assert viewer.column(browser, "Policy") == ["flow", "<b>mine</b>", ""]
        await until(lambda: browser.rows.index(0, 0).data(Qt.ItemDataRole.DecorationRole), 10)
        browser.filters["outcome"].setCurrentText("unreadable")
        await viewer.press("Return")
        assert "cannot be read as a session" in viewer.console.news.text()
        browser.filters["tag"].setCurrentText("slip")
        assert viewer.column(browser, "Folder") == []
        browser.filters["outcome"].setCurrentIndex(0)
        await viewer.press("Return")
        assert viewer.column(viewer.board.turns, "Tags") == ["slip", "", "", ""]


async def test_the_timeline_scrubs_ranks_and_tags(loop, tmp_path):
    async with replay_of(first_version(tmp_path / "old")) as viewer:
        board, steps = viewer.board, viewer.console.recording.steps
        for value in (1, 3, 2):
            board.turns.slider.setValue(value)
        await viewer.settle()
        assert [tuple(each.pick_px) for each in viewer.arrows(board.recorded)] == [steps[1].moves[0].pick_px]
        await viewer.press("Left")
        assert not viewer.arrows(board.recorded)
        await viewer.press("9")
        await viewer.press("U")
        assert viewer.column(board.turns, "Harm") == ["0.05", "0.01", "", ""]
        for key in "6313":
            await viewer.press(key)
        assert read_tags(tmp_path / "old") == {None: ["fault"], 2: ["mask", "slip"]}


async def test_a_refused_move_and_a_lost_cloth_are_shown(loop, tmp_path):
    events = look(), propose(), ("refusal", {"moves": (MOVE,), "reason": "Too far."})
    async with replay_of(record(tmp_path / "s", *events, ("unusable picture", {"frame": patch(1).frame}))) as viewer:
        assert [each.arm for each in viewer.arrows(viewer.board.recorded)] == ["refused 1"]
        assert "Too far." in viewer.board.story.text()
        await viewer.press("Right")
        await viewer.press("R")
        assert "no whole cloth" in viewer.console.news.text()


async def test_a_figure_of_the_chosen_panels_is_saved_and_nothing_is_overwritten(loop, tmp_path):
    async with replay_of(first_version(tmp_path / "old")) as viewer:
        for news in ("Wrote", "exists already"):
            dialog = await viewer.dialog("Ctrl+S")
            await until(lambda dialog=dialog: not dialog.preview.pixmap().isNull())
            dialog.boxes["goal"].setChecked(False)
            dialog.boxes["pick"].setChecked(True)
            viewer.hit("Return")
            asked = await until(lambda: isinstance(window := QApplication.activeWindow(), QFileDialog) and window)
            (field := asked.findChild(QLineEdit, "fileNameEdit")).setText(str(tmp_path / "all.svg"))
            QTest.keyClick(field, Qt.Key.Key_Return)
            await viewer.back_from_dialog()
            assert news in viewer.console.news.text()
    texts = {each.text for each in ElementTree.parse(tmp_path / "all.svg").findall(".//{*}text")}
    assert {"Camera", "Pick", "Result", "Step 1", "Step 2"} <= texts and "Sub-goal" not in texts


async def test_a_cancelled_export_leaves_nothing(loop, tmp_path):
    def endless(recordings, path):
        while path.write_text("part"):
            yield 0

    async with replay_of(first_version(tmp_path / "old")) as viewer:
        window, out = viewer.console, tmp_path / "out/a.csv"
        window.commands.start("test", lambda: window.work.run(1, partial(export, [], endless, out)))
        await until(lambda: list(out.parent.glob("*/*/a.csv")) and window.work.isVisible(), 10)
        await viewer.press("Ctrl+.")
        assert (window.news.text(), list(out.parent.iterdir())) == ("Cancelled.", [])


async def test_a_replay_beside_the_console_explains_a_fold_and_moves_nothing(open_desk, tmp_path):
    desk = await open_desk(policy="flow", goal="double-triangle", out=tmp_path / "session")
    await desk.press("Return")
    offer, recorded = desk.state.offer, desk.state.moves
    desk.hit("Ctrl+Shift+B")
    viewer = Viewer(await until(lambda: desk.console.findChild(ReplayWindow)))
    board = viewer.board
    await until(lambda: board.moment and QApplication.activeWindow() is viewer.console)

    # The diagonal fold takes the picked corner to its place.
    (move,) = board.moment.turn.step.moves
    inside_px, mirrored_px = np.linspace(move.pick_px, move.place_px, 11)[[1, 9]]
    await viewer.hover(inside_px)
    assert all(words in board.reading.text() for words in ("z 3 mm", "flow", "pick", "true"))
    predicted, true = (mark.points_px[0] for mark in board.shared.marks)
    assert true == pytest.approx(mirrored_px, abs=12) and predicted == pytest.approx(true, abs=15)
    assert 0 < float(board.recorded.error.legend.left.split()[1].rstrip(";")) < 15
    assert board.moment.state.ghost and board.moment.surprise < 0.15

    assert board.moment.state.subgoal.recipe == desk.state.goal.subgoals[0].recipe

    # The same policy, taken through the first step, comes to the second as it did.
    board.turns.slider.setValue(board.turns.slider.maximum())
    await viewer.settle()
    await viewer.press("R")
    (again,) = viewer.arrows(board.other)
    assert [*again.pick_px, *again.place_px] == pytest.approx([*recorded[0].pick_px, *recorded[0].place_px])

    for keys in ("Return", "Enter", "F5", "F7", "Space"):
        await viewer.press(keys)
    await desk.settle()
    assert (len(desk.state.steps), desk.state.offer) == (1, offer)
    await viewer.press("Esc")
    assert desk.state.stopped
