import numpy as np
import pytest

from app.hardware.building import build_cell
from app.models.evaluation.fold_score import FoldScorer
from app.models.goals.recipe import read_recipe, step_on
from tests.garment_cell import garment

KINDS = "longsleeve", "trousers"


@pytest.mark.parametrize(("kind", "most_share"), list(zip(KINDS, (0.5, 0.4), strict=True)))
def test_the_usual_fold_makes_a_small_parcel_with_no_limb_left_out(kind, most_share):
    cloth = garment(kind, seed=1)
    box_m2 = np.ptp(cloth.positions_m[:, :2], axis=0).prod()
    for step in read_recipe(kind).steps:
        cloth.fold(*step_on(step, cloth))
    assert FoldScorer(kind, cloth.mesh)(cloth.positions_m)["success"]
    assert np.ptp(cloth.positions_m[:, :2], axis=0).prod() < most_share * box_m2


@pytest.mark.parametrize("kind", KINDS)
def test_the_simulated_cell_lays_one_out_within_its_view_and_reach(kind):
    cell = build_cell("sim")
    cell.wardrobe.suit(kind)
    for _ in range(10):
        cell.lay_new_cloth()
        points_m = cell.world.cloth.positions_m
        pixels = cell.world.scene.viewpoint.to_pixels(points_m)
        assert ((pixels > 0) & (pixels < (640, 480))).all() and cell.layout.room_m(points_m[:, :2]).min() > 0
