"""Scoring a simulated fold against its recipe, run without faults on the same cloth."""

import numpy as np

from app.controllers.studies.conditions import cell_for
from app.hardware.cell import Cell
from app.hardware.simulated.cell import SimulatedCell
from app.models.cloth.body import Cloth
from app.models.cloth.fitting import cloth_like
from app.models.evaluation.scores import fold_scores
from app.models.garments import KEYPOINTS
from app.models.goals.recipe import Marks, read_recipe, rest_points_m, step_on
from app.models.observation import Observation
from app.models.studies.protocol import Protocol, Trial


def worst_mm(protocol: Protocol, trial: Trial, cell: Cell, flat: Observation) -> float:
    """How far the worst point lies from its place. `flat` is the registered cloth, on which the goal was pictured."""
    recipe, double = read_recipe(protocol.tasks[trial.goal].goal), cell_for(protocol, trial)
    assert isinstance(cell, SimulatedCell) and isinstance(double, SimulatedCell)
    truth = double.world.cloth
    marks = _corners_as_pictured(truth, flat) if recipe.cloth == "towel" else None
    for step in recipe.steps:
        truth.fold(*step_on(step, truth, marks))
    return fold_scores(cell.world.cloth.positions_m, truth.positions_m, truth.mesh, trial.goal)["worst_mm"]


def _corners_as_pictured(cloth: Cloth, flat: Observation) -> Marks:
    """Which way round an oblong towel is folded depends on how it lay."""
    pictured = cloth_like(flat)
    corners_m = rest_points_m(np.array([(0, 0), (1, 0), (1, 1), (0, 1)]), pictured.mesh)
    gaps_m = pictured.mesh.carry(corners_m, pictured.positions_m)[:, None, :2] - cloth.positions_m[:, :2]
    return dict(zip(KEYPOINTS["towel"], cloth.mesh.rest_m[np.linalg.norm(gaps_m, axis=2).argmin(axis=1)], strict=True))
