"""The ways in which arms can make one action, and a search through them that learns from each refusal."""

import heapq
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from app.models.action import Move
from app.models.errors import UnsafeMotion
from app.models.layout import ArmLayout, Home, Layout
from app.models.motion.grasp import Grasp, grasp_for
from app.models.motion.limits import BadPosture
from app.models.motion.plan import MotionPlan
from app.models.observation import Observation

_SWINGS_RAD = (0.6, -0.6)
_SLANTS_RAD = (np.pi / 4, -np.pi / 4)
_SAME_YAW_RAD = 0.1
_LIFT_SHARES = (1.0, 0.6)
# What each change costs. Those that the cloth can feel cost most.
_LONG_WAY, _OTHER_ROUTE, _OTHER_ARM, _SWING, _ALONG_MOVE, _SLANT, _LOWER_ARC = 1.0, 1.6, 2.1, 2.5, 3.0, 5.0, 6.0
_MOST_POSTURES = 12
"""Refused ones, after which a search gives up: each takes the gate tens of milliseconds."""
_AT_CLOTH_M = 0.04


class Route(NamedTuple):
    """To the pick, and back from the place."""

    direct: bool = False
    """An arm goes by its home only to make way for the other."""
    transit_m: float | None = None
    """The height of a level way. None is the straight one."""
    rest: Home | None = None
    """Where a cell's only arm ends a direct route, if not at its picture pose."""


class Way(NamedTuple):
    arms: tuple[int, ...]
    """One for each move, as are the grasps."""
    grasps: tuple[Grasp, ...]
    route: Route
    lift_share: float


def grasps_for(move: Move, observation: Observation, layout: Layout) -> dict[Grasp, float]:
    """With the cost of each. A yaw that the move gives is kept."""
    usual = grasp_for(move, observation, layout)
    yaws_rad = {usual.yaw_rad: 0.0}
    if move.yaw_rad is None:
        # Fingers that close along the way keep two wide hands side by side, and turn a wrist off its limit.
        x, y, _ = np.subtract(move.place_m, move.pick_m)
        others = [(np.arctan2(y, x), _ALONG_MOVE), *((usual.yaw_rad + slant, _SLANT) for slant in _SLANTS_RAD)]
        for yaw_rad, cost in others:
            if all(abs(np.sin(yaw_rad - known)) > _SAME_YAW_RAD for known in yaws_rad):
                yaws_rad[float(yaw_rad)] = cost
    return {
        replace(usual, yaw_rad=yaw_rad, long_way=long_way, swing_rad=swing_rad): (
            cost + _LONG_WAY * long_way + _SWING * bool(swing_rad)
        )
        for (yaw_rad, cost), long_way, swing_rad in product(yaws_rad.items(), (False, True), (0.0, *_SWINGS_RAD))
    }


class Search:
    """Yields ways, the cheapest first, but none that a refusal has ruled out. `choices` give each move an arm."""

    def __init__(
        self,
        grasps: Sequence[dict[Grasp, float]],
        choices: Iterable[tuple[int, ...]],
        routes: Sequence[Route],
        layout: Layout,
    ) -> None:
        self._grasps, self._routes, self._names = grasps, routes, list(layout.arms)
        self._swinging = [layout.flows and _can_swing(arm) for arm in layout.arms.values()]
        self._usual = tuple(next(iter(each)) for each in grasps)
        bases_m = np.array([arm.base_m for arm in layout.arms.values()])
        middles_m = np.array([(grasp.pick_m + grasp.place_m) / 2 for grasp in self._usual])
        self._choices = sorted(choices, key=lambda arms: np.square(bases_m[list(arms)] - middles_m).sum())
        self._lift_shares = _LIFT_SHARES[: None if all(grasp.lift_m is None for grasp in self._usual) else 1]
        self._ruled_out: set[Hashable] = set()
        self._postures = 0
        self.first_refusal: UnsafeMotion | None = None

    def __iter__(self) -> Iterator[Way]:
        if not self._choices:
            return
        yield Way(self._choices[0], self._usual, self._routes[0], 1.0)
        for way in self._by_cost():
            if self._postures >= _MOST_POSTURES:
                return
            if self._ruled_out.isdisjoint(product(_causes(way).values(), _places(way).values())):
                yield way

    def rule_out(self, way: Way, refusal: UnsafeMotion, plan: MotionPlan) -> None:
        """This way, and every other that shares what was to blame."""
        self.first_refusal = self.first_refusal or refusal
        cause: Hashable = "tips"
        if isinstance(refusal, BadPosture):
            self._postures += 1
            blamed = [move for move, arm in enumerate(way.arms) if self._names[arm] == refusal.arm]
            cause = "hands" if refusal.between_hands else blamed[0] if len(blamed) == 1 else "postures"
        self._ruled_out.add((_causes(way)[cause], _places(way)[_place_of(refusal, plan)]))

    def _by_cost(self) -> Iterator[Way]:
        costs = map(sum, product(*(options.values() for options in self._grasps)))
        grasps = sorted(zip(costs, product(*self._grasps), strict=True), key=itemgetter(0))

        def ways(arms: tuple[int, ...], route: Route, share: float, base: float) -> Iterator[tuple[float, Way]]:
            for cost, chosen in grasps:
                way = Way(arms, chosen, route, share)
                if not self._ruled_out.isdisjoint(product([arms], _places(way).values())):
                    return  # no grasp mends what the tips cannot do
                if all(self._swinging[arm] or not grasp.swing_rad for arm, grasp in zip(arms, chosen, strict=True)):
                    yield base + cost, way

        settings = product(enumerate(self._choices), enumerate(self._routes), self._lift_shares)
        each = (
            ways(arms, route, share, _OTHER_ARM * choice + _OTHER_ROUTE * detour + _LOWER_ARC * (share < 1))
            for (choice, arms), (detour, route), share in settings
        )
        return (way for _, way in heapq.merge(*each, key=itemgetter(0)))


def _can_swing(arm: ArmLayout) -> bool:
    """Only taught joints bring the elbow back."""
    return arm.swings_elbow and arm.home.joints_deg is not None and arm.picture_pose.joints_deg is not None


def _causes(way: Way) -> dict[Hashable, Hashable]:
    """All of a way that bears on each kind of refusal. A number is the move whose arm alone is to blame."""
    causes: dict[Hashable, Hashable] = {
        "tips": way.arms,
        "hands": (way.arms, *(grasp.yaw_rad for grasp in way.grasps)),
        "postures": (way.arms, way.grasps),
    }
    return causes | dict(enumerate(zip(way.grasps, way.arms, strict=True)))


def _places(way: Way) -> dict[str, Hashable]:
    """Likewise, for each place of one."""
    return {"cloth": None, "arc": way.lift_share, "route": way.route, "unknown": (way.route, way.lift_share)}


def _place_of(refusal: UnsafeMotion, plan: MotionPlan) -> str:
    if refusal.place_m is None:
        return "unknown"
    before, after = plan.closed[:-1], plan.closed[1:]
    ends_m = plan.tips_m[1:][before != after]
    if np.linalg.norm(ends_m - refusal.place_m, axis=1).min() < _AT_CLOTH_M:
        return "cloth" if isinstance(refusal, BadPosture) else "unknown"
    carried_m = np.linspace(plan.tips_m[:-1][before], plan.tips_m[1:][before], 5)
    return "arc" if np.linalg.norm(carried_m - refusal.place_m, axis=2).min() < _AT_CLOTH_M else "route"
