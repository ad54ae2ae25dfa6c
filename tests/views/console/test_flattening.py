import numpy as np
import pytest
from PySide6.QtWidgets import QDoubleSpinBox

from app.controllers.loop.state import Phase
from app.models.layers import HeatLayer
from app.views.console.canvas.overlays import Dots
from app.views.console.canvas.strokes import Strokes
from tests.views.console.desk import until


async def test_a_crumpled_towel_is_flattened_and_folded(open_desk):
    desk = await open_desk(policy="auto", goal="double-triangle")
    await desk.press("Ctrl+M")
    assert desk.state.proposal.verdict.coverage < 0.52
    assert len(desk.state.goal.subgoals) == 3
    await desk.press("F5")
    assert desk.state.progress.reached
    plot = desk.console.docks.plot
    assert plot.coverage.getData()[1].max() > 0.95
    assert plot.improvement.getData()[1][0] == 0
    assert plot.improvement.getData()[1][-1] > 0.9

    await desk.press("Ctrl+Shift+M")
    assert (desk.state.phase, desk.state.progress.flattening) == (Phase.READY, True)


async def test_the_panels_show_place_maps_under_the_cursor_denoising_and_the_graph(open_desk):
    desk = await open_desk(policy="transporter", goal="flatten", start="crumpled")
    docks, seen = desk.console.docks, desk.state.observation

    def marked_px():
        return desk.overlays(Dots, docks.place)[0].points_px[0]

    assert np.linalg.norm(marked_px() - desk.state.moves[0].pick_px) < 15
    other = [layer for layer in desk.state.proposal.layers if isinstance(layer, HeatLayer)][-1]
    other_px = seen.viewpoint.to_pixels([seen.surface(other.for_pick_m)])[0]
    desk.console.shared_view.point_at(other_px)
    await until(lambda: np.linalg.norm(marked_px() - other_px) < 10, patience_s=5)

    for policy, panel in (("diffusion", docks.pick), ("two-stream", docks.flow)):
        assert not desk.overlays(Strokes, panel)
        desk.console.folding.choose_policy(policy)
        await desk.settle()
        assert desk.overlays(Strokes, panel)


async def test_a_typed_size_gives_a_simulated_towel_of_that_size_unless_it_would_not_be_in_view(open_desk):
    desk = await open_desk(goal="half")

    async def type_size(*sides_cm):
        dialog = await desk.dialog("Ctrl+Shift+R")
        for field, side_cm in zip(dialog.findChildren(QDoubleSpinBox), sides_cm, strict=True):
            field.setValue(side_cm)
        desk.hit("Return")
        await desk.back_from_dialog()

    await type_size(45, 35)
    assert desk.state.observation.area_m2 == pytest.approx(0.45 * 0.35, rel=0.03)
    assert not desk.state.progress.flattens

    await type_size(120, 90)
    assert "does not fit" in desk.error
    await desk.press("Ctrl+N")
    assert desk.state.observation.area_m2 == pytest.approx(0.45 * 0.35, rel=0.03)
