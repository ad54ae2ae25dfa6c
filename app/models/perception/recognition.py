"""What the network makes of an observed cloth from near: its kind, and whether it lies flat."""

from functools import lru_cache

import cv2
import numpy as np

from app.models.frame import Frame
from app.models.keypoints.crops import upright_close_up
from app.models.keypoints.detector import look
from app.models.keypoints.prediction import CropPrediction
from app.models.perception.sensing import Sensed


@lru_cache(maxsize=8)
def recognised(frame: Frame) -> CropPrediction:
    """Of a frame that has its mask."""
    assert frame.mask is not None
    picture, hull_px = (
        Sensed.of(frame).picture,
        cv2.convexHull(cv2.findNonZero(frame.mask.view(np.uint8))).reshape(-1, 2),
    )
    first = look(picture, upright_close_up(hull_px, np.zeros(2)))
    regions = first.regions()
    return look(picture, regions[0].close_up()) if regions else first
