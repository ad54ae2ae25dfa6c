"""From an action to the motion of the arms."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import permutations, product
from typing import TypeAlias

import numpy as np

from app.models.action import Action, Move
from app.models.arrays import Points2, Points3
from app.models.errors import BadInput, UnsafeMotion
from app.models.geometry import lifted
from app.models.layout import Layout
from app.models.motion import MotionPlan, carrying_arcs
from app.models.observation import Observation
from app.models.route import Route, Stance, nearest_turn

PICK_TOLERANCE_M = 0.008
"""How far off the mask a pick may lie: the fingers still catch the edge."""
HOVER_M = 0.05
SLOW_DESCENT_M = 0.02
_FORGIVEN_STRETCH = 0.06
"""Places that lie up to this fraction further apart than their picks are pulled together."""
_EDGE_SPAN_M = 0.015
_AROUND_M = np.array(list(product(np.linspace(-0.012, 0.012, 7), repeat=2)))

Check: TypeAlias = Callable[[MotionPlan], None]
"""Raises `UnsafeMotion` for a plan that the cell would refuse."""


@dataclass(frozen=True, eq=False)
class PlannedAction:
    plan: MotionPlan
    arms: tuple[str, ...]
    """The arm given to each move."""
    in_turn: str | None = None
    """Why two moves are made one after the other; None where they are made together."""


def plan_action(moves: Action, observation: Observation, layout: Layout, start: Stance, check: Check) -> PlannedAction:
    """The plan with the nearest arms that passes `check`, with both moves together if that can be."""
    if len(moves) not in (1, 2):
        raise BadInput(f"An action has one or two moves, not {len(moves)}.")
    for move in moves:
        _check_move(move, observation, layout)
    names, bases_m = list(layout.arms), np.array([arm.base_m for arm in layout.arms.values()])
    middles_m = np.array([np.add(move.pick_m, move.place_m)[:2] / 2 for move in moves])

    def first_safe(choices: Iterable[tuple[int, ...]], turns: Sequence[slice], in_turn: str | None) -> PlannedAction:
        refusals = []
        for arms in sorted(choices, key=lambda arms: np.square(bases_m[list(arms)] - middles_m).sum()):
            route = Route(layout, start)
            for turn in turns:
                _pick_and_place(route, arms[turn], moves[turn], observation, layout)
            try:
                check(plan := route.plan())
                return PlannedAction(plan, tuple(names[arm] for arm in arms), in_turn)
            except UnsafeMotion as refusal:
                refusals.append(refusal)
        raise refusals[0] if refusals else UnsafeMotion("The cell has one arm.")

    try:
        return first_safe(permutations(range(len(names)), len(moves)), [slice(None)], None)
    except UnsafeMotion as refusal:
        if len(moves) == 1:
            raise
        return first_safe(product(range(len(names)), repeat=2), [slice(0, 1), slice(1, 2)], str(refusal))


def require_on_cloth(pick_m: Points2 | Sequence[float], observation: Observation) -> None:
    distance_m = observation.distance_to_cloth_m(pick_m)
    if not distance_m <= PICK_TOLERANCE_M:
        raise BadInput(f"The pick is off the cloth, by {1000 * distance_m:.0f} mm. Pick a point on it.")


def _check_move(move: Move, observation: Observation, layout: Layout) -> None:
    if not np.isfinite([*move.pick_m, *move.place_m, move.yaw_rad or 0.0, move.lift_m or 0.0]).all():
        raise BadInput("A move holds a value that is not a finite number.")
    require_on_cloth(move.pick_m, observation)
    for end, point_m in (("pick", np.array(move.pick_m[:2])), ("place", np.array(move.place_m[:2]))):
        reaches = [(arm.reach_m, np.linalg.norm(point_m - arm.base_m)) for arm in layout.arms.values()]
        if not any(least <= distance <= most for (least, most), distance in reaches):
            raise UnsafeMotion(f"The {end} at ({1000 * point_m[0]:.0f}, {1000 * point_m[1]:.0f}) mm is out of reach.")


def _pick_and_place(route: Route, arms: Sequence[int], moves: Action, observation: Observation, layout: Layout) -> None:
    picks_m = np.array([move.pick_m[:2] for move in moves])
    places_m = _without_stretch(picks_m, np.array([move.place_m[:2] for move in moves]))
    layouts = [list(layout.arms.values())[arm] for arm in arms]
    grasps_m, releases_m = lifted(picks_m), lifted(places_m)
    for arm, grasp_m, release_m in zip(layouts, grasps_m, releases_m, strict=True):
        grasp_m[2] = arm.floor_under_m(grasp_m)
        release_m[2] = arm.floor_under_m(release_m) + _top_m(observation, release_m) + _top_m(observation, grasp_m)
    hover_m = max(grasps_m[:, 2].max() + observation.height_m.max(), releases_m[:, 2].max()) + HOVER_M
    # Fingers are alike after half a turn, so no wrist needs to turn by more than a quarter.
    yaws_rad = nearest_turn(
        [_yaw_rad(move, observation, layout) for move in moves], route.end.yaws_rad[list(arms)], np.pi
    )
    lift_m = max((move.lift_m for move in moves if move.lift_m is not None), default=None)

    route.go(arms, lifted(picks_m, hover_m), yaws_rad=yaws_rad)
    route.go(arms, lifted(picks_m, grasps_m[:, 2] + SLOW_DESCENT_M))
    route.go(arms, grasps_m, closed=True, slowly=True)
    arcs_m = carrying_arcs(grasps_m, releases_m, lift_m)
    for tips_m in arcs_m[1:-1]:
        route.go(arms, tips_m)
    route.go(arms, arcs_m[-1], closed=False)
    route.go(arms, lifted(places_m, hover_m))
    route.go_home(arms)


def _top_m(observation: Observation, point_m: Points3) -> float:
    """The cloth's height around a point. The point itself is usually on an edge, where the picture fades to 0."""
    return max(0.0, float(np.percentile(observation.grid.sample(observation.height_m, point_m[:2] + _AROUND_M), 90)))


def _without_stretch(picks_m: Points2, places_m: Points2) -> Points2:
    held_m, placed_m = (np.linalg.norm(ends[0] - ends[-1]) for ends in (picks_m, places_m))
    if not held_m < placed_m <= held_m * (1 + _FORGIVEN_STRETCH):
        return places_m
    middle_m = places_m.mean(axis=0)
    return middle_m + (places_m - middle_m) * held_m / placed_m


def _yaw_rad(move: Move, observation: Observation, layout: Layout) -> float:
    if move.yaw_rad is not None:
        return move.yaw_rad
    if layout.grasp_yaw == "along-move":
        x, y, _ = np.subtract(move.place_m, move.pick_m)
        return float(np.arctan2(y, x))
    outline_m = observation.outline_m
    nearest = np.linalg.norm(outline_m - move.pick_m[:2], axis=1).argmin()
    span = max(1, round(_EDGE_SPAN_M / observation.grid.cell_m))
    x, y = outline_m[(nearest + span) % len(outline_m)] - outline_m[(nearest - span) % len(outline_m)]
    return float(np.arctan2(y, x) + np.pi / 2)
