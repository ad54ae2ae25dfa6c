"""Messages that float over the camera's picture and block nothing.

They float, so that the picture does not shift under the operator's hand when one comes or goes.
"""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QToolButton, QVBoxLayout, QWidget

from app.controllers.state import Phase, State
from app.models.recovery import Recovery
from app.views.console.actions import Actions, CommandButton
from app.views.console.labels import plain_label
from app.views.console.theme import icon, set_tone


class Banner(QFrame):
    def __init__(self, tone: str, *buttons: QWidget) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self.setCursor(Qt.CursorShape.ArrowCursor)
        set_tone(self, tone)
        self.buttons = buttons
        self._label = plain_label()
        self._label.setWordWrap(True)
        row = QHBoxLayout(self)
        row.setContentsMargins(10, 6, 8, 6)
        row.addWidget(self._label, 1)
        for button in buttons:
            row.addWidget(button)
        self.hide()

    @property
    def text(self) -> str:
        return self._label.text()

    def say(self, text: str = "") -> None:
        """No text hides the banner."""
        self._label.setText(text)
        self.setVisible(bool(text))


class Banners:
    def __init__(self, over: QWidget, commands: Actions) -> None:
        dismiss = QToolButton(autoRaise=True)
        dismiss.setIcon(icon("close"))
        dismiss.setToolTip("Dismiss")
        dismiss.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._give_unit = CommandButton(commands["depth_unit"], text="Give the unit…")
        self.error = Banner("danger", self._give_unit, dismiss)
        dismiss.clicked.connect(self.error.hide)
        self.stopped = Banner("stop", CommandButton(commands["release"]))
        self.recovery = Banner("warning", CommandButton(commands["recover"], text="Confirm this step"))
        self.capture = Banner(
            "",
            CommandButton(commands["capture"], text="Capture"),
            CommandButton(commands["save_goal"], text="Save…"),
        )
        self.finished = Banner("good", CommandButton(commands["new_towel"]))
        self._last_error: str | None = None
        column = QVBoxLayout(over)
        column.addWidget(self.stopped)
        column.addStretch()
        for banner in (self.error, self.recovery, self.capture, self.finished):
            column.addWidget(banner)

    def show_error(self, message: str) -> None:
        self._give_unit.setVisible("depth unit" in message)
        self.error.say(message)

    def show_state(self, state: State) -> None:
        if state.error is not self._last_error:
            self._last_error = state.error
            self.show_error(state.error or "")
        self.stopped.say("MOTION STOPPED" if state.stopped else "")
        self.recovery.say(_recovery_text(state.recovery) if state.recovery and not state.stopped else "")
        self.capture.say(f"Capturing a goal. Folds so far: {len(state.captured) - 1}" if state.captured else "")
        done = state.phase is Phase.FINISHED and state.progress.reached and not (state.moves or state.pick_px)
        self.finished.say("The goal is reached." if done else "")


def _recovery_text(step: Recovery) -> str:
    return f"Recovery, step {list(Recovery).index(step) + 1} of {len(Recovery)}: {step}."
