"""The `fold` suite: built-in and random goals in rough conditions, each pictured on another cloth."""

from dataclasses import dataclass, replace

import numpy as np

from app.models.arrays import Points3
from app.models.cloth.body import Cloth
from app.models.evaluation.case import Case, Scores
from app.models.evaluation.random_recipes import random_recipe
from app.models.evaluation.rough import Rough
from app.models.evaluation.scores import fold_scores
from app.models.goal import Goal
from app.models.goals.recipe import Recipe, read_recipe, step_on, towel_goal_names
from app.models.observation import Observation
from app.models.perception.observe import observe

_TEST_STREAM = 2  # training draws from another
_ANY_ASPECT = ("half", "double-rectangle", "two-sides-in")
_RANDOM_GOALS = [f"random-{steps}" for steps in (1, 2, 3, 4)]


@dataclass(frozen=True, eq=False)
class Task:
    name: str
    recipe: Recipe
    rough: Rough
    goal: Goal
    truth_m: Points3
    """The recipe run without faults on the test cloth."""

    def score(self, positions_m: Points3) -> Scores:
        return fold_scores(positions_m, self.truth_m, self.rough.mesh, self.name)


def goal_names() -> list[str]:
    """In the order in which cases take them."""
    return [*towel_goal_names(), *_RANDOM_GOALS]


def fold_case(index: int, world: str, seed: int, name: str | None = None) -> Case:
    rng = np.random.default_rng([_TEST_STREAM, seed, index])
    task = draw_task(name or goal_names()[index % len(goal_names())], world, rng)
    rough = task.rough
    return Case(
        f"{task.name} {index}", task.name, rough.cloth(rng), rough.scene, task.goal, task.score, rough.believed_pose
    )


def draw_task(name: str, world: str, rng: np.random.Generator, most_turn_rad: float = np.pi) -> Task:
    """The cloth in the goal's pictures is turned by at most `most_turn_rad` from the test cloth."""
    aspect = rng.uniform(0.6, 0.95) if name in _ANY_ASPECT or (name in _RANDOM_GOALS and rng.random() < 0.5) else 1.0
    recipe = random_recipe(aspect, _RANDOM_GOALS.index(name) + 1, rng) if name in _RANDOM_GOALS else read_recipe(name)
    turn_rad = rng.uniform(-np.pi, np.pi)
    rough = Rough.draw(world, aspect, turn_rad, rng)
    elsewhere = Rough.draw(world, aspect, turn_rad + rng.uniform(-1, 1) * most_turn_rad, rng)
    cloth, model = rough.cloth(), elsewhere.cloth()
    flat_m, pictures = cloth.positions_m.copy(), [picture(model, elsewhere)]
    for step in recipe.steps:
        for folded in (cloth, model):
            folded.fold(*step_on(step, folded))
        pictures.append(picture(model, elsewhere))
    task = Task(name, recipe, rough, Goal(name, tuple(pictures[1:]), pictures[0]), cloth.positions_m.copy())
    return draw_task(name, world, rng, most_turn_rad) if task.score(flat_m)["success"] else task


def picture(cloth: Cloth, rough: Rough) -> Observation:
    return observe(replace(rough.scene.picture(cloth), table_from_camera=rough.believed_pose))
