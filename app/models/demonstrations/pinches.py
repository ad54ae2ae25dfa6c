"""Pinches in a stream of hands: thumb meeting index is the pick, and their parting is the place."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from app.models.arrays import Pixels
from app.models.demonstrations.hand import Hand

# Lengths are in hand sizes. Between the two openings, a hand stays as it was.
_CLOSED, _OPEN = 0.3, 0.45
_LEAST_FRAMES = 3
_LEAST_S = 0.1
"""A change counts once it has lasted both so many frames and so long."""
_END_S = 0.2
"""The stretch at each end of a pinch whose median is the pick or the place."""
LONGEST_GAP_S = 0.6
_BLINK_S = 0.25
"""If a hand is unseen for longer just as it closes or opens, the spot is a guess."""
_REACH, _SPEED_PER_S = 1.0, 8.0
"""How far a hand may be from where it was last seen, and still be the same."""


@dataclass(frozen=True, eq=False)
class Pinch:
    pick_px: Pixels
    place_px: Pixels
    began_s: float
    ended_s: float
    whole: bool
    """Both the closing and the opening were seen."""


class PinchDetector:
    """Give it the hands of every frame in order, also where there are none."""

    def __init__(self) -> None:
        self._tracks: list[_Track] = []

    @property
    def holding_px(self) -> list[Pixels]:
        return [track.hand.grip_px for track in self._tracks if track.held]

    def see(self, time_s: float, hands: Sequence[Hand]) -> list[Pinch]:
        """The pinches that have just ended."""
        ended = [track.end() for track in self._tracks if time_s - track.time_s > LONGEST_GAP_S]
        self._tracks = [track for track in self._tracks if time_s - track.time_s <= LONGEST_GAP_S]
        ended += [track.see(time_s, hand) for track, hand in self._matched(time_s, hands)]
        return [pinch for pinch in ended if pinch]

    def _matched(self, time_s: float, hands: Sequence[Hand]) -> Iterator[tuple[_Track, Hand]]:
        """By nearness, since a tracker gives its hands in any order."""
        pairs: dict[_Track, Hand] = {}
        for track, hand in sorted(product(self._tracks, hands), key=lambda pair: pair[1].sizes_from(pair[0].hand)):
            near = hand.sizes_from(track.hand) < _REACH + _SPEED_PER_S * (time_s - track.time_s)
            if near and track not in pairs and hand not in pairs.values():
                pairs[track] = hand
        new = {_Track(time_s, hand): hand for hand in hands if hand not in pairs.values()}
        self._tracks += new
        yield from (pairs | new).items()


class _Track:
    def __init__(self, time_s: float, hand: Hand) -> None:
        self.time_s, self.hand = time_s, hand
        self.held: list[tuple[float, Pixels]] = []
        """When and where the fingers were seen closed, during a pinch."""
        self._change: list[tuple[float, Pixels]] = []
        """Sightings that speak against the hand's state, until they are enough or are contradicted."""
        self._open_s = -np.inf
        self._open_frames = 0
        """A relaxed hand often has its thumb on the index, so only one that has been open can pick."""
        self._closing_seen = False

    def see(self, time_s: float, hand: Hand) -> Pinch | None:
        self.time_s, self.hand = time_s, hand
        closed, opened, sighting = hand.opening < _CLOSED, hand.opening > _OPEN, (time_s, hand.grip_px)
        self._open_frames += opened
        if self._open_frames < _LEAST_FRAMES:
            return None
        if opened if self.held else closed:
            self._change.append(sighting)
        elif self.held:
            self.held.append(sighting)
            self._change = [] if closed else self._change
        elif opened or not self._change:
            self._open_s, self._change = time_s, []
        if len(self._change) < _LEAST_FRAMES or self._change[-1][0] - self._change[0][0] < _LEAST_S:
            return None
        change, self._change = self._change, []
        if self.held:
            self._open_s = time_s
            return self.end(opened_s=change[0][0])
        self.held, self._closing_seen = change, change[0][0] - self._open_s < _BLINK_S
        return None

    def end(self, opened_s: float = np.inf) -> Pinch | None:
        held, self.held = [sighting for sighting in self.held if sighting[0] < opened_s], []
        if not held:
            return None
        times_s, grips_px = map(np.array, zip(*held, strict=True))
        pick_px, place_px = (np.median(grips_px[abs(times_s - end_s) <= _END_S], axis=0) for end_s in times_s[[0, -1]])
        whole = self._closing_seen and opened_s - times_s[-1] < _BLINK_S
        return Pinch(pick_px, place_px, float(times_s[0]), float(times_s[-1]), bool(whole))
