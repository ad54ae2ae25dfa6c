"""A goal in the making: a recipe that grows fold by fold, with undo and redo."""

import copy
from dataclasses import dataclass, replace

import numpy as np

from app.models.arrays import Points2
from app.models.cloth.cloth import Cloth
from app.models.cloth.fitting import cloth_like
from app.models.cloth.folds import hull_corners, mirror_fold
from app.models.errors import BadInput
from app.models.goals.recipe import MAX_SUBGOALS, Recipe, RecipeMove, Step, shares_of, step_on
from app.models.goals.render import Studio
from app.models.motion.primitives import PickPlace
from app.models.observation import Observation

# Lengths are in cloth sizes.
_SNAP = 0.04
_OVERHANG = 0.07
"""A point this near the cloth is taken to mean its edge: no hand draws a line exactly through the middle."""
_SHORTEST_LINE = 0.05
_DECIMALS = 3


def landmarks_m(cloth: Cloth) -> Points2:
    """The corners of the cloth as it lies, the middles of its sides, and its centre."""
    corners_m = _corners_m(cloth)
    return np.vstack([corners_m, (corners_m + np.roll(corners_m, 1, axis=0)) / 2, corners_m.mean(axis=0)])


def snapped(points_m: Points2, cloth: Cloth) -> Points2:
    """Each point, or the landmark beside it."""
    marks_m = landmarks_m(cloth)
    gaps_m = np.linalg.norm(points_m[:, None] - marks_m, axis=2)
    return np.where(gaps_m.min(axis=1, keepdims=True) < _SNAP * cloth.mesh.size_m, marks_m[gaps_m.argmin(1)], points_m)


def folds_over(line_m: Points2, cloth: Cloth) -> tuple[PickPlace, PickPlace]:
    """The two ways to fold along the line through two points. The side with less fabric comes first."""
    size_m, along_m = cloth.mesh.size_m, line_m[1] - line_m[0]
    if np.linalg.norm(along_m) < _SHORTEST_LINE * size_m:
        raise BadInput("That line is too short to tell its direction. Draw it across the cloth.")
    across = along_m[::-1] * (1, -1) / np.linalg.norm(along_m)
    corners_m = _corners_m(cloth)
    sides_m = (corners_m - line_m[0]) @ across
    if min(sides_m.max(), -sides_m.min()) < _SNAP * size_m:
        raise BadInput("That line does not cross the cloth.")
    if np.median((cloth.positions_m[:, :2] - line_m[0]) @ across) < 0:
        across = -across
    smaller, larger = (mirror_fold(corners_m, line_m[0] - way, line_m[0] + way, size_m) for way in (across, -across))
    return smaller, larger


def lies_on(points_m: Points2, cloth: Cloth) -> bool:
    return all(_fabric_at(point_m, cloth)[1] <= _OVERHANG * cloth.mesh.size_m for point_m in points_m)


def written(carry: PickPlace, cloth: Cloth) -> Step:
    """The step that `step_on` turns back into this action, with its ends brought onto the cloth."""
    if not lies_on(carry.picks_m, cloth):
        raise BadInput("There is no cloth there to take hold of. Start the drag on the cloth.")
    if not lies_on(carry.places_m, cloth):
        raise BadInput("That fold would land off the cloth, where a recipe cannot name a place. Fold less, or earlier.")
    rest_m = np.array([[_fabric_at(end_m, cloth)[0] for end_m in ends_m] for ends_m in carry.ends_m])
    picks, places = shares_of(rest_m, cloth.mesh).clip(0, 1).round(_DECIMALS).tolist()
    step = [RecipeMove(pick=pick, place=place) for pick, place in zip(picks, places, strict=True) if pick != place]
    if not step:
        raise BadInput("That fold is too small: it ends where it starts.")
    return step


def _corners_m(cloth: Cloth) -> Points2:
    points_m = cloth.positions_m[:, :2].astype(float)
    return points_m[hull_corners(points_m, cloth.mesh.size_m)]


def _fabric_at(point_m: Points2, cloth: Cloth) -> tuple[Points2, float]:
    """Where in the flat cloth the fabric nearest to a table position comes from, and how far away it lies."""
    triangles = cloth.mesh.triangles
    corners_m = cloth.positions_m[triangles]
    spokes_m = corners_m[..., :2] - point_m
    areas = np.linalg.det(np.stack([np.roll(spokes_m, -1, axis=1), np.roll(spokes_m, -2, axis=1)], axis=2))
    # A triangle that is folded over turns the other way. Clipping brings a point outside onto its rim.
    weights = (areas * np.sign(areas.sum(axis=1, keepdims=True))).clip(1e-12)
    weights /= weights.sum(axis=1, keepdims=True)
    nearest_m = np.einsum("tk,tkd->td", weights, corners_m)
    gaps_m = np.linalg.norm(nearest_m[:, :2] - point_m, axis=1)
    best = np.lexsort([-nearest_m[:, 2], gaps_m.round(4)])[0]  # of several layers, the top one
    return weights[best] @ cloth.mesh.rest_m[triangles[best]], float(gaps_m[best])


_LEAST_TRAVEL = 0.05
"""In cloth sizes. A fold after which no point lies this far from where it lay has sprung back."""


@dataclass(frozen=True, eq=False)
class DesignStep:
    """The cloth after a step; the first stage is the flat cloth, and has an empty one."""

    step: Step
    cloth: Cloth
    picture: Observation
    landmarks_m: Points2
    """The points to which a drag or a line snaps."""
    other_side: tuple[PickPlace, PickPlace] | None = None
    """After a fold line: the fold that was not made, and the one that was."""


@dataclass(frozen=True, eq=False)
class Design:
    """Each step is written down first and then simulated as written, so the saved recipe gives these very pictures.

    It never changes: every method gives a new design. All but `undone` and `redone` simulate, and take a moment.
    """

    studio: Studio
    stages: tuple[DesignStep, ...]
    earlier: Design | None = None
    later: Design | None = None

    @classmethod
    def on(cls, flat: Observation) -> Design:
        studio, cloth = Studio(flat), cloth_like(flat)
        return cls(studio, (DesignStep([], cloth, studio.picture(cloth), landmarks_m(cloth)),))

    @property
    def now(self) -> DesignStep:
        return self.stages[-1]

    @property
    def pictures(self) -> tuple[Observation, ...]:
        """The start, and each sub-goal."""
        return tuple(stage.picture for stage in self.stages)

    def recipe(self) -> Recipe:
        if len(self.stages) == 1:
            raise BadInput("Make at least one fold before saving the recipe.")
        return Recipe(steps=[stage.step for stage in self.stages[1:]])

    def with_drag(self, ends_m: Points2) -> Design:
        """One gripper carries the cloth from the first table position to the second."""
        ends_m = snapped(ends_m, self.now.cloth)
        return self._folded(self.stages, PickPlace(ends_m[:1], ends_m[1:]))

    def with_line(self, ends_m: Points2) -> Design:
        """The smaller side folds over the line through two table positions, unless only the larger lands on cloth."""
        cloth = self.now.cloth
        made, other = folds_over(snapped(ends_m, cloth), cloth)
        if not lies_on(made.places_m, cloth):
            made, other = other, made
        return self._folded(self.stages, made, (other, made))

    def flipped(self) -> Design:
        """The last fold line, with its other side folded over."""
        if self.now.other_side is None:
            raise BadInput("Only a fold line can be flipped.")
        made, other = self.now.other_side
        return self._folded(self.stages[:-1], made, (other, made))

    def undone(self) -> Design:
        return replace(self.earlier, later=self) if self.earlier else self

    def redone(self) -> Design:
        return self.later or self

    def _folded(
        self, kept: tuple[DesignStep, ...], carry: PickPlace, other_side: tuple[PickPlace, PickPlace] | None = None
    ) -> Design:
        if len(kept) > MAX_SUBGOALS:
            raise BadInput(f"A recipe has at most {MAX_SUBGOALS} steps.")
        before = kept[-1].cloth
        step = written(carry, before)
        cloth = copy.deepcopy(before)  # With its velocities, as when a recipe's steps are made one after the other.
        cloth.fold(*step_on(step, cloth))
        if np.linalg.norm(cloth.positions_m - before.positions_m, axis=1).max() < _LEAST_TRAVEL * cloth.mesh.size_m:
            raise BadInput("That fold is too small: the cloth would lie as before.")
        stage = DesignStep(step, cloth, self.studio.picture(cloth), landmarks_m(cloth), other_side)
        return Design(self.studio, (*kept, stage), earlier=self)
