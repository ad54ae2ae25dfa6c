"""A goal in the making: a recipe that grows fold by fold, with undo and redo."""

import copy
from dataclasses import dataclass, replace

import numpy as np

from app.models.arrays import Points2
from app.models.cloth.body import Cloth
from app.models.cloth.fitting import cloth_like
from app.models.cloth.folds import Carry
from app.models.errors import BadInput
from app.models.goals.picturing import Studio
from app.models.goals.recipe import MAX_SUBGOALS, Recipe, Step, step_on
from app.models.goals.steps import folds_over, landmarks_m, lies_on, snapped, written
from app.models.observation import Observation

_LEAST_TRAVEL = 0.05
"""In cloth sizes. A fold after which no point lies this far from where it lay has sprung back."""


@dataclass(frozen=True, eq=False)
class Stage:
    """The cloth after a step; the first stage is the flat cloth, and has an empty one."""

    step: Step
    cloth: Cloth
    picture: Observation
    landmarks_m: Points2
    """The points to which a drag or a line snaps."""
    other_side: tuple[Carry, Carry] | None = None
    """After a fold line: the fold that was not made, and the one that was."""


@dataclass(frozen=True, eq=False)
class Design:
    """Each step is written down first and then simulated as written, so the saved recipe gives these very pictures.

    It never changes: every method gives a new design. All but `undone` and `redone` simulate, and take a moment.
    """

    studio: Studio
    stages: tuple[Stage, ...]
    earlier: "Design | None" = None
    later: "Design | None" = None

    @classmethod
    def on(cls, flat: Observation) -> "Design":
        studio, cloth = Studio(flat), cloth_like(flat)
        return cls(studio, (Stage([], cloth, studio.picture(cloth), landmarks_m(cloth)),))

    @property
    def now(self) -> Stage:
        return self.stages[-1]

    @property
    def pictures(self) -> tuple[Observation, ...]:
        """The start, and each sub-goal."""
        return tuple(stage.picture for stage in self.stages)

    def recipe(self) -> Recipe:
        if len(self.stages) == 1:
            raise BadInput("Make at least one fold before saving the recipe.")
        return Recipe(steps=[stage.step for stage in self.stages[1:]])

    def with_drag(self, ends_m: Points2) -> "Design":
        """One gripper carries the cloth from the first table position to the second."""
        ends_m = snapped(ends_m, self.now.cloth)
        return self._folded(self.stages, Carry(ends_m[:1], ends_m[1:]))

    def with_line(self, ends_m: Points2) -> "Design":
        """The smaller side folds over the line through two table positions, unless only the larger lands on cloth."""
        cloth = self.now.cloth
        made, other = folds_over(snapped(ends_m, cloth), cloth)
        if not lies_on(made.places_m, cloth):
            made, other = other, made
        return self._folded(self.stages, made, (other, made))

    def flipped(self) -> "Design":
        """The last fold line, with its other side folded over."""
        if self.now.other_side is None:
            raise BadInput("Only a fold line can be flipped.")
        made, other = self.now.other_side
        return self._folded(self.stages[:-1], made, (other, made))

    def undone(self) -> "Design":
        return replace(self.earlier, later=self) if self.earlier else self

    def redone(self) -> "Design":
        return self.later or self

    def _folded(self, kept: tuple[Stage, ...], carry: Carry, other_side: tuple[Carry, Carry] | None = None) -> "Design":
        if len(kept) > MAX_SUBGOALS:
            raise BadInput(f"A recipe has at most {MAX_SUBGOALS} steps.")
        before = kept[-1].cloth
        step = written(carry, before)
        cloth = copy.deepcopy(before)  # With its velocities, as when a recipe's steps are made one after the other.
        cloth.fold(*step_on(step, cloth))
        if np.linalg.norm(cloth.positions_m - before.positions_m, axis=1).max() < _LEAST_TRAVEL * cloth.mesh.size_m:
            raise BadInput("That fold is too small: the cloth would lie as before.")
        stage = Stage(step, cloth, self.studio.picture(cloth), landmarks_m(cloth), other_side)
        return Design(self.studio, (*kept, stage), earlier=self)
