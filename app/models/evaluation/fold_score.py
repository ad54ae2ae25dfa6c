"""A folded cloth scored against geometry."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from app.models.arrays import Floats, Points2, Points3
from app.models.cloth.mesh import Mesh
from app.models.evaluation.case import Scores
from app.models.evaluation.metrics import STACKED_TOLERANCE_MM, STANDARD_SIDE_MM, fold_scores, symmetries, tolerance_mm
from app.models.geometry import lifted
from app.models.goals.paper_fold import PaperFold, exact_recipe
from app.models.goals.recipe import Marks, Recipe, towel_goal_names

_LEAST_IOU = 0.8
_STACKED_LAYERS = 3


class FoldScorer:
    """Scores a cloth's vertices against the paper fold of a built-in goal, a recipe's file, or a recipe.

    Where any of several `marks` may number the cloth's keypoints, the best counts. So does the best symmetry.
    """

    def __init__(self, goal: str | Path | Recipe, mesh: Mesh, marks: Sequence[Marks | None] = (None,)) -> None:
        recipe = goal if isinstance(goal, Recipe) else exact_recipe(goal)
        self.papers = [PaperFold.of(recipe, mesh, each) for each in marks]
        stacked = goal not in towel_goal_names() and self.papers[0].layers >= _STACKED_LAYERS
        self.limit_mm = STACKED_TOLERANCE_MM if stacked else tolerance_mm(goal if isinstance(goal, str) else "")
        self._mesh, self._orders = mesh, symmetries(mesh)
        probes_m = np.vstack([mesh.rest_m, mesh.rest_m[mesh.edges].mean(axis=1)])
        stacks = (paper.stacked_with(probes_m) for paper in self.papers)
        self._probes, self._stacks = mesh.pinned(probes_m), [(rows, mesh.pinned(at_m)) for rows, at_m in stacks]

    def __call__(self, positions_m: Points3, start_m: Points2 | Points3 | None = None) -> Scores:
        """`start_m` is what doing nothing leaves; without it, the flat cloth."""
        gap_mm, idle_mm = self._gap_mm(positions_m), self._flat_gap_mm if start_m is None else self._gap_mm(start_m)
        fits = (
            fold_scores(lifted(positions_m[:, :2]), lifted(paper.vertices_m), self._mesh, "") for paper in self.papers
        )
        fit = min(fits, key=lambda each: each["error_mm"])
        success = gap_mm <= self.limit_mm and gap_mm < idle_mm / 2 and fit["iou"] >= _LEAST_IOU
        return fit | {"success": bool(success), "gap_mm": gap_mm, "idle_gap_mm": idle_mm, "limit_mm": self.limit_mm}

    @cached_property
    def _flat_gap_mm(self) -> float:
        return self._gap_mm(self._mesh.rest_m)

    def _gap_mm(self, positions_m: Floats) -> float:
        """The widest distance on the table between two points that the paper fold lays on each other."""
        renumbered_m = np.hstack([positions_m[order, :2] for order in self._orders]).astype(float)
        probes_m, gaps_m = self._probes.carried(renumbered_m), []
        for rows, partners in self._stacks:
            apart_m = (partners.carried(renumbered_m) - probes_m[rows]).reshape(len(rows), -1, 2)
            gaps_m.append(np.linalg.norm(apart_m, axis=2).max(axis=0).min())
        return float(min(gaps_m)) * STANDARD_SIDE_MM / self._mesh.size_m


def score_fold(
    goal: str | Path | Recipe,
    mesh: Mesh,
    positions_m: Points3,
    marks: Marks | None = None,
    start_m: Points3 | None = None,
    limit_mm: float | None = None,
) -> Scores:
    """`success`, `gap_mm`, `idle_gap_mm`, `limit_mm`, and `iou`, `error_mm` and `worst_mm` after the best rigid fit."""
    scorer = FoldScorer(goal, mesh, [marks])
    scorer.limit_mm = limit_mm or scorer.limit_mm
    return scorer(positions_m, start_m)
