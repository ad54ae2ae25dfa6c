"""The two rows at the foot of the window: how things stand, and what to do next.

They lie beside the pictures, so they cover no cloth. Their height is fixed, so no picture shifts under a hand.
"""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QProgressBar,
    QSizePolicy,
    QStatusBar,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from app.controllers.loop.state import Phase, State
from app.models.motion.recovery import Recovery
from app.models.proposal import Call
from app.views.console.actions import Actions, CommandButton
from app.views.console.labels import plain_label, plain_tip
from app.views.console.theme import CALL_TONES, icon, set_tone
from app.views.reports.wording import call_title

_DESIGN_BUTTONS = {
    "drag_tool": "Drag a point",
    "line_tool": "Draw a line",
    "flip": "Other side",
    "save_goal": "Save…",
    "cancel_design": "Cancel",
}
_CAPTURE_BUTTONS = {"capture": "Capture", "save_goal": "Save…", "cancel_capture": "Cancel"}


class Banner(QFrame):
    """A title, two lines of text at most, and buttons. The tool tip has all of a longer text."""

    def __init__(self, tone: str, *buttons: QWidget) -> None:
        super().__init__()
        self.setObjectName("banner")
        set_tone(self, tone)
        self.buttons = buttons
        self._title, self._label = plain_label(name="call"), plain_label()
        self._label.setWordWrap(True)
        self._label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 3)
        row = QHBoxLayout(self)
        row.setContentsMargins(8, 0, 6, 0)
        row.setSpacing(8)
        row.addWidget(self._title, alignment=Qt.AlignmentFlag.AlignVCenter)
        row.addWidget(self._label, 1)
        for button in buttons:
            row.addWidget(button, alignment=Qt.AlignmentFlag.AlignVCenter)

    @property
    def title(self) -> str:
        return self._title.text()

    @property
    def text(self) -> str:
        return self._label.text()

    def say(self, text: str, title: str = "", tone: str = "") -> None:
        self._label.setText(" ".join(text.split()))
        self._label.setToolTip(plain_tip(text))
        self._title.setText(title)
        self._title.setVisible(bool(title))
        set_tone(self._title, tone)


class VerdictBanner(Banner):
    def __init__(self, commands: Actions) -> None:
        self.agree = CommandButton(commands["reached"], text="Mark as reached", flat=True)
        self.deny = CommandButton(commands["not_reached"], text="Mark as not reached", flat=True)
        self.retry = CommandButton(commands["retry"], text="Retry the grasp", flat=True)
        super().__init__("", self.retry, self.agree, self.deny)

    def show_state(self, state: State) -> None:
        call, title, reason = _standing(state)
        self.say(reason, title, CALL_TONES.get(call, "") if call else "")
        self.retry.setVisible(state.missed_grasp is not None)
        self.agree.setVisible(call not in (None, Call.FOLD, Call.REACHED) and not state.progress.finished)
        self.deny.setVisible(call is Call.REACHED and not state.progress.held)


def _standing(state: State) -> tuple[Call | None, str, str]:
    """A sub-goal that was just reached stays on show until something is known of the next."""
    progress, verdict = state.progress, state.proposal.verdict if state.proposal else None
    if verdict is None or state.goal is None or state.goal_in_making or state.moving or state.recovery:
        return None, "", "" if state.goal or state.busy else "There is no goal, so nothing is judged."
    index, step = progress.index, state.current_steps[-1] if state.current_steps else None
    if progress.reached and verdict.call is not Call.REACHED:
        return Call.REACHED, "Marked as reached", f"The judge disagrees. {verdict.reason}"
    if progress.held and verdict.call is Call.REACHED:
        return Call.REFINE, "Opened again", f"The judge calls it reached. {verdict.reason}"
    just_left = step and step.subgoal == index - 1 and not (step.overruled or progress.held)
    if verdict.call is Call.FOLD and just_left and step and step.after and step.after.call is Call.REACHED:
        verdict, index = step.after, step.subgoal
    which = f"Sub-goal {index + 1} of {len(progress.marks)}. " * (len(progress.marks) > 1)
    return verdict.call, call_title(verdict.call, progress.flattening), which + verdict.reason


class Banners(QStatusBar):
    """Each row shows the most pressing of its banners."""

    def __init__(self, commands: Actions) -> None:
        super().__init__(sizeGripEnabled=False)

        def button(name: str, text: str = "") -> CommandButton:
            return CommandButton(commands[name], text=text, flat=True)

        dismiss = QToolButton(autoRaise=True)
        dismiss.setIcon(icon("close"))
        dismiss.setToolTip("Dismiss")
        dismiss.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        dismiss.clicked.connect(lambda: self.show_error(""))
        self._give_unit, self._vouch = button("depth_unit", "Give the unit…"), button("vouch", "It is cloth")
        self.error, self.verdict = Banner("danger", self._give_unit, self._vouch, dismiss), VerdictBanner(commands)

        self.cancel, self._working = button("cancel", "Cancel"), QProgressBar(maximum=0, textVisible=False)
        self._look, self._new_cloth = button("propose", "Look again"), button("new_towel")
        self.frame_name = plain_label()
        self._frames = button("previous_frame", "Previous"), self.frame_name, button("next_frame", "Next")
        self.advice = Banner("next", self._look, self._new_cloth, self.cancel, self._working, *self._frames)
        self.stopped = Banner("stop", button("release"))
        self.recovery = Banner("warning", button("recover", "Confirm this step"))
        self.capture = Banner("next", *(button(*each) for each in _CAPTURE_BUTTONS.items()))
        self.design = Banner("next", *(button(*each) for each in _DESIGN_BUTTONS.items()))
        self._advising = self.stopped, self.recovery, self.capture, self.design, self.advice
        self._last_error: str | None = None

        content = QWidget()
        column = QVBoxLayout(content)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        for banner in (self.error, self.verdict, *self._advising):
            column.addWidget(banner)
        self.addPermanentWidget(content, 1)
        self.show_error("")

    def show_error(self, message: str, needs_depth_unit: bool = False) -> None:
        """No message gives the row back to the verdict."""
        self._give_unit.setVisible(needs_depth_unit)
        self.error.say(message, "Problem", "danger")
        _show_only(self.error if message else self.verdict, self.error, self.verdict)

    def show_state(self, state: State, tool_hint: str = "") -> None:
        if state.error is not self._last_error:
            self._last_error = state.error
            self.show_error(state.error or "", state.needs_depth_unit)
        self._vouch.setVisible(state.not_cloth is not None)
        self.verdict.show_state(state)
        advice = tool_hint if tool_hint and not (state.busy or state.stopped or state.recovery) else state.advice
        banner, title = self._adviser(state)
        banner.say(advice, title)
        _show_only(banner, *self._advising)
        self.cancel.setVisible(state.activity is not None)
        self._working.setVisible(state.busy)
        self._look.setVisible(state.phase is Phase.WAITING)
        self._new_cloth.setVisible(state.phase is Phase.FINISHED and not state.replay)
        for widget in self._frames:
            widget.setVisible(state.replay is not None)
        if state.replay:
            name = self.fontMetrics().elidedText(state.frame_name, Qt.TextElideMode.ElideLeft, 240)
            self.frame_name.setText(f"{name} · {state.replay[0] + 1} of {state.replay[1]}")

    def _adviser(self, state: State) -> tuple[Banner, str]:
        if state.stopped:
            return self.stopped, "MOTION STOPPED"
        if state.recovery:
            return self.recovery, f"Recovery, step {list(Recovery).index(state.recovery) + 1} of {len(Recovery)}"
        if state.captured:
            return self.capture, f"Capturing fold {len(state.captured)}"
        if state.design:
            return self.design, f"Designing fold {len(state.design.stages)}"
        return self.advice, ""


def _show_only(shown: Banner, *banners: Banner) -> None:
    """The others go first, or the row would be two high for a moment."""
    for banner in banners:
        if banner is not shown:
            banner.hide()
    shown.show()
