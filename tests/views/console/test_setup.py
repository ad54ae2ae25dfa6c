import asyncio

import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from app.models.geometry import transform
from app.models.layout import Mode
from app.views.console.setup.window import SetupWindow
from tests.lab import Lab, Person
from tests.learner import Learner
from tests.views.console.desk import LEFT, PLAIN, mouse, until


class Sitting:
    """A person at the set-up's window."""

    def __init__(self, desk, person):
        self.desk, self.person, self.window, self._answered = desk, person, None, None

    async def open(self):
        self.desk.console.commands["set_up"].trigger()
        self.window = await until(lambda: self.desk.console.findChild(SetupWindow), 10)
        await until(self.window.isActiveWindow, 10)

    async def page(self):
        await until(lambda: self.window.page is not self._answered, 30)
        await asyncio.sleep(0.02)
        return self.window.page

    @property
    def words(self):
        return " ".join(label.text() for label in self.window.page.findChildren(QLabel))

    async def tap(self, widget, point=None):
        spot = widget.mapTo(self.window, widget.rect().center() if point is None else point)
        await mouse(QTest.mouseClick, self.window.windowHandle(), LEFT, PLAIN, spot)

    async def go_on_to(self, cue):
        while (page := await self.page()) and cue not in self.words:
            label = self.person.respond(self.words)
            for name, field in page.fields.items():
                if name == "Start from":
                    field.setCurrentText("ur5")
                elif name in self.person.typed:
                    field.setText(self.person.typed[name])
            if "Point at the coin" in self.words:
                await self.point_at(self.person.coin_px)
            await self.press(label)

    async def point_at(self, pixel):
        viewer = self.window.viewer
        await self.tap(viewer.viewport(), QPointF(*transform(viewer.screen_from_pixel, pixel)).toPoint())

    async def press(self, label):
        page = self._answered = self.window.page
        await until(page.buttons[label].isEnabled, 10)
        await self.tap(page.buttons[label])


@pytest.fixture
def lab(monkeypatch, qapp):
    interval_ms = qapp.doubleClickInterval()
    qapp.setDoubleClickInterval(60)
    yield Lab("ur5", monkeypatch)
    qapp.setDoubleClickInterval(interval_ms)


async def sit_down(open_desk, lab, path):
    sitting = Sitting(await open_desk(), Person(lab, path))
    await sitting.open()
    return sitting


async def test_the_guided_flow_ends_over_the_clicked_point_and_the_console_takes_up_the_cell(open_desk, lab, tmp_path):
    sitting = await sit_down(open_desk, lab, tmp_path / "lab.yaml")
    await sitting.go_on_to("will go to 20 mm above")
    assert sitting.window.mode.text() == "LIVE · ARMED"
    commands = lab.arms["ur5"].commands
    await until(sitting.window.page.buttons["Move"].isEnabled, 10)
    for keys in ("Return", "Space"):
        await sitting.desk.press(keys)
    assert lab.arms["ur5"].commands == commands and "will go to" in sitting.words
    await sitting.go_on_to("The cell is ready")
    assert abs(sitting.person.misses_mm["ur5"] - (0, 0, 20)).max() < 3
    await sitting.press("Finish")
    await until(lambda: sitting.desk.state.mode is Mode.LIVE, 30)
    assert sitting.desk.state.cell_name == "lab" and not sitting.desk.state.armed


async def test_escape_stops_and_closing_leaves_the_console_as_it_was(open_desk, lab, tmp_path):
    sitting = await sit_down(open_desk, lab, tmp_path / "lab.yaml")
    await sitting.go_on_to("The fingers will close")
    QTest.keyClick(sitting.window, Qt.Key.Key_Escape)
    assert sitting.window.guide.gate.stopped
    await until(lambda: "Every arm is stopped" in sitting.words, 10)
    assert sitting.window.mode.text() == "LIVE · DISARMED"
    guide = sitting.window.guide
    sitting.window.close()
    await until(lambda: not guide.connected, 10)
    await sitting.desk.settle()
    assert sitting.desk.state.mode is Mode.SIMULATION
    assert (tmp_path / "lab.calibration" / "survey.json").exists()


async def test_from_a_rehearsal_the_set_up_is_practised_and_its_cell_rehearsed(open_desk, lab, tmp_path):
    desk, learner = await open_desk(), Learner(way="Touch its corners")
    await desk.choose("Ctrl+L", "ur5")
    await until(lambda: desk.console.top_bar.mode.text() == "REHEARSAL", 30)
    await desk.settle()
    sitting = Sitting(desk, learner)
    await sitting.open()
    while (page := await sitting.page()) and "rehearsal is complete" not in sitting.words:
        assert sitting.window.mode.text().startswith("REHEARSAL")
        if "Point at the coin" in sitting.words:
            await sitting.point_at(sitting.window.guide.lab.coin_px())
        await sitting.press(learner.label_for(sitting.words, list(page.buttons)))
    await sitting.press("Finish")
    await until(lambda: desk.state.cell_name == "rehearsal", 30)
    await desk.settle()
    assert desk.state.mode is Mode.REHEARSAL and desk.state.observation
    assert lab.latest() is None  # which the real drivers' settings would have built
