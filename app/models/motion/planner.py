"""From an action to the motion of the arms."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import permutations, product

import numpy as np

from app.models.action import Action, Move, Primitive, primitive_of
from app.models.arrays import Points2, Points3
from app.models.errors import BadInput, UnsafeMotion
from app.models.geometry import lifted
from app.models.layout import Home, Layout
from app.models.motion.alternatives import Route, Search, Way, grasps_for
from app.models.motion.grasp import Grasp, top_m
from app.models.motion.limits import MAX_STRETCH_M, Check, check_paths, format_mm, slowed_to_pass
from app.models.motion.plan import MotionPlan
from app.models.motion.primitives import Drag, PickPlace, without_stretch
from app.models.motion.waypoints import SLOW_DESCENT_M, GripperPoses, PlanBuilder, nearest_turn
from app.models.observation import Observation
from app.models.obstacles import NO_OBSTACLES, Obstacles

PICK_TOLERANCE_M = 0.008
"""How far off the mask a pick may lie: the fingers still catch the edge."""
HOVER_M = 0.05
_ABOVE_FINGERS_M = 0.015
_ON_A_LINE = 0.85
_FORGIVEN_STRETCH = 0.06
"""Places that lie up to this fraction further apart than their picks are pulled together."""


@dataclass(frozen=True, eq=False)
class PlannedAction:
    plan: MotionPlan
    dry_run: MotionPlan
    """The same arms along the same way, above the cloth and with open fingers. It has not been checked."""
    arms: tuple[str, ...]
    """The arm given to each move."""
    in_turn: str | None = None
    """Why two moves are made one after the other; None where they are made together."""


def plan_action(
    moves: Action,
    observation: Observation,
    layout: Layout,
    start: GripperPoses,
    check: Check,
    obstacles: Obstacles = NO_OBSTACLES,
    rests: Sequence[Home] = (),
) -> PlannedAction:
    """The plainest plan that passes `check`, with both moves together if that can be.

    `rests` are where a cell's only arm may wait instead of at home.
    """
    if len(moves) not in (1, 2):
        raise BadInput(f"An action has one or two moves, not {len(moves)}.")
    for move in moves:
        _check_move(move, observation, layout)
    grasps = [grasps_for(move, observation, layout) for move in moves]
    kind = Drag if primitive_of(moves) is Primitive.DRAG else PickPlace
    planner = _Planner(kind, observation, layout, start)
    arms, refusal = range(len(layout.arms)), UnsafeMotion("The cell has one arm.")
    names, in_turn, routes = list(layout.arms), None, _routes(layout, obstacles)
    if rests:  # the next pick is somewhere on the cloth
        ends_m = np.array([moves[-1].place_m, lifted(observation.middle_m)])
        routes.insert(0, Route(True, rest=min(rests, key=lambda at: np.linalg.norm(ends_m - at.tip_m, axis=1).sum())))
    # One after the other, two pulls would slew the cloth.
    for choices in (permutations(arms, len(moves)), product(arms, repeat=2))[: 1 if kind is Drag else len(moves)]:
        search = Search(grasps, choices, routes, layout)
        for way in search:
            plan = planner.plan(way, together=in_turn is None)
            try:
                plan = slowed_to_pass(plan, check)
            except UnsafeMotion as refused:
                search.rule_out(way, refused, plan)
            else:
                dry_run = planner.plan(way, together=in_turn is None, dry=True)
                return PlannedAction(plan, dry_run, tuple(names[arm] for arm in way.arms), in_turn)
        refusal = search.first_refusal or refusal
        in_turn = str(refusal)
    raise refusal


def fits_together(action: PickPlace, layout: Layout) -> bool:
    """Whether two arms can make both moves at once, by their reach and separation. Joints and links may yet refuse."""
    inwards_m = np.diff(action.ends_m, axis=1) * [[1], [-1]]
    ends_m = action.ends_m + layout.grasp_inset_m * inwards_m / (
        np.linalg.norm(inwards_m, axis=2, keepdims=True) + 1e-9
    )
    paths_m = lifted(np.linspace(ends_m[0], ends_m[1], 9), HOVER_M)
    for ordered_m in (paths_m, paths_m[:, ::-1]) if len(layout.arms) == 2 else ():
        with suppress(UnsafeMotion):
            check_paths(ordered_m, layout, recovering=False, obstacles=NO_OBSTACLES)
            return True
    return False


def require_on_cloth(pick_m: Points2 | Sequence[float], observation: Observation) -> None:
    distance_m = observation.distance_to_cloth_m(pick_m)
    if not distance_m <= PICK_TOLERANCE_M:
        raise BadInput(f"The pick is off the cloth, by {1000 * distance_m:.0f} mm. Pick a point on it.")


def _routes(layout: Layout, obstacles: Obstacles) -> list[Route]:
    """The quickest first."""
    routes = [Route(direct=True)] if layout.flows else []
    routes.append(Route())
    if obstacles:
        routes.append(Route(transit_m=obstacles.highest_m + layout.clearance_m + _ABOVE_FINGERS_M))
    if layout.obstacles or layout.flows:
        routes.append(Route(transit_m=min(arm.home.tip_m[2] for arm in layout.arms.values())))
    return routes


@dataclass(frozen=True, eq=False)
class _Planner:
    kind: type[PickPlace]
    observation: Observation
    layout: Layout
    start: GripperPoses

    def plan(self, way: Way, together: bool, dry: bool = False) -> MotionPlan:
        route, (direct, transit_m, rest) = PlanBuilder(self.layout, self.start, flowing=True), way.route
        sections = dict(enumerate(self.layout.arms.values()))
        turns = [slice(None)] if together else [slice(0, 1), slice(1, 2)]
        if not direct:
            route.leave_picture_poses()
        for turn in turns:
            arms, grasps = way.arms[turn], way.grasps[turn]
            idle = {index: arm for index, arm in sections.items() if arm.picture and index not in arms}
            making_way = {index: arm.home for index, arm in idle.items() if direct and turn is turns[0]}
            _pass_over(route, arms, np.array([grasp.pick_m for grasp in grasps]), transit_m)
            self._pick_and_place(route, arms, grasps, way.lift_share, making_way, dry)
            if direct and turn is turns[-1]:
                poses = {index: rest or sections[index].picture_pose for index in arms}
                self._return(route, poses, grasps, {index: arm.picture_pose for index, arm in idle.items()})
            elif not direct or len(set(way.arms)) > 1 or any(grasp.swing_rad for grasp in way.grasps):
                _pass_over(route, arms, np.array([sections[index].home.tip_m[:2] for index in arms]), transit_m)
                route.go_home(arms)
        if not direct:
            route.take_picture_poses()
        return route.plan()

    def _return(
        self, route: PlanBuilder, poses: Mapping[int, Home], grasps: Sequence[Grasp], others: Mapping[int, Home]
    ) -> None:
        """Most of the way is a line, which is shorter than the arc of a joint move."""
        arms, end = list(poses), route.end
        to_m = np.array([pose.tip_m for pose in poses.values()])
        to_rad = nearest_turn(np.radians([pose.yaw_deg for pose in poses.values()]), self.start.yaws_rad[arms])
        _pass_round_bases(route, self.layout, arms, to_m)
        from_m, from_rad = route.end.tips_m[arms], end.yaws_rad[arms]
        route.go_turned(arms, from_m + _ON_A_LINE * (to_m - from_m), from_rad + _ON_A_LINE * (to_rad - from_rad))
        route.swing_elbows({arm: -_ON_A_LINE * grasp.swing_rad for arm, grasp in zip(arms, grasps, strict=True)})
        route.meanwhile(others)
        route.go([])
        route.meanwhile(poses)

    def _pick_and_place(
        self,
        route: PlanBuilder,
        arms: Sequence[int],
        grasps: Sequence[Grasp],
        lift_share: float,
        making_way: Mapping[int, Home],
        dry: bool,
    ) -> None:
        seen, picks_m = self.observation, np.array([grasp.pick_m for grasp in grasps])
        places_m = _without_slight_stretch(picks_m, np.array([grasp.place_m for grasp in grasps]))
        lift_m = max((grasp.lift_m for grasp in grasps if grasp.lift_m is not None), default=None)
        tops_m = np.array([top_m(seen, pick_m) for pick_m in picks_m])
        floors_m, tables_m, lowest_m = np.zeros((3, len(arms)))
        for at, arm in enumerate(list(self.layout.arms.values())[index] for index in arms):
            floors_m[at] = floor_m = arm.floor_under_m(lifted(picks_m)[at])
            tables_m[at] = arm.floor_under_m(lifted(places_m)[at]) + arm.press_m
            tops_m[at] += floor_m + arm.press_m
            lowest_m[at] = floor_m if arm.senses_contact else max(floor_m, tops_m[at] - arm.press_m - arm.squeeze_m)
        action = self.kind(picks_m, places_m, lift_m).lowered(lift_share)
        path = action.path(partial(top_m, seen), floors_m, tables_m)
        hover_m = max(floors_m.max() + seen.height_m.max(), path.tips_m[-1, :, 2].max()) + HOVER_M
        if dry:
            floors_m[:] = lowest_m[:] = hover_m - SLOW_DESCENT_M
            path = action.path(lambda _: 0.0, floors_m, floors_m)
        from_rad = route.end.yaws_rad[list(arms)]
        yaws_rad = nearest_turn([grasp.yaw_rad for grasp in grasps], from_rad, np.pi)
        yaws_rad -= np.copysign(np.pi, yaws_rad - from_rad) * [grasp.long_way for grasp in grasps]
        carried_m = path.tips_m[1:-1, :, 2]
        np.maximum(carried_m, np.where(lowest_m > floors_m, lowest_m, -np.inf), out=carried_m)

        _pass_round_bases(route, self.layout, arms, lifted(picks_m, hover_m))
        route.go_turned(arms, lifted(picks_m, hover_m), yaws_rad)
        route.meanwhile(making_way)
        route.swing_elbows({arm: grasp.swing_rad for arm, grasp in zip(arms, grasps, strict=True)})
        route.descend(arms, lowest_m, tops_m, close=not dry)
        for tips_m, closed in zip(path.tips_m[1:], path.closed[1:].tolist(), strict=True):
            route.go(arms, tips_m, closed=closed and not dry)
        route.go(arms, lifted(places_m, hover_m))


def _pass_over(route: PlanBuilder, arms: Sequence[int], to_m: Points2, height_m: float | None) -> None:
    """Straight up, and then level until the tips are above these (arms, 2) positions."""
    if height_m is not None:
        tips_m = route.end.tips_m[list(arms)]
        heights_m = np.maximum(tips_m[:, 2], height_m)
        route.go(arms, lifted(tips_m[:, :2], heights_m))
        route.go(arms, lifted(to_m, heights_m))


def _pass_round_bases(route: PlanBuilder, layout: Layout, arms: Sequence[int], to_m: Points3) -> None:
    """Half way to these (arms, 3) tips, and out from any base that the straight line would pass too near."""
    from_m = route.end.tips_m[list(arms)]
    via_m, needed = (from_m + to_m) / 2, False
    for at, arm in enumerate(list(layout.arms.values())[index] for index in arms):
        start, end = (complex(*(tips_m[at, :2] - arm.base_m)) for tips_m in (from_m, to_m))
        if np.abs(np.linspace(start, end, 50)).min() < arm.reach_m[0] < min(abs(start), abs(end)):
            half_rad = np.angle(end / start) / 2
            radius_m = max(abs(start), abs(end), arm.reach_m[0] / max(np.cos(half_rad), 0.5))
            via = radius_m * np.exp(1j * (np.angle(start) + half_rad))
            via_m[at, :2], needed = arm.base_m + np.array([via.real, via.imag]), True
    if needed:
        route.go(arms, via_m)


def _check_move(move: Move, observation: Observation, layout: Layout) -> None:
    if not np.isfinite([*move.pick_m, *move.place_m, move.yaw_rad or 0.0, move.lift_m or 0.0]).all():
        raise BadInput("A move holds a value that is not a finite number.")
    require_on_cloth(move.pick_m, observation)
    for end, point_m in (("pick", np.array(move.pick_m[:2])), ("place", np.array(move.place_m[:2]))):
        reaches = [(arm.reach_m, np.linalg.norm(point_m - arm.base_m)) for arm in layout.arms.values()]
        if not any(least <= distance <= most for (least, most), distance in reaches):
            raise UnsafeMotion(f"The {end} at {format_mm(point_m)} is out of reach.", lifted(point_m))


def _without_slight_stretch(picks_m: Points2, places_m: Points2) -> Points2:
    held_m, placed_m = (np.linalg.norm(ends[0] - ends[-1]) for ends in (picks_m, places_m))
    slight = placed_m <= held_m + max(held_m * _FORGIVEN_STRETCH, MAX_STRETCH_M)
    return without_stretch(picks_m, places_m) if slight else places_m
