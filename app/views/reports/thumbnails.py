"""Small pictures by which goals are told apart."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np

from app.models.arrays import ColorImage, Points2
from app.models.cloth.mesh import Mesh, from_pattern, rectangle
from app.models.frame import load_with_spare_unit
from app.models.garments.garment import random_pattern
from app.models.goals.load import SeveralGoals
from app.models.goals.paper_fold import PaperFold, exact_recipe
from app.models.records.session_goal import goal_paths
from app.views.reports.colors import camera_picture

_SIDE_PX, _FINER = 208, 2
_GROUND, _OPEN, _ONE_LAYER, _FOUR_LAYERS = (44, 49, 58), (92, 101, 116), (250, 205, 140), (205, 95, 20)


@cache
def recipe_thumbnail(name: str) -> ColorImage:
    """Its paper fold, darker with each layer, on the outline of the open cloth."""
    recipe = exact_recipe(name)
    mesh = _usual_mesh(recipe.cloth)
    return _drawn(mesh, PaperFold.of(recipe, mesh), _SIDE_PX)


@cache
def flat_thumbnail(*kinds: str) -> ColorImage:
    """Several kinds stand in a grid."""
    across = int(np.ceil(np.sqrt(len(kinds))))
    picture, side_px = np.full((_SIDE_PX, _SIDE_PX, 3), _GROUND, np.uint8), _SIDE_PX // across
    for index, kind in enumerate(kinds):
        top, left = np.multiply(divmod(index, across), side_px)
        mesh = _usual_mesh(kind)
        picture[top : top + side_px, left : left + side_px] = _drawn(mesh, PaperFold(mesh, ()), side_px)
    return picture


def stored_thumbnail(goal: Path) -> ColorImage | None:
    """Of its last sub-goal. A picture needs no depth unit to be looked at, so any will do."""
    try:
        last = goal_paths(goal).subgoals[-1]
    except SeveralGoals as several:
        return stored_thumbnail(goal / several.names[0])
    if (picture := camera_picture(load_with_spare_unit(last, 0.001))) is None:
        return None
    zoom = _SIDE_PX / max(picture.shape)
    return cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)


def _usual_mesh(kind: str) -> Mesh:
    return rectangle(0.3, 0.3) if kind == "towel" else from_pattern(random_pattern(kind, 0.3, np.random.default_rng(0)))


def _drawn(mesh: Mesh, paper: PaperFold, side_px: int) -> ColorImage:
    cells, low_m, high_m = _FINER * side_px, mesh.rest_m.min(axis=0), mesh.rest_m.max(axis=0)
    middle_m, cell_m = (low_m + high_m) / 2, 1.14 * (high_m - low_m).max() / cells

    def to_cells(points_m: Points2) -> np.ndarray:
        return np.rint((points_m - middle_m) * (1, -1) / cell_m + cells / 2).astype(np.int32).clip(0, cells - 1)

    def small(values: np.ndarray) -> np.ndarray:
        return cv2.resize(values.astype(np.float32), (side_px, side_px), interpolation=cv2.INTER_AREA)[..., None]

    flat = np.zeros((cells, cells), np.uint8)
    for triangle in to_cells(mesh.rest_m)[mesh.triangles]:
        cv2.fillConvexPoly(flat, triangle, 1)
    points_m = (np.argwhere(flat)[:, ::-1] - cells / 2) * (1, -1) * cell_m + middle_m
    counts = np.bincount(to_cells(paper.fold(points_m)) @ (1, cells), minlength=flat.size)
    layers = counts.reshape(flat.shape).astype(np.float32)
    stacked = small(cv2.GaussianBlur(layers, (0, 0), _FINER / 2))
    cloth = _ONE_LAYER + np.subtract(_FOUR_LAYERS, _ONE_LAYER) * np.clip((stacked - 1) / 3, 0, 1)
    ground = _GROUND + np.subtract(_OPEN, _GROUND) * small(flat)
    return (ground + (cloth - ground) * np.clip(stacked, 0, 1)).astype(np.uint8)
