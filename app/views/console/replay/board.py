"""One turn on show: as it was recorded, beside another policy's proposal, and above what came of it."""

from PySide6.QtWidgets import QGridLayout, QLabel, QSizePolicy, QWidget

from app.controllers.replay import Moment
from app.models.proposal import Proposal
from app.views.console.canvas.canvas import SharedView
from app.views.console.canvas.probe import SEPARATOR, PixelProbe, describe_pixel
from app.views.console.labels import ElidedLabel
from app.views.console.panels.depth import DepthPanel
from app.views.console.panels.layers import SubgoalPanel
from app.views.console.replay.panels import ProposalPanels, ResultPanel, TrueFlowPanel
from app.views.console.replay.turns import Turns
from app.views.console.theme import ARM_COLORS, INK, OUTLINE
from app.views.reports.wording import call_title, why_off_peak

_RECORDED, _OTHER, _SHARED = 0, 2, 4
"""Rows of the grid. Each holds titles, and the next their panels."""


class PanelBoard(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.moment: Moment | None = None
        self.other_proposal: Proposal | None = None
        self.shared = shared = SharedView(self)
        self.turns, self.recorded, self.other = Turns(), ProposalPanels(shared), ProposalPanels(shared)
        self.subgoal, self.result = SubgoalPanel(shared), ResultPanel(shared)
        self.heights, self.truth = DepthPanel(shared), TrueFlowPanel(shared)
        self.story, self.why, self.reading = ElidedLabel(), ElidedLabel(), ElidedLabel("muted")
        self._grid = grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(4)
        self._recorded_row = self._add_row(_RECORDED, dict(self.recorded.titled))
        self._other_row = self._add_row(_OTHER, dict(self.other.titled))
        below = {"Sub-goal": self.subgoal, "Result": self.result, "Depth": self.heights, "True flow": self.truth}
        self._add_row(_SHARED, {"Timeline": self.turns, **below})
        for row, line in enumerate((self.story, self.why, self.reading), start=_SHARED + 2):
            grid.addWidget(line, row, 0, 1, -1)
        for column in range(grid.columnCount()):
            grid.setColumnStretch(column, 4 if column else 8)
        self.setFocusProxy(self.turns)
        self.show_other(None)
        shared.pointed.connect(self._probe)

    def show_moment(self, moment: Moment) -> None:
        self.moment, turn = moment, moment.turn
        self.recorded.show_recorded(moment)
        self._title(self._recorded_row, moment.turn.title)
        self.subgoal.show_state(moment.state)
        self.heights.show_state(moment.state)
        self.heights.show_frame(moment.frame)
        self.result.show_moment(moment)
        self.truth.show_moment(moment)
        self.story.setText(_story(moment))
        self.why.setText(_why(moment))
        self.other_proposal = None
        if self.other.camera.isVisible():
            self.other.show_other(moment, None)
        remarked = [move for remark in turn.remarks for move in remark.moves]
        self.shared.follow_cloth(moment.state, *remarked, *turn.step.moves if turn.step else ())
        if moment.state.observation is None:
            self.zoom(to_cloth=False)
        self._probe()

    def show_other(self, proposal: Proposal | None, name: str = "") -> None:
        """None takes the row away."""
        self.other_proposal = proposal
        for widget in self._other_row:
            widget.setVisible(proposal is not None)
        self._grid.setRowStretch(_OTHER + 1, proposal is not None)
        if proposal and self.moment:
            self.other.show_other(self.moment, proposal)
            self.shared.follow_cloth(
                self.moment.state, *proposal.moves, *self.moment.turn.step.moves if self.moment.turn.step else ()
            )
            self._title(self._other_row, f"Run again by {name}")

    def zoom(self, to_cloth: bool) -> None:
        if to_cloth:
            self.shared.zoom_to_cloth()
        elif self.moment:
            self.shared.zoom_to_whole(self.moment.frame.intrinsics.width, self.moment.frame.intrinsics.height)

    def _add_row(self, row: int, panels: dict[str, QWidget]) -> list[QWidget]:
        widgets: list[QWidget] = []
        for column, (title, panel) in enumerate(panels.items()):
            label = ElidedLabel("muted")
            label.setText(title)
            panel.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            self._grid.addWidget(label, row, column)
            self._grid.addWidget(panel, row + 1, column)
            widgets += [label, panel]
        self._grid.setRowStretch(row + 1, 1)
        return widgets

    def _title(self, row: list[QWidget], text: str) -> None:
        assert isinstance(row[0], QLabel)
        row[0].setText(text)

    def _probe(self) -> None:
        pixel, moment, self.shared.marks = self.shared.cursor_px, self.moment, []
        parts = [] if pixel is None or moment is None else describe_pixel(pixel, moment.frame, moment.state.observation)
        if pixel is not None and parts and moment and (seen := moment.state.observation):
            truth = Proposal(layers=(moment.true_flow,)) if moment.true_flow else None
            for name, proposal, color in (
                ("recorded (white)", moment.state.proposal, INK),
                ("run again (blue)", self.other_proposal, ARM_COLORS[1]),
                ("true (green)", truth, OUTLINE),
            ):
                if proposal and (words := (probe := PixelProbe(pixel, seen, proposal)).words()):
                    parts.append(f"{name}: {', '.join(words)}")
                    self.shared.marks += probe.match(color)
        self.reading.setText(SEPARATOR.join(parts))


def _story(moment: Moment) -> str:
    turn, step = moment.turn, moment.turn.step
    parts = [f"{call_title(turn.verdict.call, turn.flattening)}: {turn.verdict.reason}"] if turn.verdict else []
    parts += dict.fromkeys(f"{remark.kind.capitalize()}. {remark.text}".strip() for remark in turn.remarks)
    if step and step.verdict:
        parts.append(f"Afterwards, {call_title(step.verdict.call, turn.flattening).lower()}: {step.verdict.reason}")
    return "  ".join(parts)


def _why(moment: Moment) -> str:
    proposal, step = moment.state.proposal, moment.turn.step
    if step and step.edited:
        return "The operator chose these moves."
    return "  ".join(filter(None, [why_off_peak(proposal), proposal.verdict.doubt])) if proposal else ""
