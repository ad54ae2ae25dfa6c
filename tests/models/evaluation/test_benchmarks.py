import json
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from app.controllers.benchmark import play
from app.models.cloth.mesh import rectangle
from app.models.errors import BadInput
from app.models.evaluation.case import CaseResult
from app.models.evaluation.ffn import ffn_case, list_ffn_goals
from app.models.evaluation.fold import fold_case
from app.models.evaluation.metrics import estimate, estimate_median, fold_scores
from app.models.evaluation.summary import fold_summary
from app.models.evaluation.verdicts import judge_case
from app.models.files.images import read_picture
from app.models.geometry import lifted, similarity, transform
from app.models.policies.registry import load_policy
from app.views.cli.main import cli
from app.views.reports.benchmark import contact_sheet, failures

MESH = rectangle(0.6, 0.6, 121)
LEFT_OVER = lifted(np.column_stack([np.abs(MESH.rest_m[:, 0]), MESH.rest_m[:, 1]]), 0.001)
BOTTOM_OVER = lifted(np.column_stack([MESH.rest_m[:, 0], np.abs(MESH.rest_m[:, 1])]), 0.001)


def bench(*arguments):
    result = CliRunner().invoke(cli, ["bench", *map(str, arguments), "--json"], catch_exceptions=False)
    return json.loads(result.stdout)


@given(st.floats(-3.2, 3.2), st.floats(-0.3, 0.3))
def test_a_fold_is_the_same_wherever_it_lies_and_whichever_side_was_taken(turn_rad, shift_m):
    elsewhere = lifted(transform(similarity(turn_rad, (shift_m, 0.1)), BOTTOM_OVER[:, :2]), 0.001)
    scores = fold_scores(elsewhere, LEFT_OVER, MESH, "half")
    assert scores["error_mm"] < 1e-6 and scores["iou"] > 0.99 and scores["success"]


@pytest.mark.parametrize(("goal", "success"), [("half", False), ("double-rectangle", True)])
def test_one_stray_point_is_judged_on_the_scale_of_a_30_cm_side(goal, success):
    stray = LEFT_OVER.copy()
    stray[0, 2] += 0.12
    scores = fold_scores(stray, LEFT_OVER, MESH, goal)
    assert scores["worst_mm"] == pytest.approx(60) and scores["success"] is success


def test_intervals_match_the_textbook():
    assert estimate([True] * 8 + [False] * 2) == pytest.approx((0.8, 0.490, 0.943), abs=0.001)
    assert estimate([4.0, 5.0, 6.0]) == pytest.approx((5, 5 - 4.303 / 3**0.5, 5 + 4.303 / 3**0.5), abs=0.001)


def test_a_medians_interval_matches_the_sign_tests_table():
    assert estimate_median(range(1, 101)) == (50.5, 40, 61)
    assert estimate_median(range(1, 11)) == (5.5, 2, 9)
    assert estimate_median([7.0]) == (7, 7, 7)


def test_false_reached_is_a_share_of_all_cases_and_motion_is_of_those_that_succeed():
    def outcome(success, reached, gap_mm, motion_s):
        scores = {"success": success, "reached": reached, "gap_mm": gap_mm, "motion_s": motion_s}
        scores |= {"error_mm": 1.0, "iou": 1.0, "actions": 1}
        return CaseResult("", "half", scores, {"success": False, "gap_mm": 300.0}, None, None)

    cases = [(True, True, 5, 6), (True, False, 7, 8), (False, True, 90, 100), (False, False, 300, 100)]
    rows = fold_summary([outcome(*case) for case in cases])
    assert [rows[key].measured.mean for key in ("false_reached", "motion_s", "gap_mm")] == [0.25, 7, 48.5]
    assert rows["gap_mm"].idle == 300 and rows["motion_s"].cases == 2


def test_a_refused_goal_fails_with_its_reason(tmp_path):
    (tiny := tmp_path / "tiny.yaml").write_text("steps: [{pick: [0, 0], place: [0.005, 0.005]}]")
    outcome = play(lambda: replace(fold_case(0, "builtin", 0, "half"), goal=str(tiny)), load_policy)
    assert "springs back" in outcome.problem and "springs back" in failures([outcome])
    assert (outcome.scores["success"], outcome.scores["reached"], outcome.scores["actions"]) == (False, False, 3)
    assert contact_sheet([outcome]).std() > 10


def test_a_cloth_that_is_never_registered_fails_with_its_reason():
    case = fold_case(0, "builtin", 0, "double-rectangle")
    case.cloth.lay(case.cloth.positions_m + np.array([3, 0, 0]))
    outcome = play(lambda: case, load_policy)
    assert outcome.problem and outcome.wanted is None
    assert (outcome.scores["success"], outcome.scores["actions"]) == (False, 6)


def test_doing_nothing_scores_what_is_known_for_fabricflownets_goals(outside_data):
    goals = list_ffn_goals(outside_data / "ffn-goals/square_towel")
    cases = [ffn_case(*goal, "builtin", 0) for goal in goals]
    assert len(cases) == 46
    assert np.mean([case.score(case.cloth.positions_m)["error_mm"] for case in cases]) == pytest.approx(36.9, abs=0.1)


def test_the_policy_beats_the_paper_on_a_sample_of_its_goals(outside_data):
    summary = bench("ffn", "--goals", outside_data / "ffn-goals/square_towel", "--cases", 6, "--workers", 1)["summary"]
    assert summary["error_mm"] < 6.0 and summary["tshirt_mm"] is None


def test_the_fold_suite_writes_its_table_and_worst_cases(tmp_path):
    result = bench("fold", "--cases", 2, "--out", tmp_path / "out")
    keys = {"error_mm", "iou", "success", "actions", "verdict_agreement", "success_by_goal"}
    assert set(result["summary"]) == set(result["intervals"]) == keys | {"gap_mm", "false_reached", "motion_s"}
    assert {"error_mm", "worst_mm", "iou", "reached", "gap_mm", "motion_s", "problem"} < set(result["cases"][0])
    assert result["summary"]["gap_mm"] < result["do_nothing"]["gap_mm"] / 2
    assert result["summary"]["error_mm"] < result["do_nothing"]["error_mm"] / 2
    assert result["do_nothing"]["success"] == 0 and len(result["cases"]) == 2
    assert "95% interval" in (tmp_path / "out/table.md").read_text()
    assert read_picture(tmp_path / "out/worst.png").std() > 10


def test_a_rough_case_repeats_and_misses_one_grasp_in_ten():
    one, other = (fold_case(9, "builtin", 0) for _ in range(2))
    assert np.array_equal(one.goal.subgoals[-1].height_m, other.goal.subgoals[-1].height_m)
    assert len(one.goal.subgoals) == 2
    assert np.mean([next(one.cloth.fingers.fates).missed for _ in range(3000)]) == pytest.approx(0.1, abs=0.02)


def test_half_of_the_verdict_cases_are_flawed_in_three_ways():
    flaws = [judge_case(index, "builtin", 0, partial(load_policy, "human", twin=False))[0] for index in range(6)]
    assert flaws.count(None) == 3 and len(set(flaws)) == 4


def test_ffn_without_its_goals_says_what_to_give(tmp_path):
    with pytest.raises(BadInput, match="--goals"):
        bench("ffn")
    with pytest.raises(BadInput, match="none of FabricFlowNet's goals"):
        bench("ffn", "--goals", tmp_path)
