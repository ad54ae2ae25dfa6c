"""The pending moves, with their undo and redo."""

from dataclasses import dataclass, replace
from typing import Literal

from app.models.action import Action
from app.models.observation import Observation

type Pixel = tuple[float, float]
type Handle = Literal["pick", "place"]


@dataclass(frozen=True, eq=False)
class Draft:
    moves: Action = ()
    pick_px: Pixel | None = None
    """A clicked pick that still waits for its place."""
    clicked: bool = False
    """The moves came from clicks, so a further pair of clicks adds a move instead of replacing them."""
    dragging: bool = False
    earlier: Draft | None = None
    later: Draft | None = None

    def edited(self, moves: Action) -> Draft:
        return Draft(moves, clicked=self.clicked, earlier=self)

    def with_click(self, observation: Observation, pixel: Pixel, most_moves: int) -> Draft:
        if self.pick_px is None:
            kept = self.moves if self.clicked and len(self.moves) < most_moves else ()
            return Draft(kept, pixel, clicked=True, earlier=self)
        return self.edited((*self.moves, observation.move_between_pixels(self.pick_px, pixel)))

    def with_drag(self, observation: Observation, index: int, handle: Handle, pixel: Pixel, done: bool) -> Draft:
        """However many positions a drag passes through, one undo takes it back."""
        old = self.moves[index]
        pick_m = observation.surface_at_pixel(pixel) if handle == "pick" else old.pick_m
        place_m = observation.viewpoint.to_table(pixel) if handle == "place" else old.place_m
        new = replace(observation.move(pick_m, place_m), yaw_rad=old.yaw_rad, primitive=old.primitive)
        # A policy's lift suits the length that it chose, and the arms share one arc: the cell chooses anew for all.
        moves = tuple(new if at == index else replace(move, lift_m=None) for at, move in enumerate(self.moves))
        return replace(self.edited(moves), dragging=not done, earlier=self.earlier if self.dragging else self)

    def undone(self) -> Draft:
        return replace(self.earlier, later=self, dragging=False) if self.earlier else self

    def redone(self) -> Draft:
        return replace(self.later, dragging=False) if self.later else self
