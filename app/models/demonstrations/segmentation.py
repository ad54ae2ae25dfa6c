"""From frames with hands in them to steps, each between two pictures without a hand."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from app.models.action import Action, Move
from app.models.arrays import ColorImage, Floats, Mask
from app.models.demonstrations.demonstration import UNMOVED, Shown, on_cloth
from app.models.demonstrations.hand import Hand
from app.models.demonstrations.pinches import LONGEST_GAP_S, Pinch, PinchDetector
from app.models.observation import Observation
from app.models.perception.change import cloth_changed

_THUMBNAIL_PX = 80, 60
_CHANGED_LEVELS = 20
_STIRRING_SHARE = 0.002
_ARM_SHARE = 0.01
"""Of the picture's rim."""
_STILL_S = 0.3
_NEW_RIM_S = 3.0
"""A change at the rim that stays still for so long is a thing on the table, and no arm."""
_LEAST_CARRY = 0.05
"""In cloth sizes."""


class Watcher:
    """Call `see` for every frame, and `pictured` whenever it says that the view is clear."""

    def __init__(self) -> None:
        self.detector = PinchDetector()
        self.before: Observation | None = None
        self.picks = 0
        """Pinches so far, on the cloth or not."""
        self._pinches: list[Pinch] = []
        self.due = True
        """Something has stirred since the last picture."""
        self._too_early = 0
        self._time_s = self._hand_s = self._stirred_s = -np.inf
        self._still: Floats | None = None
        self._clear: Floats | None = None

    @property
    def unpictured(self) -> int:
        """Pinches that lack the picture before them or the one after."""
        return self._too_early + len(self._pinches)

    def see(self, time_s: float, color: ColorImage, hands: Sequence[Hand]) -> bool:
        """True once after each disturbance, when no hand is in view and all is still."""
        self._follow(time_s, hands)
        self._time_s = time_s
        thumbnail = cv2.resize(color[::2, ::2], _THUMBNAIL_PX, interpolation=cv2.INTER_AREA).astype(np.float32)
        if hands:
            self._hand_s, self.due = time_s, True
        if self._still is None:
            self._still = thumbnail
        elif _changed(thumbnail, self._still).mean() > _STIRRING_SHARE:
            self._still, self._stirred_s, self.due = thumbnail, time_s, True
        if not self.due or time_s - self._hand_s <= LONGEST_GAP_S:
            return False
        if time_s - self._stirred_s < (_NEW_RIM_S if self._arm_in_view(thumbnail) else _STILL_S):
            return False
        self._clear, self.due = thumbnail, False
        return True

    def end(self) -> bool:
        """The footage is over. True if its last frame is to be pictured."""
        self._follow(np.inf, [])
        return self.due and self._hand_s < self._time_s and not self._arm_in_view(self._still)

    def pictured(self, after: Observation) -> Shown | None:
        """The step that has led to this picture. None for the first, or where nothing has happened to the cloth."""
        before, pinches = self.before, self._pinches
        self.before, self._pinches = after, []
        if before is None:
            self._too_early += len(pinches)
            return None
        carried = {pinch: move for pinch in pinches if (move := _move(pinch, before))}
        moves, doubt = _one_action(carried)
        if not cloth_changed(before, after):
            return Shown(before, after, moves, UNMOVED) if moves else None
        return Shown(before, after, moves, doubt)

    def _follow(self, time_s: float, hands: Sequence[Hand]) -> None:
        ended = self.detector.see(time_s, hands)
        self._pinches += ended
        self.picks += len(ended)

    def _arm_in_view(self, thumbnail: Floats | None) -> bool:
        """The tracker loses a hand that cloth covers, but its arm must still cross the picture's rim."""
        if self._clear is None or thumbnail is None:
            return False
        changed = _changed(thumbnail, self._clear)
        return bool(np.concatenate([*changed[[0, -1]], *changed.T[[0, -1]]]).mean() > _ARM_SHARE)


def _changed(one: Floats, other: Floats) -> Mask:
    """A camera's automatic exposure shifts the whole picture, which is no change."""
    difference = one - other
    return np.abs(difference - np.median(difference)).max(axis=2) > _CHANGED_LEVELS


def _move(pinch: Pinch, cloth: Observation) -> Move | None:
    """None for a pinch off the cloth, or one that only holds it down."""
    move = cloth.move_between_pixels(pinch.pick_px, pinch.place_px)
    return on_cloth(move, cloth) if math.dist(move.pick_m[:2], move.place_m[:2]) > _LEAST_CARRY * cloth.size_m else None


def _one_action(carried: dict[Pinch, Move]) -> tuple[Action, str | None]:
    """The longest carry, with the other hand's if that was made meanwhile; and any doubt about them."""
    if not carried:
        return (), "No pinch on the cloth was seen. If it was folded and not laid anew, draw the move."
    first, *others = sorted(carried, key=lambda pinch: -float(np.linalg.norm(pinch.place_px - pinch.pick_px)))
    chosen = [first, *(other for other in others if other.began_s < first.ended_s and first.began_s < other.ended_s)]
    moves = tuple(carried[pinch] for pinch in chosen[:2])
    if len(moves) < len(carried):
        return moves, "Several moves were made with no picture between them. Take the hand out of view after each."
    if not all(pinch.whole for pinch in chosen):
        return moves, "The hand was lost as it closed or opened. Check the pick and the place."
    return moves, None
