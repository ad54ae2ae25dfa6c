"""What the arms are asked to do to the cloth."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from app.models.errors import BadInput, choices


class Primitive(StrEnum):
    PICK_PLACE = "pick-place"
    """Grasp, carry along an arc, release."""
    DRAG = "drag"
    """Slide the whole cloth without folding it."""

    @classmethod
    def named(cls, name: object) -> Primitive:
        if not (isinstance(name, str) and name in cls):
            raise BadInput(f"There is no primitive {name!r:.40}. {choices(str(name), [each.value for each in cls])}")
        return cls(name)

    @classmethod
    def listed(cls, names: Iterable[str]) -> frozenset[Primitive]:
        return frozenset(map(cls.named, [names] if isinstance(names, str) else names))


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
    primitive: Primitive = Primitive.PICK_PLACE
    """That of its whole action."""


type Action = tuple[Move, ...]
"""One move, or two made at the same time."""


def primitive_of(moves: Sequence[Move]) -> Primitive:
    primitives = Primitive.listed([move.primitive for move in moves] or [Primitive.PICK_PLACE])
    if len(primitives) > 1:
        raise BadInput(f"An action is one primitive, not {' and '.join(sorted(primitives))}.")
    return next(iter(primitives))


def as_made(moves: Action, in_turn: bool) -> list[Action]:
    """The actions that the cloth underwent: moves that were made one after the other are one each."""
    return [(move,) for move in moves] if in_turn else [moves]
