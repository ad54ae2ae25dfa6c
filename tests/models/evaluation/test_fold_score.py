"""Expected values are worked out by hand, for a towel of 30 by 30 cm unless a test says otherwise."""

import numpy as np
import pytest

from app.models.cloth.mesh import from_pattern, rectangle
from app.models.cloth.overhead import coverage_of
from app.models.errors import BadInput
from app.models.evaluation.fold_score import FoldScorer, score_fold
from app.models.garments.garment import random_pattern
from app.models.geometry import lifted, similarity, transform
from app.models.goals.paper_fold import PaperFold, exact_recipe
from app.models.goals.recipe import Recipe

TOWEL = rectangle(0.3, 0.3)
X, Y = TOWEL.rest_m.T


def over(along_m, short_m=0.0):
    """One coordinate after a half fold whose edge lands this far short."""
    return np.abs(along_m + short_m / 2) - short_m / 2


def lying(x, y):
    return lifted(transform(similarity(0.7, (0.2, -0.1)), np.column_stack([x, y])), 0.002)


def recipe(*steps):
    return Recipe.model_validate({"steps": steps})


@pytest.mark.parametrize(("short_mm", "success"), [(0, True), (40, True), (50, False), (76, False)])
def test_the_gap_of_a_half_fold_is_what_it_falls_short(short_mm, success):
    scores = score_fold("half", TOWEL, lying(over(X, short_mm / 1000), Y))
    assert scores["gap_mm"] == pytest.approx(short_mm, abs=0.01) and scores["success"] is success


def test_gaps_are_scaled_to_a_30_cm_cloth_and_ignore_height():
    positions_m = 2 * lying(over(X, 0.03), Y)
    positions_m[X < 0, 2] = 0.1
    assert score_fold("half", rectangle(0.6, 0.6), positions_m)["gap_mm"] == pytest.approx(30, abs=0.01)


@pytest.mark.parametrize(
    ("goal", "gap_mm", "limit_mm", "layers", "area"),
    [
        ("half", 300, 45, 2, 1 / 2),
        ("diagonal", 424.3, 45, 2, 1 / 2),
        ("double-rectangle", 424.3, 70, 4, 1 / 4),
        ("double-triangle", 424.3, 80, 4, 1 / 4),
        ("two-sides-in", 300, 45, 2, 1 / 2),
        ("opposite-corners-in", 424.3, 45, 2, 3 / 4),
        ("all-corners-in", 424.3, 45, 2, 1 / 2),
        ("corners-edges-in", 335.4, 45, 2, 1 / 2),
    ],
)
def test_built_in_goals_are_exact_and_doing_nothing_fails(goal, gap_mm, limit_mm, layers, area):
    score = FoldScorer(goal, TOWEL)
    idle, paper = score(lying(X, Y)), score.papers[0]
    assert idle["gap_mm"] == pytest.approx(gap_mm, abs=0.1) and not idle["success"]
    assert coverage_of(lifted(paper.vertices_m), TOWEL) == pytest.approx(area, abs=0.02)
    assert (score.limit_mm, paper.layers) == (limit_mm, layers)
    assert score(lifted(paper.vertices_m))["gap_mm"] < 0.01 and score(lifted(paper.vertices_m))["success"]


def test_the_last_two_steps_of_corners_edges_in_turn_one_edge():
    paper = PaperFold.of(exact_recipe("corners-edges-in"), TOWEL)
    corners_m = np.array([(-0.15, 0.15), (0.15, 0.15), (-0.15, -0.15), (0.15, -0.15)])
    assert [len(step) for step in paper.steps] == [1, 1, 1]
    assert np.allclose(paper.fold(corners_m), [(0, 0), (0, 0), (-0.15, 0), (0.15, 0)])
    assert np.allclose(paper.after(1).fold(corners_m), [(0, 0), *corners_m[1:]])


def test_errors_of_two_folds_add_up_across_the_stack():
    scores = score_fold("double-rectangle", TOWEL, lying(over(X, 0.03), over(Y, 0.04)))
    assert scores["gap_mm"] == pytest.approx(50, abs=0.01)


def test_an_oblong_folded_the_other_way_is_another_fold():
    oblong = rectangle(0.4, 0.25)
    x, y = oblong.rest_m.T
    assert score_fold("half", oblong, lying(x, over(y)))["success"]
    assert not score_fold("half", oblong, lying(over(x), y))["success"]


def test_a_ball_has_no_gap_and_fails_by_its_outline():
    scores = score_fold("half", TOWEL, lying(X / 20, Y / 20))
    assert scores["gap_mm"] == pytest.approx(15, abs=0.01) and not scores["success"]


def test_a_small_flap_must_close_more_than_half_way():
    hem = recipe({"pick": [0, 0.5], "place": [0.125, 0.5]})
    assert score_fold(hem, TOWEL, lying(X, Y))["gap_mm"] == pytest.approx(37.5, abs=0.01)
    assert not score_fold(hem, TOWEL, lying(X, Y))["success"]
    assert score_fold(hem, TOWEL, lying(over(X, 0.2625), Y))["success"]


def test_doing_nothing_is_judged_from_where_the_cloth_started():
    done_m, start_m = lying(over(X, 0.03), Y), lying(over(X, 0.05), Y)
    assert not score_fold("half", TOWEL, done_m, start_m=start_m)["success"]


def test_a_crease_across_two_points_mirrors_the_picked_side():
    paper = PaperFold.of(recipe({"pick": [0, 0], "across": [[0.25, 0], [0.25, 1]]}), TOWEL)
    assert np.allclose(paper.vertices_m, np.column_stack([over(X, 0.15), Y]))


def test_two_flaps_in_one_step_have_a_crease_each():
    both = recipe([{"pick": [0, 0.5], "place": [0.5, 0.5]}, {"pick": [1, 0.5], "place": [0.5, 0.5]}])
    assert np.ptp(PaperFold.of(both, TOWEL).vertices_m, axis=0) == pytest.approx((0.15, 0.3))


def test_three_layers_or_a_garment_get_the_wider_limit():
    third = {"pick": [0, 0.5], "place": [2 / 3, 0.5]}
    assert FoldScorer(recipe(third), TOWEL).limit_mm == 45
    assert FoldScorer(recipe(third, {"pick": [1, 0.5], "place": [1 / 3, 0.5]}), TOWEL).limit_mm == 80
    for kind in ("tshirt", "shorts"):
        score = FoldScorer(kind, mesh := from_pattern(random_pattern(kind, 0.4, np.random.default_rng(0))))
        assert score.limit_mm == 80 and score(lifted(score.papers[0].vertices_m))["success"]
        assert not score(lifted(mesh.rest_m))["success"]


def test_a_recipe_that_folds_nothing_is_refused():
    with pytest.raises(BadInput, match="folds nothing"):
        FoldScorer(recipe({"pick": [0, 0], "place": [0.01, 0]}), TOWEL)
