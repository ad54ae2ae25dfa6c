"""The `fold` suite: built-in and random goals in rough conditions, each pictured on another cloth."""

from dataclasses import dataclass, replace

import numpy as np

from app.models.cloth.cloth import Cloth
from app.models.cloth.folds import random_fold, random_kind
from app.models.cloth.mesh import rectangle
from app.models.evaluation.case import Case, Rough
from app.models.evaluation.fold_score import FoldScorer
from app.models.evaluation.site import Site
from app.models.goal import Goal
from app.models.goals.paper_fold import exact_recipe
from app.models.goals.recipe import Recipe, step_on, towel_goal_names
from app.models.observation import Observation
from app.models.perception.observe import observe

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


_TEST_STREAM = 2  # training draws from another
_ANY_ASPECT = ("half", "double-rectangle", "two-sides-in")
_RANDOM_GOALS = [f"random-{steps}" for steps in (1, 2, 3, 4)]


@dataclass(frozen=True, eq=False)
class FoldTask:
    name: str
    recipe: Recipe
    rough: Rough
    goal: Goal
    score: FoldScorer


def goal_names() -> list[str]:
    """In the order in which cases take them."""
    return [*towel_goal_names(), *_RANDOM_GOALS]


def fold_case(index: int, world: str, seed: int, name: str | None = None, site: Site | None = None) -> Case:
    rng = np.random.default_rng([_TEST_STREAM, seed, index])
    task = draw_task(name or goal_names()[index % len(goal_names())], world, rng, site=site)
    rough = task.rough
    return Case(
        f"{task.name} {index}", task.name, rough.cloth(rng), rough.scene, task.goal, task.score, rough.believed_pose
    )


def draw_task(
    name: str, world: str, rng: np.random.Generator, most_turn_rad: float = np.pi, site: Site | None = None
) -> FoldTask:
    """The cloth in the goal's pictures is turned by at most `most_turn_rad` from the test cloth, off a site."""
    aspect = rng.uniform(0.6, 0.95) if name in _ANY_ASPECT or (name in _RANDOM_GOALS and rng.random() < 0.5) else 1.0
    aspect = site.squared_to_fit(aspect) if site else aspect
    recipe = random_recipe(aspect, _RANDOM_GOALS.index(name) + 1, rng) if name in _RANDOM_GOALS else exact_recipe(name)
    turn_rad = rng.uniform(-np.pi, np.pi)
    rough = Rough.draw(world, aspect, turn_rad, rng, site)
    elsewhere = Rough.draw(world, aspect, turn_rad + rng.uniform(-1, 1) * most_turn_rad, rng)
    model = elsewhere.cloth()
    pictures = [picture(model, elsewhere)]
    for step in recipe.steps:
        model.fold(*step_on(step, model))
        pictures.append(picture(model, elsewhere))
    score = FoldScorer(recipe if name in _RANDOM_GOALS else name, rough.mesh)
    return FoldTask(name, recipe, rough, Goal(name, tuple(pictures[1:]), pictures[0]), score)


def picture(cloth: Cloth, rough: Rough) -> Observation:
    return observe(replace(rough.scene.picture(cloth), table_from_camera=rough.believed_pose))
