"""What the arms are asked to do to the cloth."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Move:
    """One pick and place. The pick lies on the cloth's surface and the place on the table plane.

    Build one with `Observation.move` or `Observation.move_between_pixels`, which keep metres and pixels in step.
    """

    pick_m: tuple[float, float, float]
    place_m: tuple[float, float, float]
    pick_px: tuple[float, float]
    place_px: tuple[float, float]
    yaw_rad: float | None = None
    """The gripper's turn about the vertical; None leaves it to the cell."""
    lift_m: float | None = None
    """The top of the carrying arc; None leaves it to the cell."""


type Action = tuple[Move, ...]
"""One move, or two made at the same time."""


def as_made(moves: Action, in_turn: bool) -> list[Action]:
    """The actions that the cloth underwent: moves that were made one after the other are one each."""
    return [(move,) for move in moves] if in_turn else [moves]
