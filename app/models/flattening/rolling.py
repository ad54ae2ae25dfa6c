"""The way out when a flap lies sharply creased on top, where no pull at a corner opens it.

The single layer beside the flap is drawn out over it. The flap then lies underneath, and the table peels it open.
"""

import cv2
import numpy as np

from app.models.arrays import Floats, Mask
from app.models.observation import Observation

# In cloth sizes.
_BLUR = 0.02
_BESIDE_FLAP = 0.03, 0.08
_INSIDE = 0.05
_LENGTH = 0.55
_PICKS = 40


def rolling_drags(seen: Observation, size_m: float) -> Floats:
    """(drags, pick or place, 2). The flap is the highest part, of the size that is missing from the cloth's area."""
    cell = seen.grid.cell_m / size_m
    height_m = seen.blurred_height_m(_BLUR / cell)
    hidden = np.clip(size_m**2 / seen.area_m2 - 1, 0.04, 0.6)
    high = seen.mask & (height_m >= np.quantile(height_m[seen.mask], 1 - hidden))
    _, parts, stats, middles = cv2.connectedComponentsWithStats(high.view(np.uint8))
    flap = 1 + stats[1:, cv2.CC_STAT_AREA].argmax()
    beside, inside = _depths(parts != flap) * cell, _depths(seen.mask) * cell
    cells = np.argwhere((beside > _BESIDE_FLAP[0]) & (beside < _BESIDE_FLAP[1]) & (inside > _INSIDE))
    picks_m = seen.grid.to_table(cells[:: 1 + len(cells) // _PICKS, ::-1])
    outwards_m = seen.grid.to_table(middles[flap]) - seen.middle_m
    return np.stack([picks_m, picks_m + outwards_m * _LENGTH * size_m / (np.linalg.norm(outwards_m) + 1e-9)], axis=1)


def _depths(mask: Mask) -> Floats:
    return cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 3)
