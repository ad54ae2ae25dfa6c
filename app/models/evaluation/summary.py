"""A suite's figures."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from app.models.evaluation.case import CaseResult
from app.models.evaluation.metrics import Estimate, estimate, estimate_median


class Row(NamedTuple):
    cases: int
    measured: Estimate | None
    """None where there were no such cases."""
    idle: float | None = None
    """What doing nothing scores."""
    published: float | None = None
    """The paper's figure, from its own simulator."""


def ffn_summary(outcomes: Sequence[CaseResult]) -> dict[str, Row]:
    def row(key: str, groups: Sequence[str], published: float | None) -> Row:
        return _row([outcome for outcome in outcomes if outcome.group in groups], key)._replace(published=published)

    square = ["one_step", "multi_step"]
    return {
        "error_mm": row("error_mm", square, 6.62),
        "one_step_mm": row("error_mm", ["one_step"], 4.54),
        "multi_step_mm": row("error_mm", ["multi_step"], 20.47),
        "in_plane_mm": row("in_plane_mm", square, None),
        "rectangle_mm": row("error_mm", ["rectangle"], 10.70),
        "tshirt_mm": row("error_mm", ["tshirt"], 20.91),
    }


def fold_summary(
    outcomes: Sequence[CaseResult], verdicts: Sequence[tuple[str | None, bool]] | None = None
) -> dict[str, Row]:
    """Of every suite that is scored against the paper fold. `gap_mm` and `motion_s` are medians."""
    gaps_mm, idle_mm = [each.scores["gap_mm"] for each in outcomes], [each.idle["gap_mm"] for each in outcomes]
    false_reached = [bool(each.scores["reached"] and not each.scores["success"]) for each in outcomes]
    motions_s = [each.scores["motion_s"] for each in outcomes if each.scores["success"]]
    rows = {
        "success": _row(outcomes, "success"),
        "false_reached": Row(len(outcomes), estimate(false_reached), idle=0.0),
        "gap_mm": Row(len(outcomes), estimate_median(gaps_mm), float(np.median(idle_mm))),
        "motion_s": Row(len(motions_s), estimate_median(motions_s) if motions_s else None),
        **{key: _row(outcomes, key) for key in ("error_mm", "iou", "actions")},
    }
    if verdicts is not None:
        # Half of these cases are flawed, so plain accuracy is balanced, and never saying "reached" scores half.
        agreed = [reached == (flaw is None) for flaw, reached in verdicts]
        rows["verdict_agreement"] = Row(len(agreed), estimate(agreed) if agreed else None, idle=0.5)
    return rows | success_by_goal(outcomes)


def flatten_summary(outcomes: Sequence[CaseResult]) -> dict[str, Row]:
    return {key: _row(outcomes, key) for key in ("success", "coverage", "improvement", "actions")}


def success_by_goal(outcomes: Sequence[CaseResult]) -> dict[str, Row]:
    """A slash in a row's name nests it in `--json`."""
    return {
        f"success_by_goal/{goal}": _row([outcome for outcome in outcomes if outcome.group == goal], "success")
        for goal in dict.fromkeys(outcome.group for outcome in outcomes)
    }


def _row(outcomes: Sequence[CaseResult], key: str) -> Row:
    if not outcomes:
        return Row(0, None)
    idle = float(np.mean([outcome.idle[key] for outcome in outcomes])) if key in outcomes[0].idle else None
    return Row(len(outcomes), estimate([outcome.scores[key] for outcome in outcomes], key), idle)
