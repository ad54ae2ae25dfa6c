"""Whether a motion stays within a cell's limits. A plan is refused with the reason, and never clipped."""

from collections.abc import Callable, Iterator
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from app.models.arrays import Floats, Mask, Points2, Points3
from app.models.errors import Link, UnsafeMotion
from app.models.layout import Layout
from app.models.motion.plan import MAX_ACCELERATION_M_S2, MotionPlan
from app.models.obstacles import NO_OBSTACLES, Obstacles

MAX_TURN_RAD_S = 1.5
MAX_TURN_RAD = 0.9 * np.pi
"""In one segment. A controller is given only the end, and turns the short way."""
MAX_STRETCH_M = 0.01
"""How much further apart than at their grasp two closed grippers may be planned to go."""
_TOOL_RADIUS_M = 0.02
"""Of the narrowest fingers, which are all that is known of an arm without a kinematic model."""
_SAMPLE_M = 0.002
_FURTHEST_M = 10.0
_LONGEST_S = 1800.0
_SLACK_M = 2e-4
"""A controller at rest reports about this much jitter, so a pose on a limit must not count as beyond it."""


class BadPosture(UnsafeMotion):
    """The tips could go there, but the joints or the links cannot. Another yaw or elbow may do."""

    arm: str | None = None
    """The arm that could not take this posture even by itself."""
    between_hands = False
    """Two hands are in each other's way, whatever their elbows do."""

    def of_arm(self, arm: str | None) -> Self:
        self.arm = arm
        return self


class TooFast(UnsafeMotion):
    """The way is good, but not at this pace."""

    def __init__(self, problem: str, least_s: Floats, place_m: Points3 | None = None, link: Link | None = None) -> None:
        super().__init__(problem, place_m, link)
        self.least_s = least_s
        """(waypoints - 1,): durations that would do."""


type Check = Callable[[MotionPlan], None]
"""Raises `UnsafeMotion` for a plan that the cell would refuse."""
type Excess = tuple[str, str, Points3, Floats]
"""The arm, what would be wrong, the tip's path, and by how many metres each point of it breaks the limit."""


def check_plan(plan: MotionPlan, layout: Layout, recovering: bool = False, obstacles: Obstacles = NO_OBSTACLES) -> None:
    """Raises `UnsafeMotion`. While `recovering`, a limit that is already broken may stay so, but never get worse.

    Of a segment in joint space only the ends are known here.
    """
    _check_form(plan, layout)
    _check_speeds(plan, layout)
    _check_accelerations(plan)
    check_paths(_sampled(plan), layout, recovering, obstacles)
    if len(plan.arms) == 2 and any(plan.closed[waypoint - 1].all() for waypoint, _ in plan.joints_rad):
        raise UnsafeMotion("A joint move could stretch the cloth that both grippers hold. Open them first.")
    check_stretch(plan.tips_m, plan.closed)


def slowed_to_pass(plan: MotionPlan, check: Check) -> MotionPlan:
    """The plan, with more time for any segment that `check` finds too fast for the tips, and then for the joints."""
    for _ in range(2):
        try:
            check(plan)
            return plan
        except TooFast as refusal:
            plan = plan.slowed(refusal.least_s)
    check(plan)
    return plan


def check_paths(paths_m: Points3, layout: Layout, recovering: bool, obstacles: Obstacles) -> None:
    """(instants, arms, 3): the tips, close enough together to stand for their whole way."""
    for arm, problem, path_m, excess_m in _excesses(paths_m, layout, obstacles):
        if worst := worst_excess(excess_m, recovering):
            raise UnsafeMotion(f"{problem} at {format_mm(path_m[worst])}.", path_m[worst], Link(arm))


def within_limits(tips_m: Points3, layout: Layout, obstacles: Obstacles) -> Mask:
    """(instants,): which of the (instants, arms, 3) tips `check_paths` would pass."""
    return np.all([excess_m <= _SLACK_M for *_, excess_m in _excesses(tips_m, layout, obstacles)], axis=0)


def worst_excess(excess: Floats, recovering: bool, slack: float = _SLACK_M) -> tuple[int, ...] | None:
    """The index at which (instants, ...) break their limit by most; None where none does. NaN breaks it."""
    allowed = np.maximum(np.minimum.accumulate(excess), 0.0) if recovering else 0.0
    beyond = ~(excess <= allowed + slack)
    if not beyond.any():
        return None
    return tuple(map(int, np.unravel_index(np.where(beyond, excess, -np.inf).argmax(), excess.shape)))


def format_mm(point_m: ArrayLike) -> str:
    return f"({', '.join(f'{1000 * length_m:z.0f}' for length_m in np.asarray(point_m))}) mm"


def _check_form(plan: MotionPlan, layout: Layout) -> None:
    if plan.arms != tuple(layout.arms):
        raise UnsafeMotion(f"The plan is for the arms {plan.arms}, but the cell has {tuple(layout.arms)}.")
    shape = (plan.times_s.size, len(plan.arms))
    shapes = plan.times_s.shape, plan.tips_m.shape, plan.yaws_rad.shape, plan.closed.shape
    if shape[0] < 2 or shapes != (shape[:1], (*shape, 3), shape, shape):
        raise UnsafeMotion("The plan needs two waypoints or more, each with a time and a pose for every arm.")
    if not all(0 < waypoint < shape[0] and 0 <= arm < shape[1] for waypoint, arm in plan.joints_rad):
        raise UnsafeMotion("The plan gives joint positions for a waypoint or an arm that it does not have.")
    for waypoint, arm, _ in plan.descents:
        if not (0 < waypoint < shape[0] and 0 <= arm < shape[1]) or (waypoint, arm) in plan.joints_rad:
            raise UnsafeMotion("The plan has a descent for a waypoint or an arm that it does not have.")
        x_m, y_m, z_m = plan.tips_m[waypoint, arm] - plan.tips_m[waypoint - 1, arm]
        if np.hypot(x_m, y_m) > _SLACK_M or z_m > 0:
            raise UnsafeMotion("The plan has a descent that does not go straight down.")
    _check_flows(plan, layout)
    marks = np.array([value for *_, value in (*plan.descents, *plan.elbows)])
    arrays = plan.times_s, plan.tips_m, plan.yaws_rad, marks, *plan.joints_rad.values()
    if not all(np.isfinite(values).all() for values in arrays):
        raise UnsafeMotion("The plan holds a value that is not a finite number.")
    if np.abs(plan.tips_m).max() > _FURTHEST_M:
        raise UnsafeMotion("The plan leads far out of reach. Is it in millimetres?")
    if plan.times_s[0] != 0 or (np.diff(plan.times_s) <= 0).any() or plan.times_s[-1] > _LONGEST_S:
        raise UnsafeMotion(f"The plan's times must rise from 0, to at most {_LONGEST_S:.0f} s.")


def _check_flows(plan: MotionPlan, layout: Layout) -> None:
    if plan.flows and not layout.flows:
        raise UnsafeMotion("The plan passes waypoints without stopping, which this cell's arms cannot.")
    earliest, arms = 0, list(layout.arms.values())
    for first, last in plan.flows:
        if not earliest <= first < last < len(plan.times_s):
            raise UnsafeMotion("The plan's flows must follow each other, between waypoints that it has.")
        if (plan.closed[first:last] != plan.closed[first]).any() or any(first < at <= last for at, *_ in plan.descents):
            raise UnsafeMotion("The plan has a grasp, a release or a descent for which the arms would not stop.")
        earliest = last
    for waypoint, arm, _ in plan.elbows:
        in_flow = any(first < waypoint <= last for first, last in plan.flows)
        if not (in_flow and 0 <= arm < len(arms) and arms[arm].swings_elbow) or (waypoint, arm) in plan.joints_rad:
            raise UnsafeMotion("The plan swings an elbow, which needs seven joints and a line within a flow.")


def _check_speeds(plan: MotionPlan, layout: Layout) -> None:
    durations_s = np.diff(plan.times_s)[:, None] * (1 + 1e-9)
    speed_m_s = (np.linalg.norm(np.diff(plan.tips_m, axis=0), axis=2) / durations_s).max()
    if speed_m_s > layout.speed_m_s:
        raise UnsafeMotion(f"The plan moves at {speed_m_s:.3g} m/s; the cell allows {layout.speed_m_s:g}.")
    turn_rad_s = (np.abs(np.diff(plan.yaws_rad, axis=0)) / durations_s).max()
    if turn_rad_s > MAX_TURN_RAD_S:
        raise UnsafeMotion(f"The plan turns a wrist at {turn_rad_s:.3g} rad/s; at most {MAX_TURN_RAD_S:g} is allowed.")
    turns_rad = np.abs(np.diff(plan.yaws_rad, axis=0))
    if any(
        (segment + 1, arm) not in plan.joints_rad for segment, arm in np.argwhere(turns_rad > MAX_TURN_RAD).tolist()
    ):
        raise UnsafeMotion("The plan turns a wrist so far in one leg that it might go the other way round.")


def _check_accelerations(plan: MotionPlan) -> None:
    lengths_m = np.linalg.norm(np.diff(plan.tips_m, axis=0), axis=2).max(axis=1)
    least_s = lengths_m / plan.ramps_s / MAX_ACCELERATION_M_S2
    if (excess := (least_s / np.diff(plan.times_s)).max()) > 1 + 1e-6:
        rate_m_s2, most_m_s2 = excess * MAX_ACCELERATION_M_S2, MAX_ACCELERATION_M_S2
        raise TooFast(f"The plan accelerates a tip at {rate_m_s2:.2g} m/s²; at most {most_m_s2:g} is allowed.", least_s)


def check_stretch(paths_m: Points3, closed: Mask) -> None:
    """(instants, arms, 3) tips, and the (instants, arms) state in which the grippers leave each."""
    if paths_m.shape[1] < 2:
        return
    spans_m = np.linalg.norm(paths_m[:, 0] - paths_m[:, 1], axis=1)
    grasped_m = np.inf
    for both_closed, span_m, next_span_m, tips_m in zip(
        closed.all(axis=1), spans_m, spans_m[1:], paths_m[1:], strict=False
    ):
        grasped_m = (span_m if grasped_m == np.inf else grasped_m) if both_closed else np.inf
        if next_span_m > grasped_m + MAX_STRETCH_M:
            problem = f"The two arms would stretch the cloth by {1000 * (next_span_m - grasped_m):.0f} mm."
            raise UnsafeMotion(problem, tips_m.mean(axis=0))


def _sampled(plan: MotionPlan) -> Points3:
    tips_m = plan.tips_m
    counts = 1 + (np.linalg.norm(np.diff(tips_m, axis=0), axis=2).max(axis=1) / _SAMPLE_M).astype(int)
    counts[[waypoint - 1 for waypoint, _ in plan.joints_rad]] = 1
    segments = [np.linspace(*segment, endpoint=False) for segment in zip(tips_m, tips_m[1:], counts, strict=False)]
    return np.concatenate([*segments, tips_m[-1:]])


def _excesses(paths_m: Points3, layout: Layout, obstacles: Obstacles) -> Iterator[Excess]:
    box = layout.workspace
    low_m = (*box.low_m[:2], box.low_m[2] if box.low_m[2] > 0 else -_FURTHEST_M)
    for (name, arm), path_m in zip(layout.arms.items(), paths_m.swapaxes(0, 1), strict=True):
        distances_m = np.linalg.norm(path_m[:, :2] - arm.base_m, axis=1)
        yield name, f"Arm '{name}' would be out of reach", path_m, distances_m - arm.reach_m[1]
        yield name, f"Arm '{name}' would be out of reach, too near its base,", path_m, arm.reach_m[0] - distances_m
        yield name, f"Arm '{name}' would go below its floor", path_m, arm.floor_under_m(path_m) - path_m[:, 2]
        for outside_m in (*(low_m - path_m).T, *(path_m - box.high_m).T):
            yield name, f"Arm '{name}' would leave the workspace", path_m, outside_m
        for obstacle, least_m, most_m in obstacles.with_declared(layout, beside_m=_TOOL_RADIUS_M):
            beyond_m = np.maximum(least_m - path_m, path_m - most_m)
            gaps_m = np.linalg.norm(np.maximum(beyond_m, 0), axis=1) + np.minimum(beyond_m.max(axis=1), 0)
            problem = f"Arm '{name}' would come too near {obstacle}, with its tip"
            yield name, problem, path_m, layout.clearance_m - gaps_m
    if len(layout.arms) == 2:
        first, second = (arm.base_m for arm in layout.arms.values())
        gaps_m = _gaps_m(first, paths_m[:, 0, :2], second, paths_m[:, 1, :2])
        problem = f"The arms would cross, or come within {1000 * layout.separation_m:.0f} mm of each other,"
        yield next(iter(layout.arms)), problem, paths_m[:, 0], layout.separation_m - gaps_m


def _gaps_m(a: Points2, b: Points2, c: Points2, d: Points2) -> Floats:
    """The distance between the segments ab and cd; where they cross, minus the way out."""
    nearest_m = np.stack([_to_segment_m(*ends) for ends in ((a, c, d), (b, c, d), (c, a, b), (d, a, b))]).min(axis=0)
    crossed = (_side(c, a, b) * _side(d, a, b) < 0) & (_side(a, c, d) * _side(b, c, d) < 0)
    return np.where(crossed, -nearest_m, nearest_m)


def _to_segment_m(point: Points2, start: Points2, end: Points2) -> Floats:
    along, offset = end - start, point - start
    fraction = np.clip(np.vecdot(offset, along) / np.maximum(np.vecdot(along, along), 1e-12), 0.0, 1.0)
    return np.linalg.norm(offset - fraction[:, None] * along, axis=1)


def _side(point: Points2, start: Points2, end: Points2) -> Floats:
    along, offset = end - start, point - start
    return along[..., 0] * offset[..., 1] - along[..., 1] * offset[..., 0]
