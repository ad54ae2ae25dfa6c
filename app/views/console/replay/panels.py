"""The panels that only a replay has, and the row of them that one proposal gets."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from app.controllers.loop.state import State
from app.controllers.replay import Moment
from app.models.action import Action
from app.models.layers import FlowLayer
from app.models.observation import Observation
from app.models.proposal import Proposal
from app.models.records.outcomes import flow_error
from app.views.console.canvas.annotations import annotations, camera_legend
from app.views.console.canvas.canvas import Canvas, SharedView
from app.views.console.canvas.legends import RAMP, ColorScale, Note
from app.views.console.canvas.overlays import CENTRE, Caption, MoveArrow, Outline, Overlay
from app.views.console.canvas.projection import outlines_on_table
from app.views.console.panels.layers import Drawn, EvidencePanel, FlowPanel, HeatPanel
from app.views.console.theme import ARM_COLORS, GHOST, INK, REFUSED
from app.views.reports.colors import camera_picture, height_colors, see_through
from app.views.reports.wording import call_title

_ERROR_RANGE_M = 0.05
"""Fixed, so that turns and policies can be compared by colour."""


class TrueFlowPanel(FlowPanel):
    absent = "Known only for a simulated recipe from a flat start"

    def show_moment(self, moment: Moment) -> None:
        self.show_state(
            replace(moment.state, proposal=Proposal(layers=(moment.true_flow,) if moment.true_flow else ()))
        )


class FlowErrorPanel(EvidencePanel[FlowLayer]):
    absent = "Needs a flow, and the true flow"
    truth: FlowLayer | None = None

    def sources(self, state: State) -> list[FlowLayer]:
        flows = [each for each in state.proposal.layers if isinstance(each, FlowLayer)] if state.proposal else []
        return [flows[0], self.truth] if flows and self.truth else []

    def draw(self, sources: list[FlowLayer], observation: Observation) -> Drawn:
        error_m, known = flow_error(*sources)
        mean = f"mean {1000 * error_m[known].mean():.1f}; " if known.any() else ""
        scale = ColorScale(height_colors(RAMP, 0, 1), f"{mean}0", f"{1000 * _ERROR_RANGE_M:.0f} mm")
        return Drawn(see_through(height_colors(error_m, 0, _ERROR_RANGE_M), known), sources[1].grid, [], scale)


class ResultPanel(Canvas):
    def __init__(self, shared: SharedView) -> None:
        super().__init__(shared, has_legend=True)

    def show_moment(self, moment: Moment) -> None:
        self.set_picture(camera_picture(moment.result) if moment.result else None)
        if moment.result is None:
            self.set_overlays([Caption("No result was pictured" if moment.turn.step else "No action", CENTRE)])
        elif (expected := moment.expected) and (seen := moment.state.observation):
            outline = Outline(outlines_on_table(expected.mask, expected.grid, seen.viewpoint), GHOST, dashed=True)
            against = "expected" if moment.state.ghost else "sub-goal"
            self.set_overlays([outline], Note(f"IoU {1 - (moment.surprise or 0):.2f} with {against} (dashed)"))
        else:
            self.set_overlays([])


class ProposalPanels:
    def __init__(self, shared: SharedView) -> None:
        self.camera, self.flow, self.error = Canvas(shared, has_legend=True), FlowPanel(shared), FlowErrorPanel(shared)
        self.pick, self.place = HeatPanel(shared, "pick"), HeatPanel(shared, "place")
        self.titled = {
            "Camera": self.camera,
            "Flow": self.flow,
            "Pick": self.pick,
            "Place": self.place,
            "Flow error": self.error,
        }

    def show_recorded(self, moment: Moment) -> None:
        self._show(moment, moment.state, list(_recorded_moves(moment)))

    def show_other(self, moment: Moment, proposal: Proposal | None) -> None:
        marks: list[Overlay] = [*_arrows(proposal.moves, "move", ARM_COLORS)] if proposal else []
        caption = (
            call_title(proposal.verdict.call, moment.turn.flattening) if proposal else "Not run on this turn yet (R)"
        )
        self._show(moment, replace(moment.state, proposal=proposal, ghost=None), marks, Note(caption))

    def _show(self, moment: Moment, state: State, marks: Sequence[Overlay], note: Note | None = None) -> None:
        self.camera.set_picture(camera_picture(moment.frame))
        self.camera.set_overlays([*annotations(state), *marks], note or camera_legend(state))
        self.error.truth = moment.true_flow
        for panel in (self.flow, self.pick, self.place, self.error):
            panel.show_state(state)


def _recorded_moves(moment: Moment) -> Iterator[MoveArrow]:
    turn, step = moment.turn, moment.turn.step
    refused = next((remark.moves for remark in reversed(turn.remarks) if remark.kind == "refusal"), ())
    if step is None or step.edited:
        yield from _arrows(turn.proposed if turn.proposed != refused else (), "proposed", (INK, INK))
        yield from _arrows(refused, "refused", (REFUSED, REFUSED))
    if step:
        for move, arm in zip(step.moves, step.arms, strict=True):
            color = ARM_COLORS[(moment.arms or step.arms).index(arm)]
            yield MoveArrow(np.array(move.pick_px), np.array(move.place_px), arm, color)


def _arrows(moves: Action, label: str, colors: Sequence[str]) -> Iterator[MoveArrow]:
    for number, (move, color) in enumerate(zip(moves, colors, strict=False), start=1):
        yield MoveArrow(np.array(move.pick_px), np.array(move.place_px), f"{label} {number}", color)
