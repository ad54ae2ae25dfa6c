"""What the arms can do to a cloth. Each primitive gives its gripper paths once, for the planner and the simulator."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from app.models.action import Move, Primitive, primitive_of
from app.models.arrays import Points2, Points3
from app.models.geometry import lifted


class GripperPath(NamedTuple):
    """From the grasp to the release."""

    tips_m: Points3
    """(waypoints, arms, 3)"""
    closed: NDArray[np.bool_]
    """(waypoints,): the state that the grippers take at each."""


class PickPlace(NamedTuple):
    """The table positions of an action, (arms, 2) each."""

    picks_m: Points2
    places_m: Points2
    lift_m: float | None = None

    @classmethod
    def of(cls, moves: Sequence[Move]) -> PickPlace:
        """A `Drag`, where that is their primitive."""
        picks_m, places_m = np.array([[move.pick_m[:2], move.place_m[:2]] for move in moves]).swapaxes(0, 1)
        return (Drag if primitive_of(moves) is Primitive.DRAG else cls)(picks_m, places_m, moves[0].lift_m)

    @property
    def ends_m(self) -> Points2:
        """(pick or place, arms, 2)"""
        return np.array([self.picks_m, self.places_m])

    @property
    def arms(self) -> int:
        return len(self.picks_m)

    @property
    def length_m(self) -> float:
        """Of the longer move."""
        return float(np.linalg.norm(self.places_m - self.picks_m, axis=1).max())

    def only(self, *arms: int) -> PickPlace:
        return self._replace(picks_m=self.picks_m[list(arms)], places_m=self.places_m[list(arms)])

    def to(self, places_m: Points2) -> PickPlace:
        """With other places, drawn together where they would stretch the cloth."""
        return self._replace(places_m=without_stretch(self.picks_m, places_m))

    def lowered(self, share: float) -> PickPlace:
        """With this share of the usual arc."""
        return self if share == 1 else self._replace(lift_m=share * LIFT_PER_LENGTH[self.arms] * self.length_m)

    def path(
        self, top_m: Callable[[Points2], float], grasp_m: ArrayLike = 0.0, table_m: ArrayLike = 0.0
    ) -> GripperPath:
        """Each arm lets go as high as the cloth under it and the cloth that it holds are together.

        `top_m` gives the cloth's height at a position, `grasp_m` the tips' heights at the picks, and `table_m` the
        table's at the places.
        """
        stacks_m = np.array([top_m(pick_m) + top_m(place_m) for pick_m, place_m in zip(*self.ends_m, strict=True)])
        tips_m = carrying_arcs(lifted(self.picks_m, grasp_m), lifted(self.places_m, stacks_m + table_m), self.lift_m)
        return GripperPath(tips_m, np.arange(len(tips_m)) < len(tips_m) - 1)


class Drag(PickPlace):
    """The grippers pull the cloth's leading edge along, just clear of the table."""

    def lowered(self, share: float) -> PickPlace:
        return self

    def path(
        self, top_m: Callable[[Points2], float], grasp_m: ArrayLike = 0.0, table_m: ArrayLike = 0.0
    ) -> GripperPath:
        """The edge rises and sinks on a slope, so that the cloth behind it stays taut."""
        held_m = np.array([top_m(pick_m) for pick_m in self.picks_m])
        start_m, end_m = lifted(self.picks_m, grasp_m), lifted(self.places_m, held_m / 2 + table_m)
        lift_m = _DRAG_LIFT_M if self.lift_m is None else self.lift_m
        slope = min(_DRAG_SLOPE_M / max(self.length_m, 1e-9), 1 / 3)
        tips_m = start_m + (end_m - start_m) * np.array([0, slope, 1 - slope, 1])[:, None, None]
        tips_m[1:3, :, 2] += lift_m
        return GripperPath(tips_m, np.array([True, True, True, False]))


_DRAG_LIFT_M, _DRAG_SLOPE_M = 0.005, 0.03
_ARC_WAYPOINTS = 7

LIFT_PER_LENGTH = {1: 0.32, 2: 0.38}
"""By the number of arms. A flap that hangs from one corner collapses sideways if it is lifted as high."""


def carrying_arcs(picks_m: ArrayLike, places_m: ArrayLike, lift_m: float | None = None) -> Points3:
    """(waypoints, arms, 3): the grippers' way from (arms, 3) grasp points to (arms, 3) release points.

    The arc stays inside the half circle that a taut flap would sweep, so the rest of the cloth is not dragged.
    """
    picks, places = np.asarray(picks_m, float), np.asarray(places_m, float)
    lengths_m = np.linalg.norm((places - picks)[:, :2], axis=1)
    lifts_m = LIFT_PER_LENGTH[len(picks)] * lengths_m if lift_m is None else np.full(len(picks), lift_m)
    angles = np.linspace(0.0, np.pi, _ARC_WAYPOINTS)[:, None, None]
    return (
        picks
        + (places - picks) * (1 - np.cos(angles)) / 2
        + lifted(np.zeros_like(picks[:, :2]), lifts_m) * np.sin(angles)
    )


def without_stretch(picks_m: Points2, places_m: Points2) -> Points2:
    """The (arms, 2) places, no further apart than their picks."""
    held_m, placed_m = (np.linalg.norm(ends[0] - ends[-1]) for ends in (picks_m, places_m))
    if placed_m <= held_m:
        return places_m
    middle_m = places_m.mean(axis=0)
    return middle_m + (places_m - middle_m) * held_m / placed_m
