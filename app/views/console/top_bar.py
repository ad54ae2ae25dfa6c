"""The mode, the choosers, and the buttons that start and stop motion."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QToolBar, QWidget

from app.controllers.loop.state import State
from app.models.layout import Mode
from app.views.console.actions import Actions, CommandButton
from app.views.console.labels import plain_label, plain_tip
from app.views.console.theme import set_tone


class Chooser(QComboBox):
    """Shows what the loop is using, which is not always what was last picked. A click gives its command's list."""

    def __init__(self, action: QAction, letters: int) -> None:
        super().__init__()
        self._action = action
        self.setAccessibleName(action.text())
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(letters)
        self.setMinimumWidth(70)  # With a large font, the choosers give way before Stop leaves the screen.
        action.enabledChanged.connect(self.setEnabled)

    def show_choice(self, name: str) -> None:
        self.setPlaceholderText(name or "none")
        self.setToolTip(plain_tip(name))
        self.update()

    def showPopup(self) -> None:
        self._action.trigger()


class TopBar(QToolBar):
    """One widget holds the row, because a tool bar that is short of room would hide its last item: Stop."""

    def __init__(self, commands: Actions) -> None:
        super().__init__("Top bar", movable=False)
        self.setObjectName("top_bar")
        self.mode = plain_label(name="mode")
        self.mode.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.cell = Chooser(commands["cell"], 11)
        self.policy = Chooser(commands["policy"], 9)
        self.goal = Chooser(commands["goal"], 13)
        self.arm = CommandButton(commands["arm"])
        self.disarm = CommandButton(commands["disarm"])
        self.run = CommandButton(commands["run"], text="Run to the end")
        self.pause = CommandButton(commands["pause"], text="Pause")
        self.confirm = CommandButton(commands["confirm"], "go", "Confirm")
        self.reject = CommandButton(commands["reject"], text="Reject")
        self.stop = CommandButton(commands["stop"], "stop", "■ Stop motion")
        self.stop.pressed.connect(commands["stop"].trigger)  # Not only when the button is let go.

        content = QWidget()
        row = QHBoxLayout(content)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self.mode)
        for title, chooser in (("Cell", self.cell), ("Policy", self.policy), ("Goal", self.goal)):
            row.addSpacing(4)
            row.addWidget(plain_label(title, "muted"))
            row.addWidget(chooser)
        row.addStretch()
        for button in (self.arm, self.disarm, self.run, self.pause, self.confirm, self.reject):
            row.addWidget(button)
        row.addSpacing(10)
        row.addWidget(self.stop)
        self.addWidget(content)

    def show_state(self, state: State) -> None:
        live = state.mode is Mode.LIVE
        standing = " · ARMED" if state.armed else " · DISARMED"
        self.mode.setText(f"{state.mode or 'NO CELL'}{standing if live else ''}")
        set_tone(self.mode, str(state.mode))
        self.cell.show_choice(state.cell_name)
        self.policy.show_choice(state.policy_name)
        self.goal.show_choice(state.goal.name if state.goal else "")
        self.arm.setVisible(live and not state.armed)
        self.disarm.setVisible(live and state.armed)
        self.run.setVisible(state.simulated and not state.unattended)
        self.pause.setVisible(state.unattended)
