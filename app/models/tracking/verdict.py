"""The judge's rules: whether a fold is reached, whether a cloth is flat, and whether a grasp was missed."""

from dataclasses import dataclass

import numpy as np

from app.models.motion.primitives import Drag, PickPlace
from app.models.networks.flow_estimator import FlowPrediction
from app.models.observation import Observation
from app.models.perception.change import VISIBLE_MOVE_M, Change
from app.models.perception.flatness import has_heights, is_heap, lies_open
from app.models.proposal import Call, Verdict
from app.models.tracking.context import Context
from app.models.tracking.heap import LEAST_GAIN, Heap
from app.models.tracking.target_state import TargetState


@dataclass(frozen=True)
class Thresholds:
    """Lengths are in cloth sizes, and coverages are shares of the registered area. A session records them."""

    mean_flow: float = 0.03
    worst_gap: float = 0.13
    least_iou: float = 0.8
    step_share: float = 0.5
    """Of its own step, a fold must have made at least this much, however small that is."""
    stacked_size: float = 0.6
    stacked_allowance: float = 1.7
    """Folded to a third of its area, or in three layers, no cloth comes out the same twice. DRAPER allows as much."""
    failing_gap: float = 0.15
    """DRAPER's 45 mm on a 30 cm towel, between points that the paper fold lays on each other."""
    astray: float = 0.3
    """A sub-goal that is left with a point this far off spoils those after it, whatever they look like."""
    failing_iou: float = 0.7
    """A whole step whose forecast is below this is expected to fail."""
    flat_coverage: float = 0.975
    enough_coverage: float = 0.955
    """DRAPER calls 95% flat. Once actions stop gaining, the rest is not worth the risk of spoiling it."""
    foldable_coverage: float = 0.985
    """A turned corner of 2% is enough to spoil a fold."""
    larger_coverage: float = 1.05
    smaller_coverage: float = 0.9
    least_thickness_m: float = 0.0015
    """Below this, depth cannot tell one layer from two."""
    grasp_radius: float = 0.12


THRESHOLDS = Thresholds()


def fold_shortfall(
    context: Context, prediction: FlowPrediction, target: TargetState | None, iou: float, strict: bool = False
) -> str | None:
    """An outline cannot tell a wrong fold of the right shape; flow and the twin can."""
    size_m = context.size_m * (1 if strict else _allowance(context, target))
    if (mean_m := float(prediction.lengths_m.mean())) > THRESHOLDS.mean_flow * size_m:
        return f"The cloth has {mm(mean_m)} to go, on average."
    worst_m, allowed_m, made = float(prediction.lengths_m.max()), THRESHOLDS.worst_gap * size_m, _share_made(context)
    if target and target.sure and context.twin:
        gap_m, step_m = (target.gap_m(cloth) for cloth in (context.twin, target.start))
        # The twin knows the hidden layers too. But its small flaps spring back, and those the outline shows better.
        if made is None or THRESHOLDS.step_share * step_m > allowed_m or gap_m > max(step_m, allowed_m):
            worst_m, made = max(worst_m, gap_m), 1 - gap_m / step_m if step_m > VISIBLE_MOVE_M else None
    if worst_m > allowed_m:
        return f"Part of the cloth is {mm(worst_m)} from its place."
    if iou < THRESHOLDS.least_iou:
        return f"The outlines agree to only {iou:.0%}."
    if made is not None and made < THRESHOLDS.step_share:
        return f"Only {max(made, 0):.0%} of this step has been made."
    return None


def is_spoiled(context: Context, prediction: FlowPrediction, target: TargetState | None) -> bool:
    """Of a fold that falls short: by so much that it fails."""
    if not (target and target.sure and context.twin):
        return bool(prediction.lengths_m.max() > THRESHOLDS.astray * context.size_m)
    limit = THRESHOLDS.failing_gap * _allowance(context, target) if target.flap else THRESHOLDS.astray
    return target.gap_m(context.twin) > limit * context.size_m


def _allowance(context: Context, target: TargetState | None) -> float:
    thick = is_stacked(context) or (target and target.flap and target.flap.after.has_three_layers)
    return THRESHOLDS.stacked_allowance if thick else 1.0


def is_stacked(context: Context) -> bool:
    return context.goal is not None and context.goal.size_m < THRESHOLDS.stacked_size * context.size_m


def shows_no_step(context: Context) -> bool:
    """The sub-goal's picture is like the one before it, so that doing nothing would pass for it."""
    if context.setting.before is None or context.goal is None:
        return False
    step = Change(context.setting.before, context.goal)
    return not (step.outline.any() or step.layers.any())


def _share_made(context: Context) -> float | None:
    """Of the change that the step makes to the outline. None where it makes none."""
    before, goal = context.setting.before or context.flat, context.goal
    if before is None or goal is None:
        return None
    step = Change(before, goal)
    changed = step.outline
    return float(np.mean((step.mask_of(context.observation) == step.now)[changed])) if changed.any() else None


def heap_verdict(heap: Heap) -> Verdict:
    seen, coverage, improvement, limits = heap.observation, None, None, THRESHOLDS
    if heap.registered:
        shares = np.array([*heap.areas_m2, seen.area_m2]) / heap.registered.area_m2
        coverage = float(shares[-1])
        improvement = float((coverage - shares[0]) / (1 - shares[0])) if shares[0] < limits.enough_coverage else None
        stalled = len(shares) == 1 or shares[:-1].max() > limits.enough_coverage - LEAST_GAIN
        reached = coverage >= (limits.enough_coverage if stalled else limits.flat_coverage)
        if heap.thorough:
            reached = coverage >= (limits.foldable_coverage if heap.stalled_for < 2 else limits.flat_coverage)
        reason = f"The cloth covers {coverage:.0%} of its flat area."
    else:
        reached = lies_open(seen) and seen.area_m2 > limits.flat_coverage * max(heap.areas_m2, default=0)
        reason = f"The cloth is not registered, and it {'looks' if reached else 'does not look'} flat."
    if heap.too_far_out:
        reached, reason = False, f"{reason} It lies too far out in the picture."
    call = Call.REACHED if reached else Call.REFINE if heap.earlier else Call.FOLD
    if heap.fruitless and not reached:
        reason = f"The last action changed nothing. {reason}"
    return Verdict(call, reason, coverage=coverage, improvement=improvement)


def is_another_cloth(seen: Observation, flat: Observation, handled: bool) -> bool | None:
    """None where it may be a smaller one or a neat fold. `handled` says that the arms have brought it to this shape."""
    coverage = seen.area_m2 / flat.area_m2
    if coverage > THRESHOLDS.larger_coverage:
        return True
    if handled or seen.cut_off:
        return False
    if coverage > THRESHOLDS.smaller_coverage:
        return coverage > THRESHOLDS.enough_coverage and is_heap(seen) and not is_heap(flat)
    if not lies_open(seen):
        return False
    one_m, now_m = (float(each.height_m[each.mask].mean()) for each in (flat, seen))
    measured = has_heights(seen) and has_heights(flat) and seen.frame.intrinsics == flat.frame.intrinsics  # not typed
    if not measured or one_m < THRESHOLDS.least_thickness_m:
        return None
    return now_m < one_m * (1 + 1 / coverage) / 2  # a fold keeps the cloth's volume


def missed_grasps(before: Observation, action: PickPlace, after: Observation) -> tuple[int, ...]:
    """The moves that the cloth did not follow: it lies as it did, or it has left one arm's pick and not the other's."""
    change = Change(before, after)
    long_enough = np.linalg.norm(action.places_m - action.picks_m, axis=1) > 2 * VISIBLE_MOVE_M
    stayed = np.full(action.arms, not (change.outline.any() or change.layers.any()))
    if action.arms > 1 and not isinstance(action, Drag):  # a dragged cloth slides over its picks
        radius_m = max(THRESHOLDS.grasp_radius * before.size_m, VISIBLE_MOVE_M)
        held = [change.near(pick_m, radius_m) & change.was for pick_m in action.picks_m]
        covered = np.array([(near & change.now).sum() / max(1, int(near.sum())) for near in held])
        at_edge = np.array([not change.was[change.near(pick_m, radius_m)].all() for pick_m in action.picks_m])
        stayed |= at_edge & (covered - covered.min() > THRESHOLDS.step_share)
    return tuple(np.flatnonzero(stayed & long_enough).tolist())


def mm(length_m: float) -> str:
    return f"{1000 * length_m:.0f} mm"
