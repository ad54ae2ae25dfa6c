"""Recipes of one to four folds drawn at random, such as a person might ask for."""

import numpy as np

from app.models.cloth.folds import random_fold, random_kind
from app.models.cloth.mesh import rectangle
from app.models.goals.recipe import Recipe

_MOST_TURNS_OVER = 2  # as in the double folds that are built in
_SMALLEST_FOLD = 0.3
_ATTEMPTS = 60


def random_recipe(aspect: float, steps: int, rng: np.random.Generator) -> Recipe:
    """Mirror folds of an ideal cloth, each with its places on the cloth, as a recipe needs them."""
    mesh = rectangle(1, aspect, 2500)
    shares = np.clip(mesh.rest_m * (1, -1) / (1, aspect) + 0.5, 0, 1)
    points, turns_over = mesh.rest_m.copy(), np.zeros(len(shares))
    written = []
    for _ in range(_ATTEMPTS):
        picks, places = ends = random_fold(points, mesh.size_m, random_kind(rng), rng).ends_m
        way = places[0] - picks[0]
        depths = np.maximum(((picks[0] + places[0]) / 2 - points) @ way / (way @ way), 0)
        gaps = np.linalg.norm(points - ends[:, :, None], axis=3)
        lowest = (gaps + 0.6 * mesh.spacing_m * turns_over).argmin(axis=2)
        if (
            gaps.min(axis=2).max() < mesh.spacing_m
            and np.linalg.norm(places - picks, axis=1).max() > _SMALLEST_FOLD * mesh.size_m
            and (turns_over + (depths > 0)).max() <= _MOST_TURNS_OVER
        ):
            written.append(
                [{"pick": shares[pick].tolist(), "place": shares[place].tolist()} for pick, place in lowest.T]
            )
            points, turns_over = points + 2 * depths[:, None] * way, turns_over + (depths > 0)
            if len(written) == steps:
                return Recipe.model_validate({"steps": written})
    return random_recipe(aspect, steps, rng)
