"""The paper fold: a recipe as pure geometry, with no thickness and no simulator."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from app.models.arrays import Floats, Indices, Mask, Points2
from app.models.cloth.mesh import Mesh, rectangle
from app.models.cloth.overhead import draw_overhead
from app.models.errors import BadInput
from app.models.geometry import lifted
from app.models.goals.recipe import (
    Marks,
    Recipe,
    RecipeMove,
    own_marks,
    point_on_fabric_m,
    read_recipe,
    towel_goal_names,
    with_corners,
)
from app.models.grid import Grid

_ALREADY_THERE = 0.05
"""In cloth sizes. A pick this near its place came along with an earlier crease, as an edge's second corner does."""
_ONE_CREASE_RAD = np.pi / 4
"""Two moves of a step whose directions agree this well hold one flap."""
_ROUNDING_M = 1e-6
_SILHOUETTE_CELLS = 1024


class Crease(NamedTuple):
    point_m: Points2
    towards: Floats
    """The unit normal, from the side that is picked to the side that stays."""

    @classmethod
    def between(cls, pick_m: Points2, place_m: Points2) -> Crease:
        return cls((pick_m + place_m) / 2, (place_m - pick_m) / np.linalg.norm(place_m - pick_m))

    def depths_m(self, points_m: Points2) -> Floats:
        """How far each point lies on the picked side; negative on the other."""
        return (self.point_m - points_m) @ self.towards

    def mirror(self, points_m: Points2) -> Points2:
        return points_m + 2 * self.depths_m(points_m)[..., None] * self.towards

    def fold(self, points_m: Points2) -> Points2:
        return points_m + 2 * np.maximum(self.depths_m(points_m), 0)[..., None] * self.towards


@dataclass(frozen=True, eq=False)
class PaperFold:
    """Each crease mirrors every layer on its picked side. All points are in the mesh's own coordinates."""

    mesh: Mesh
    steps: tuple[tuple[Crease, ...], ...]
    """The creases that each step of the recipe adds: none, one or two."""

    @classmethod
    def of(cls, recipe: Recipe, mesh: Mesh, marks: Marks | None = None) -> PaperFold:
        """Without marks, the mesh's own are taken."""
        paper, marks = cls(mesh, ()), with_corners(marks or own_marks(mesh))
        for step in recipe.steps:
            ends_m = [paper._ends_m(move, marks) for move in step]
            ends_m = [ends for ends in ends_m if np.linalg.norm(ends[1] - ends[0]) > _ALREADY_THERE * mesh.size_m]
            paper = cls(mesh, (*paper.steps, _creases(ends_m)))
        if not paper.creases:
            raise BadInput(f"The recipe folds nothing: no move is longer than {_ALREADY_THERE:.0%} of the cloth.")
        return paper

    @property
    def creases(self) -> list[Crease]:
        return [crease for step in self.steps for crease in step]

    def after(self, steps: int) -> PaperFold:
        """The fold as far as this many steps of its recipe."""
        return PaperFold(self.mesh, self.steps[:steps])

    def fold(self, rest_points_m: Points2) -> Points2:
        """Where points of the flat cloth come to lie."""
        for crease in self.creases:
            rest_points_m = crease.fold(rest_points_m)
        return rest_points_m

    @cached_property
    def vertices_m(self) -> Points2:
        return self.fold(self.mesh.rest_m)

    @cached_property
    def layers(self) -> int:
        """Of the thickest stack. Flaps that only meet along a line are not stacked."""
        inner_m = self.mesh.rest_m[self.mesh.triangles].mean(axis=1)
        rows, stacked_m = self.stacked_with(inner_m)
        # A point on a crease is its own mirror image.
        distinct = np.unique(np.column_stack([rows, np.rint(stacked_m / _ROUNDING_M)]), axis=0)
        return int(np.bincount(distinct[:, 0].astype(int)).max())

    def stacked_with(self, rest_points_m: Points2) -> tuple[Indices, Points2]:
        """Every point of the flat cloth that is laid on one of these, itself included, and the row of that one."""
        rows, points_m = np.arange(len(rest_points_m)), self.fold(rest_points_m)
        stages_m = [self.mesh.rest_m]
        for crease in self.creases[:-1]:
            stages_m.append(crease.fold(stages_m[-1]))
        for crease, stage_m in reversed(list(zip(self.creases, stages_m, strict=False))):
            stayed = crease.depths_m(points_m) <= _ROUNDING_M
            rows, points_m = np.tile(rows[stayed], 2), np.vstack([points_m[stayed], crease.mirror(points_m[stayed])])
            # Dropping what is far off the cloth keeps a long recipe from doubling the points at every crease.
            low_m, high_m = stage_m.min(axis=0) - self.mesh.spacing_m, stage_m.max(axis=0) + self.mesh.spacing_m
            near = ((points_m >= low_m) & (points_m <= high_m)).all(axis=1)
            rows, points_m = rows[near], points_m[near]
        on_cloth = self._on_cloth(points_m)
        return rows[on_cloth], points_m[on_cloth]

    def _on_cloth(self, rest_points_m: Points2) -> Mask:
        """To within a thousandth of its length, so that the hem counts."""
        rest_m = self.mesh.rest_m
        middle_m = (rest_m.min(axis=0) + rest_m.max(axis=0)) / 2
        grid = Grid.around(middle_m, 1.05 * float(np.ptp(rest_m, axis=0).max()), _SILHOUETTE_CELLS)
        silhouette = draw_overhead(lifted(rest_m, 1.0), self.mesh.triangles, grid)[..., 0]
        return grid.sample(silhouette, rest_points_m) > 0

    def _ends_m(self, move: RecipeMove, marks: Marks) -> Points2:
        """(2, 2): the pick and the place, as the paper now lies."""
        pick, first, *second = self.fold(np.array([point_on_fabric_m(point, marks) for point in move.points]))
        if not second:
            return np.array([pick, first])
        if (length_m := np.linalg.norm(second[0] - first)) < _ROUNDING_M:
            raise BadInput("The two points of 'across' lie on each other by then, so they make no line.")
        return np.array([pick, Crease(first, (second[0] - first)[::-1] * (1, -1) / length_m).mirror(pick)])


def _creases(ends_m: list[Points2]) -> tuple[Crease, ...]:
    creases = tuple(Crease.between(*ends) for ends in ends_m)
    if len(creases) == 2 and creases[0].towards @ creases[1].towards > np.cos(_ONE_CREASE_RAD):
        return (Crease.between(*np.mean(ends_m, axis=0)),)
    return creases


def exact_recipe(name_or_path: str | Path) -> Recipe:
    """What a goal means. A built-in towel fold joins corners and middles, whatever its recipe allows for thickness.

    An edge that its recipe turns one corner after the other is turned in one step.
    """
    recipe = read_recipe(name_or_path)
    if name_or_path not in towel_goal_names():
        return recipe
    steps = recipe.model_dump(exclude_none=True)["steps"]
    exact = [
        [{key: (np.round(2 * np.array(at)) / 2).tolist() for key, at in move.items()} for move in step]
        for step in steps
    ]
    paper = PaperFold.of(Recipe.model_validate({"steps": exact}), rectangle(1, 1, 9))
    for number in reversed(range(len(exact))):
        if not paper.steps[number]:
            exact[number - 1] += exact.pop(number)
    return Recipe.model_validate({"steps": exact})
