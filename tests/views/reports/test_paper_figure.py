from itertools import combinations

import cv2
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from app.models.errors import BadInput
from app.models.layers import DenoisingLayer, FlowLayer, GhostLayer, GraphLayer, HeatLayer
from app.models.proposal import Proposal
from app.models.records.recording import read_recording
from app.views.cli.figure import _PANELS
from app.views.reports.paper_figure import draw_figure, rendered, save_figure
from app.views.reports.paper_panels import PANELS
from app.views.reports.scenes import Scene, scenes_of_steps
from app.views.reports.thumbnails import recipe_thumbnail
from app.views.reports.wording import why_off_peak
from tests.paper_cloth import seen, towel
from tests.recorded import first_version

CLOTH, GOAL = seen([towel()]), seen([towel(0.15)])


def heat_at(role, point_m):
    cells = np.indices(CLOTH.mask.shape)[::-1].reshape(2, -1).T
    gaps_m = np.linalg.norm(CLOTH.grid.to_table(cells) - point_m, axis=1).reshape(CLOTH.mask.shape)
    return HeatLayer(role, role, CLOTH.grid, np.exp(-((gaps_m / 0.005) ** 2)))


ENDS_M = np.array([(-0.1, 0.0), (0.1, 0.0)])
LAYERS = (
    FlowLayer("Flow", CLOTH.grid, np.full((*CLOTH.mask.shape, 2), 0.8), CLOTH.mask),
    heat_at("pick", (0.1, 0.05)),
    heat_at("place", (-0.1, 0.05)),
    GhostLayer("Expected", GOAL.grid, GOAL.mask, GOAL.height_m, 0.9),
    GraphLayer("Graph", np.pad(ENDS_M, ((0, 0), (0, 1))), np.array([[0, 1]]), np.array([True])),
    DenoisingLayer("Samples", np.array([[ENDS_M / 2], [ENDS_M]])),
)
SCENE = Scene("Step 100", CLOTH, GOAL, (CLOTH.move((0.1, 0.05), (-0.1, 0.05)),), LAYERS, GOAL)


@pytest.mark.parametrize(("rows", "width_mm"), [(1, 40), (1, 130.1), (2, 88)])
def test_no_label_touches_another_or_the_data_or_the_edge(rows, width_mm):
    figure = draw_figure([SCENE] * rows, list(PANELS), width_mm)
    figure.set_dpi(400)
    renderer = FigureCanvasAgg(figure).get_renderer()
    boxes = [each.get_window_extent(renderer) for each in (*figure.texts, *figure.axes)]
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert all(figure.bbox.padded(0.01).contains(*corner) for box in boxes for corner in box.corners())
    assert 25.4 * figure.get_figwidth() == pytest.approx(width_mm)


def test_a_peak_is_drawn_where_it_lies_on_the_table():
    figure = draw_figure([SCENE], ["pick"], 88)
    picture = cv2.imdecode(np.frombuffer(rendered(figure, ".png", figure.dpi), np.uint8), cv2.IMREAD_COLOR_RGB)
    x, y = figure.axes[0].transData.transform((0.1, 0.05))
    red, _, blue = picture[round(len(picture) - y), round(x)].astype(int)
    assert red - blue > 60 and red > 220


def test_a_session_of_the_first_release_makes_a_pdf_with_real_fonts_and_bad_requests_are_named(tmp_path):
    recording = read_recording(first_version(tmp_path / "old"))
    scenes = scenes_of_steps(recording, [2])
    save_figure(scenes, ["camera", "flow"], 88, tmp_path / "a.PDF")
    assert b"/FontFile2" in (content := (tmp_path / "a.PDF").read_bytes()) and b"/Type3" not in content
    for panels, width_mm, name, cause in (
        (["flwo"], 88, "b.pdf", "no panel 'flwo'"),
        (["graph"], 88, "b.pdf", "Nothing here has"),
        ([], 88, "b.pdf", "at least one"),
        (["flow"], float("nan"), "b.pdf", "mm wide"),
        (["flow"], 88, "b.jpg", r"\.svg"),
    ):
        with pytest.raises(BadInput, match=cause):
            save_figure(scenes, panels, width_mm, tmp_path / name)
    with pytest.raises(BadInput, match="no step 3"):
        scenes_of_steps(recording, [3])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.PDF", "old"]
    assert all(name in _PANELS for name in PANELS)


def test_a_move_away_from_the_peak_is_explained():
    assert why_off_peak(Proposal(SCENE.moves, LAYERS, criterion="the twin")) is None
    aside = (CLOTH.move((0.1, -0.05), (-0.1, 0.05)),)
    words = why_off_peak(Proposal(aside, LAYERS, criterion="the twin"))
    assert "the twin" in words and "place" not in words
    assert int(words.split("pick by ")[1].split()[0]) == pytest.approx(100, abs=2)


def test_a_goals_thumbnail_shows_the_share_of_the_towel_that_is_left():
    half, quarter = ((recipe_thumbnail(name)[..., 0] > 150).mean() for name in ("half", "double-triangle"))
    assert half == pytest.approx(0.5 / 1.14**2, abs=0.02)
    assert quarter == pytest.approx(half / 2, abs=0.02)
