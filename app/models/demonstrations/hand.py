"""A hand as 21 landmarks, numbered as MediaPipe does."""

from dataclasses import dataclass

import numpy as np

from app.models.arrays import Floats, Pixels

WRIST, THUMB_TIP, INDEX_TIP, MIDDLE_KNUCKLE = 0, 4, 8, 9
_KNUCKLES = [5, 9, 13, 17]


@dataclass(frozen=True, eq=False)
class Hand:
    points_px: Floats
    """(21, 3): x and y in the picture, then the depth behind the wrist on the same scale."""

    @property
    def size_px(self) -> float:
        """From the wrist to the knuckles, which no finger changes. Depth counts, so a tilted hand is no smaller."""
        return float(np.linalg.norm(self.points_px[_KNUCKLES] - self.points_px[WRIST], axis=1).mean())

    @property
    def centre_px(self) -> Pixels:
        return self.points_px[[WRIST, *_KNUCKLES], :2].mean(axis=0)

    @property
    def grip_px(self) -> Pixels:
        return self.points_px[[THUMB_TIP, INDEX_TIP], :2].mean(axis=0)

    @property
    def opening(self) -> float:
        """The gap between the tips of thumb and index, in hand sizes."""
        return float(np.linalg.norm(self.points_px[THUMB_TIP] - self.points_px[INDEX_TIP])) / self.size_px

    def sizes_from(self, other: Hand) -> float:
        return float(np.linalg.norm(self.centre_px - other.centre_px)) / other.size_px
