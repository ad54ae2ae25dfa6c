import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from app.models.geometry import transform
from app.models.records.recording import read_recording
from app.models.records.session import default_folder
from app.views.console.choices import policy_choices
from app.views.console.demonstrations.window import DemonstrationWindow
from app.views.console.training.curve import LossCurve
from app.views.console.training.window import TrainingWindow
from tests.hands import PLACE_PX, write_episode
from tests.short_training import begun_config, shorten
from tests.views.console.desk import LEFT, PLAIN, mouse, until


async def side_window(desk, keys, kind):
    desk.hit(keys)
    await until(lambda: isinstance(QApplication.activeWindow(), kind))
    return QApplication.activeWindow()


async def drag(stage, *pixels):
    start, end = (QPointF(*transform(stage.screen_from_pixel, pixel)).toPoint() for pixel in pixels)
    await mouse(QTest.mousePress, stage.viewport(), LEFT, PLAIN, start)
    await mouse(QTest.mouseMove, stage.viewport(), end)
    await mouse(QTest.mouseRelease, stage.viewport(), LEFT, PLAIN, end)


async def test_steps_are_dragged_dropped_and_kept_before_they_are_saved(open_desk, tmp_path):
    for name in "123":
        write_episode(tmp_path / "episodes" / name)
    desk = await open_desk(record=False)
    window = await side_window(desk, "Ctrl+H", DemonstrationWindow)
    field = (await desk.dialog("Ctrl+Shift+O")).findChild(QLineEdit, "fileNameEdit")
    field.setText(str(tmp_path / "episodes"))
    QTest.keyClick(field, Qt.Key.Key_Return)
    await until(lambda: window.news.text().startswith("3 of 3") and window.isActiveWindow())

    await drag(window.before, window.shown.steps[2].moves[0].pick_px, (20, 20))
    assert "off the cloth" in window.news.text()
    await drag(window.before, PLACE_PX, (200, 90))
    for row, keys in ((0, ["Del"]), (1, ["Del", "K", "Del", "Ctrl+Z"])):
        window.steps.setCurrentRow(row)
        for key in keys:
            await desk.press(key)
    desk.hit("Ctrl+S")
    await until(lambda: "The session is in" in window.news.text())
    (session,) = default_folder().parent.iterdir()
    places_px = [step.moves[0].place_px for step in read_recording(session).steps]
    np.testing.assert_allclose(places_px, [PLACE_PX, (200, 90)], atol=1.5)

    training = await side_window(desk, "Ctrl+T", TrainingWindow)
    await until(lambda: training.form.values()["data"] == [session])
    assert training.form.values()["policy"] == "flow" and training.commands["train"].isEnabled()


@pytest.fixture
def config(tmp_path, monkeypatch):
    shorten(monkeypatch)
    return begun_config(tmp_path, steps=2)


async def test_an_unfinished_run_is_resumed_and_then_folds_from_the_policy_list(config, open_desk):
    desk = await open_desk()
    window = await side_window(desk, "Ctrl+Shift+T", TrainingWindow)
    await until(window.commands["resume"].isEnabled)
    desk.hit("Ctrl+R")
    await until(lambda: window.job and not window.job.running, 600)
    assert window.job.progress.error is None
    await until(window.commands["use"].isEnabled)
    assert len(window.curve.losses.yData) == 2 and "→" in window.card.toPlainText()
    assert "2 recorded steps" in next(each.notes[0] for each in policy_choices() if each.name == "flow@hem é")
    await desk.press("Ctrl+P")
    assert desk.state.policy_name == "flow@hem é"


def test_the_loss_curve_has_a_smooth_trend(qtbot):
    qtbot.addWidget(curve := LossCurve())
    curve.show_losses([], 100)
    curve.show_losses([1.0, 3.0] * 40, 100)
    assert curve.trend.getData()[1] == pytest.approx(2, abs=0.1)
