"""The one judge. It has weights of its own, and is not told which policy acts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from app.models.action import Move, Primitive, primitive_of
from app.models.grid import Grid
from app.models.heightmap import Heightmap
from app.models.layers import GhostLayer, Layer
from app.models.motion.primitives import Drag, PickPlace
from app.models.networks.augmented_views import VIEWS
from app.models.networks.flow import FlowNetwork
from app.models.networks.flow_estimator import estimator_for
from app.models.networks.weights import shipped_weights
from app.models.observation import GRID_CELLS, Observation
from app.models.proposal import Call, Verdict
from app.models.tracking.context import Context, Setting
from app.models.tracking.heap import Heap
from app.models.tracking.likelihood import Likelihood
from app.models.tracking.recipe_steps import RecipeFollower
from app.models.tracking.target_state import TargetFinder, TargetState
from app.models.tracking.twin import Twin
from app.models.tracking.verdict import (
    THRESHOLDS,
    fold_shortfall,
    heap_verdict,
    is_another_cloth,
    is_spoiled,
    is_stacked,
    missed_grasps,
    mm,
    shows_no_step,
)

_TWIN_LOST = " The twin no longer matches the picture, so the network works alone."
_SMALLER_OR_FOLDED = "It lies flat, but is smaller than the registered cloth. Register it, or unfold it by clicks."


class Judge:
    """Follows one cloth through pictures and actions, with a twin of it."""

    def __init__(self, with_twin: bool = True) -> None:
        weights = shipped_weights(FlowNetwork, "judge")
        self.sha256, self._estimator, self._with_twin = weights.sha256, estimator_for(weights.network, VIEWS), with_twin
        self.reset(None)

    def reset(self, flat: Observation | None) -> None:
        self._flat = flat
        self._twin = Twin(self._estimator, flat) if flat is not None and self._with_twin else None
        self._targets = TargetFinder(self._estimator, RecipeFollower())
        self._target: TargetState | None = None
        self._last: Context | None = None
        self._made: list[PickPlace] = []
        """Since the last picture."""
        self._missed: tuple[int, ...] = ()
        self._handled = self._astray = False
        self.spoiled = False
        """The last action left the fold so far off that those after it would fail too, whatever they look like."""

    def executed(self, moves: Sequence[Move]) -> None:
        self._made.append(action := PickPlace.of(moves))
        if self._twin:
            target, cloth = self._target, self._twin.cloth
            self._twin.note(action, target.end if target and cloth and target.is_made_by(action, cloth) else None)

    def assess(
        self, observation: Observation, goal: Observation | None, setting: Setting
    ) -> tuple[Context, Verdict, tuple[Layer, ...]]:
        """What is known now, the call on it, and the evidence for that."""
        last, made, twin = self._last, self._made, self._twin
        if twin:
            twin.update(observation, self._target.end if self._target and self._target.sure else None)
        if made or not last or observation is not last.observation:
            self._missed = missed_grasps(last.observation, made[0], observation) if last and len(made) == 1 else ()
            if last and made[1:] and not self._missed:  # made in turn, so the picture shows only what both did
                both = PickPlace(*np.concatenate([action.ends_m for action in made], axis=1))
                self._missed = missed_grasps(last.observation, both, observation)
        self._handled = bool(made) or (self._handled and bool(twin and twin.cloth))
        tries, drags = 0, sum(isinstance(action, Drag) for action in made)
        if last and _same_picture(goal, last.goal):
            goal, tries = last.goal, last.tries + len(made) - drags
        elif last and drags:  # the sub-goal has gone along with the cloth
            tries = last.tries + len(made) - drags
        else:
            self._astray = goal is not None and (self._astray or self.spoiled)
        cloth, opened = (twin.cloth, twin.opened) if twin else (None, None)
        context = Context(observation, goal, self._flat, cloth, opened, tries, None, setting)
        layers: tuple[Layer, ...] = ()
        if goal is None:
            context, verdict = self._flatness(context)
        else:
            verdict, layers = self._fold(context)
        missed = (goal and twin and twin.missed) or self._missed
        if missed and (tries or drags) and verdict.call in (Call.FOLD, Call.REFINE):
            reason = f"The cloth did not follow move {' or '.join(str(k + 1) for k in missed)}."
            verdict = replace(verdict, call=Call.MISSED_GRASP, reason=reason if goal else f"{reason} {verdict.reason}")
        if goal and twin and twin.cloth is None:
            verdict = replace(verdict, reason=verdict.reason + _TWIN_LOST)
        # The planner is the loop's, and must not keep the cell within a policy's reach.
        self._last, self._made = replace(context, setting=replace(setting, planner=None)), []
        return context, verdict, layers

    def forecast(self, moves: Sequence[Move]) -> GhostLayer | None:
        """What the moves would make of the cloth as last seen; None without a twin. Safe from any thread."""
        cloth, goal = self._twin and self._twin.cloth, self._last.goal if self._last else None
        if not cloth or not moves:
            return None
        result = cloth.after(PickPlace.of(moves))
        low_m, high_m = result.positions_m[:, :2].min(axis=0), result.positions_m[:, :2].max(axis=0)
        grid = Grid.around((low_m + high_m) / 2, 1.1 * (high_m - low_m).max(), GRID_CELLS // 2)
        heights = Heightmap.of(result, grid)
        folds = primitive_of(moves) is Primitive.PICK_PLACE
        iou = Likelihood(goal, cloth.mesh.size_m).iou(result) if goal and folds else None
        return GhostLayer("Expected result", grid, heights.cover > 0.5, heights.height_m.astype(np.float32), iou)

    def doubt(self, moves: Sequence[Move], verdict: Verdict) -> str | None:
        """Why the moves are expected to fail. One arm's half of a two-arm fold need only do no harm."""
        ghost = self.forecast(moves) if verdict.iou is not None else None
        if ghost is None or ghost.iou is None or verdict.iou is None:
            return None
        whole = self._target is None or len(moves) >= self._target.action.arms
        if ghost.iou >= (THRESHOLDS.failing_iou if whole else min(THRESHOLDS.failing_iou, verdict.iou)):
            return None
        return f"The twin expects this action to fail: the outlines would agree to only {ghost.iou:.0%}."

    def _fold(self, context: Context) -> tuple[Verdict, tuple[Layer, ...]]:
        seen, twin = context.observation, context.twin
        assert context.goal
        prediction, self._target = self._targets.update(context)
        iou, flow, target = float(seen.iou(context.goal)), prediction.flow, self._target
        shortfall = fold_shortfall(context, prediction, target, iou)
        if shortfall and context.tries and target and target.flap and target.sure:
            # The picture shows how another cloth slid as it was folded. The exact fold of this one counts as well.
            exact = self._estimator.read(seen, target.end, context.size_m)
            if not fold_shortfall(context, exact, target, max(iou, Likelihood(seen, context.size_m).iou(target.end))):
                prediction, shortfall = exact, None
        mean_m = float(prediction.lengths_m.mean())
        self.spoiled = bool(shortfall and context.tries and is_spoiled(context, prediction, self._target))
        call, reason = Call.REACHED, f"The mean flow is {mm(mean_m)} and the outlines agree to {iou:.0%}."
        if shortfall:
            call, reason = Call.REFINE if context.tries else Call.FOLD, shortfall
        elif not context.tries and shows_no_step(context):
            call, reason = Call.UNSURE, "This sub-goal looks just like the picture before it."
        elif self._astray:
            call, reason = Call.UNSURE, f"{reason} But an earlier fold went wrong, and may lie hidden under this one."
        elif self._twin and twin is None and is_stacked(context):
            call, reason = Call.UNSURE, f"{reason} But most of the cloth is hidden, and its layers cannot be told."
        elif context.tries > 1 and fold_shortfall(context, prediction, self._target, iou, strict=True):
            call, reason = Call.UNSURE, f"{reason} But a stack that took several actions may hide a pleat."
        coverage = seen.area_m2 / self._flat.area_m2 if self._flat else None
        return Verdict(call, reason, iou, mean_m, coverage), (flow,)

    def _flatness(self, context: Context) -> tuple[Context, Verdict]:
        seen, last = context.observation, self._last and self._last.heap
        heap = last.followed_by(self._made[-1] if self._made else None, seen) if last else Heap(seen, self._flat)
        handled = self._handled or bool(heap.areas_m2)
        another = is_another_cloth(seen, heap.registered, handled) if heap.registered else False
        heap = replace(heap, registered=None if another else heap.registered, will_fold=context.setting.will_fold)
        verdict, self._target, self.spoiled = heap_verdict(heap), None, False
        if another is None:
            verdict = replace(verdict, call=Call.UNSURE, reason=_SMALLER_OR_FOLDED)
        if verdict.call is Call.REACHED and self._flat and heap.registered is None:
            self.reset(seen)
        elif verdict.call is Call.REACHED and self._twin and (handled or self._twin.cloth is None):
            self._twin.start_from(seen)
        return replace(context, heap=heap), verdict


def _same_picture(one: Observation | None, other: Observation | None) -> bool:
    """A script may observe the same frame anew for each call."""
    if one is None or other is None:
        return one is other
    return np.array_equal(one.grid.table_from_cell, other.grid.table_from_cell) and np.array_equal(
        one.height_m, other.height_m
    )
