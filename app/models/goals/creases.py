"""The crease that two pictures show: a fold leaves a straight edge across what was cloth."""

import cv2
import numpy as np

from app.models.goals.paper_fold import Crease
from app.models.observation import Observation

# In cloth sizes.
_INSIDE = 0.03
_STRAIGHT = 0.012
_SHORTEST = 0.12
_LEAST_ON_LINE = 0.7


def crease_between(before: Observation, after: Observation, size_m: float) -> Crease | None:
    """None where the new edge is short or bent. A fold takes up cloth, so it lies a little beyond the paper's."""
    edge_m = after.outline_m
    to_outside = cv2.distanceTransform(before.mask.astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    depths_m = before.grid.sample(to_outside * before.grid.cell_m, edge_m)
    edge_m, depths_m = (np.roll(each, -depths_m.argmin(), axis=0) for each in (edge_m, depths_m))
    inside = depths_m > _INSIDE * size_m
    stretches = np.cumsum(~inside)
    edge_m = edge_m[inside & (stretches == np.bincount(stretches, depths_m * inside).argmax())]
    if len(edge_m) * after.grid.cell_m < _SHORTEST * size_m:
        return None
    along_x, along_y, *point_m = cv2.fitLine(edge_m.astype(np.float32), cv2.DIST_L1, 0, 1e-4, 1e-4).ravel().tolist()
    across = np.array([-along_y, along_x])
    crease = Crease(np.array(point_m), across * np.sign(across @ (after.middle_m - point_m)))
    return crease if np.mean(np.abs(crease.depths_m(edge_m)) < _STRAIGHT * size_m) >= _LEAST_ON_LINE else None
