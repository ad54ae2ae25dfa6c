"""Masks and flatness, on drawn cloths and on other labs' frames."""

from dataclasses import replace

import numpy as np
import pytest

from app.models.errors import NoCloth
from app.models.frame import Frame
from app.models.perception.flatness import is_heap, lies_open
from app.models.perception.mask import MaskHints
from app.models.perception.observe import observe
from tests.command_line import command
from tests.paper_cloth import ABOVE, BLUE, folded, picture, towel

CORNERS = towel(0.3, 0.26, 0.3)


@pytest.mark.parametrize("with_depth", [True, False])
def test_a_towel_lies_open_until_a_corner_is_turned_in(with_depth):
    def observed(layers):
        frame = replace(picture(layers, colors=[BLUE], layer_m=0.002)[0], table_from_camera=ABOVE.table_from_camera)
        return observe(frame if with_depth else replace(frame, depth_m=None))

    assert lies_open(observed([CORNERS]))
    assert not lies_open(observed(folded(CORNERS, CORNERS[0], (0.02, 0.01))))


def test_what_lies_like_a_mat_is_taken_only_at_the_operators_word():
    frame, truth = picture([towel(0.66, 0.52)])
    with pytest.raises(NoCloth):
        observe(frame)
    mask = observe(frame, MaskHints(on_cloth_px=[(320, 240)])).frame.mask
    assert np.mean(mask == truth) > 0.99


@pytest.mark.parametrize("name", ["heap", "black-heap-no-depth", "dark-table-heap"])
def test_a_heap_is_not_flat_for_want_of_depth(outside_data, name):
    observation = observe(Frame.load(outside_data / "faults" / name))
    assert is_heap(observation) and observation.area_m2 < 0.05


@pytest.mark.parametrize("name", ["towel", "glare", "perforated-table"])
def test_glare_and_holes_do_not_join_a_flat_towel(outside_data, name):
    observation = observe(Frame.load(outside_data / "faults" / name))
    assert lies_open(observation) and observation.size_m == pytest.approx(0.3, abs=0.005)


def test_other_labs_frames(outside_data):
    summary = command("bench", "tables", "--goals", outside_data / "tables", "--workers", 1)["summary"]
    assert summary["masks_right"] >= 0.92 and (summary["false_flat"], summary["flat_found"]) == (0, 1)
