"""Recipes simulated into sub-goal pictures."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from app.models.cloth.cloth import Cloth
from app.models.cloth.fitting import cloth_like
from app.models.cloth.render import Scene
from app.models.cloth.sensor import SensorNoise
from app.models.errors import BadInput, ClothOutOfView
from app.models.garments.garment import BY_TYPE, GARMENTS
from app.models.goal import Goal
from app.models.goals.paper_fold import exact_recipe
from app.models.goals.recipe import Recipe, Step, read_recipe, step_on
from app.models.observation import Observation
from app.models.perception.change import VISIBLE_MOVE_M
from app.models.perception.observe import observe


class Studio:
    """Pictures a simulated cloth as the camera of `flat` would, in that cloth's colour and without noise."""

    def __init__(self, flat: Observation) -> None:
        color = np.full(3, 200.0) if flat.color is None else np.median(flat.color[flat.mask], axis=0)
        self._scene = Scene(flat.viewpoint, SensorNoise(0.0, 0.0, 0.0), cloth_color=tuple(color))
        self._empty = self._scene.picture(None)

    def picture(self, cloth: Cloth) -> Observation:
        frame = self._scene.picture(cloth)
        mask = np.asarray(frame.depth_m != self._empty.depth_m)
        return observe(replace(frame, mask=mask, table_from_camera=self._scene.viewpoint.table_from_camera)).whole()


@dataclass(frozen=True, eq=False)
class RecipeSubgoal(Observation):
    """A sub-goal that remembers its step, for policies that follow recipes instead of pictures."""

    recipe: Recipe
    index: int

    @property
    def step(self) -> Step:
        return self.recipe.steps[self.index]


def picture_recipe(name_or_path: str | Path, flat: Observation, detector_weights: Path | None = None) -> Goal:
    """The recipe carried out on a cloth like `flat`, where that lies. A garment's keypoints are found in `flat`."""
    recipe = None if name_or_path == BY_TYPE else exact_recipe(name_or_path)
    cloth, studio, marks = cloth_like(flat), Studio(flat), None
    if recipe is None or recipe.cloth != "towel":
        # torch takes seconds to import, and a towel does without.
        from app.models.goals.open_garment import Garment
        from app.models.keypoints.detector import load_detector

        garment = Garment.find(flat, load_detector(detector_weights), recipe.cloth if recipe else None)
        recipe, marks = recipe or read_recipe(GARMENTS[garment.kind].usual_fold), garment.marks_on(cloth)
    subgoals, vertex_cells = [], [flat.grid.to_cells(cloth.positions_m[:, :2])]
    for number, step in enumerate(recipe.steps, start=1):
        before_m = cloth.positions_m[:, :2].copy()
        cloth.fold(*step_on(step, cloth, marks))
        if np.linalg.norm(cloth.positions_m[:, :2] - before_m, axis=1).max() < VISIBLE_MOVE_M:
            raise BadInput(
                f"Step {number} of {name_or_path} leaves the simulated cloth as it lay, to within "
                f"{1000 * VISIBLE_MOVE_M:.0f} mm. So small a flap springs back, and cannot be judged. Make it larger."
            )
        try:
            seen = studio.picture(cloth)
        except ClothOutOfView as error:
            raise ClothOutOfView(
                f"Step {number} of {name_or_path} would leave the cloth partly out of view. Lay it nearer the middle."
            ) from error
        subgoals.append(RecipeSubgoal(seen.grid, seen.mask, seen.height_m, seen.color, seen.frame, recipe, number - 1))
        vertex_cells.append(seen.grid.to_cells(cloth.positions_m[:, :2]))
    return Goal(Path(name_or_path).stem, tuple(subgoals), flat, vertex_cells=tuple(vertex_cells))
