"""Cases to learn on: drawn and scored as the benchmarks' are, from a random stream that no benchmark uses."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from app.models.camera import Viewpoint, looking_down
from app.models.cloth.cloth import Fabric
from app.models.cloth.grasp_faults import Fingers
from app.models.cloth.pbd import ParticleCloth
from app.models.cloth.random_states import wrinkle
from app.models.cloth.render import Scene
from app.models.errors import BadInput, choices
from app.models.evaluation.case import COARSE, Case, Rough
from app.models.evaluation.fold import draw_task, goal_names, picture
from app.models.evaluation.fold_score import FoldScorer
from app.models.evaluation.garments import ROUGHNESS, draw_garment
from app.models.evaluation.heaps import heap_case
from app.models.evaluation.site import Site
from app.models.garments.garment import BY_TYPE, GARMENTS
from app.models.goal import FLATTEN, Goal
from app.models.goals.recipe import builtin_goal_names, is_recipe, read_recipe, step_on
from app.models.goals.render import RecipeSubgoal, Studio

ANY_CLOTH = "any"
_WORLDS = "builtin", COARSE, "mujoco"
_TRAINING_STREAM = 70


def training_rng(source: np.random.Generator) -> np.random.Generator:
    """For one case. `source` itself would not do: seeded with 2, it draws the first case of the `fold` suite."""
    return np.random.default_rng([_TRAINING_STREAM, *source.integers(2**32, size=3).tolist()])


def check_cloth(cloth: str) -> None:
    if cloth not in (known := [*GARMENTS, ANY_CLOTH]):
        raise BadInput(f"There is no cloth {cloth!r}. {choices(cloth, known)}")


def check_goal(goal: str | Path | None) -> None:
    if goal is None or goal in (known := sorted({BY_TYPE, *goal_names(), *builtin_goal_names()})):
        return
    if not (isinstance(goal, str | Path) and is_recipe(goal)):
        raise BadInput(f"The goal {goal!r} is neither built in nor a recipe (.yaml). {choices(goal, known)}")
    read_recipe(goal)


@dataclass(frozen=True, eq=False)
class TrainingCases:
    world: str = "builtin"
    rough: bool = True
    """Otherwise only the cloth's shape and pose vary, the camera is upright and true, and every grasp holds."""
    site: Site | None = None

    def __post_init__(self) -> None:
        if self.world not in _WORLDS:
            raise BadInput(f"There is no world {self.world!r}. {choices(self.world, _WORLDS)}")

    def flatten(self, cloth: str, rng: np.random.Generator) -> Case:
        kind = str(rng.choice(list(GARMENTS))) if cloth == ANY_CLOTH else cloth
        aspect = 1.0 if rng.random() < 0.5 else rng.uniform(0.6, 1)
        return self._gripped(heap_case(FLATTEN, self._conditions(kind, aspect, rng), rng))

    def fold(self, goal: str | Path | None, rng: np.random.Generator) -> Case:
        """Without a goal, any of the `fold` suite's."""
        if goal is None:
            goal = str(rng.choice(goal_names()))
        elif goal == BY_TYPE:
            goal = GARMENTS[str(rng.choice(list(GARMENTS)))].usual_fold
        if goal not in goal_names():
            return self._gripped(self._from_recipe(goal, rng))
        task = draw_task(str(goal), self.world, rng, site=self.site)
        rough = self._eased(task.rough, rng)
        return self._gripped(
            Case(task.name, task.name, rough.cloth(rng), rough.scene, task.goal, task.score, rough.believed_pose)
        )

    def _from_recipe(self, goal: str | Path, rng: np.random.Generator) -> Case:
        """The goal is pictured on a cloth of the same cut in the same place, so it needs no keypoint detector."""
        recipe, name = read_recipe(goal), Path(goal).stem
        rough = self._conditions(recipe.cloth, 1.0, rng)
        model, cloth, subgoals = rough.cloth(), rough.cloth(rng), []
        studio = Studio(start := picture(model, rough))
        for index, step in enumerate(recipe.steps):
            model.fold(*step_on(step, model))
            seen = studio.picture(model)
            subgoals.append(RecipeSubgoal(seen.grid, seen.mask, seen.height_m, seen.color, seen.frame, recipe, index))
        if self.rough and isinstance(cloth, ParticleCloth):
            faulty, cloth.fingers = cloth.fingers, Fingers()
            wrinkle(cloth, rng, ROUGHNESS)
            cloth.fingers = faulty
        score = partial(FoldScorer(goal, rough.mesh), start_m=cloth.positions_m.copy())
        pictured = Goal(name, tuple(subgoals), start)
        return Case(name, name, cloth, rough.scene, pictured, score, rough.believed_pose, fixed_goal=True)

    def _conditions(self, kind: str, aspect: float, rng: np.random.Generator) -> Rough:
        """`aspect` is a towel's."""
        if kind != "towel":
            rough, mesh = draw_garment(kind, self.world, rng, self.site)
            return self._eased(replace(rough, mesh=mesh), rng)
        aspect = self.site.squared_to_fit(aspect) if self.site else aspect
        return self._eased(Rough.draw(self.world, aspect, rng.uniform(-np.pi, np.pi), rng, self.site), rng)

    def _eased(self, rough: Rough, rng: np.random.Generator) -> Rough:
        if self.rough:
            return rough
        view = rough.scene.viewpoint
        if self.site is None:
            view = Viewpoint(view.intrinsics, looking_down(view.table_from_camera[2, 3]))
        scene = Scene(view, seed=int(rng.integers(2**32)))
        scene.solids = rough.scene.solids
        return replace(rough, fabric=Fabric(), scene=scene, believed_pose=view.table_from_camera)

    def _gripped(self, case: Case) -> Case:
        if not self.rough:
            case.cloth.fingers = Fingers()
        return case
