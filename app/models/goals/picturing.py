"""Recipes simulated into sub-goal pictures."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from app.models.cloth.body import Cloth
from app.models.cloth.fitting import cloth_like
from app.models.cloth.scene import Scene
from app.models.cloth.sensor import SensorNoise
from app.models.errors import ClothOutOfView
from app.models.goal import Goal
from app.models.goals.recipe import read_recipe, step_on
from app.models.observation import Observation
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
        return observe(replace(frame, mask=mask, table_from_camera=self._scene.viewpoint.table_from_camera))


def picture_recipe(name_or_path: str | Path, flat: Observation) -> Goal:
    """The recipe carried out on a cloth like `flat`, where that lies."""
    recipe, cloth, studio = read_recipe(name_or_path), cloth_like(flat), Studio(flat)
    subgoals = []
    for number, step in enumerate(recipe.steps, start=1):
        cloth.fold(*step_on(step, cloth))
        try:
            subgoals.append(studio.picture(cloth))
        except ClothOutOfView as error:
            raise ClothOutOfView(
                f"Step {number} of {name_or_path} would leave the cloth partly out of view. Lay it nearer the middle."
            ) from error
    return Goal(Path(name_or_path).stem, tuple(subgoals), flat)
