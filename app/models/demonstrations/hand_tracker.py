"""Finding up to two hands in colour pictures, with MediaPipe's two models in OpenCV (Zhang et al., 2020).

The palm detector is slow, so it runs only now and then. In between, each hand's landmarks say where to look next.
"""

from collections.abc import Iterator, Sequence
from importlib.resources import files

import cv2
import numpy as np

from app.models.arrays import Affine, ColorImage, Floats, Pixels
from app.models.demonstrations.hand import MIDDLE_KNUCKLE, WRIST, Hand
from app.models.geometry import lifted, similarity, transform

_PALM_PX, _HAND_PX = 192, 224
_PALM_GRIDS = (24, 2), (12, 6)
"""Cells along a side, and boxes for each cell."""
_FRAMES_PER_SEARCH = 3, 10
"""With no hand in view, and with one."""
_MOST_HANDS = 2
_LEAST_PRESENCE = 0.5
_SAME_HAND_SIZES = 0.6
_STEADY_POINTS = [0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18]
"""Fingertips are left out of the box that is followed, since they would make it jump."""


class HandTracker:
    """Give it the pictures of one video in order."""

    def __init__(self) -> None:
        self._palm_net = _Network("palm_detection_lite", _PALM_PX)
        self._hand_net = _Network("hand_landmark_lite", _HAND_PX)
        self._anchors_px = np.vstack(
            [
                (np.indices((cells, cells))[::-1].reshape(2, -1).T.repeat(boxes, axis=0) + 0.5) * _PALM_PX / cells
                for cells, boxes in _PALM_GRIDS
            ]
        )
        self._hands: list[Hand] = []
        self._since_search = max(_FRAMES_PER_SEARCH)

    def find(self, color: ColorImage) -> list[Hand]:
        followed, self._hands = self._hands, []
        for hand in followed:
            points_px = hand.points_px[:, :2]
            self._look(color, _crop(points_px[_STEADY_POINTS], points_px[[WRIST, MIDDLE_KNUCKLE]], 2.0, 0.1))
        self._since_search += 1
        count = len(self._hands)
        if count < len(followed) or (count < _MOST_HANDS and self._since_search >= _FRAMES_PER_SEARCH[count]):
            self._since_search = 0
            for crop in self._palms(color):
                self._look(color, crop)
        return self._hands

    def _look(self, color: ColorImage, pixel_from_crop: Affine) -> None:
        landmarks, presence, *_ = self._hand_net.run(color, pixel_from_crop)
        points = landmarks.reshape(21, 3)
        hand = Hand(lifted(transform(pixel_from_crop, points[:, :2]), points[:, 2] * np.hypot(*pixel_from_crop[:2, 0])))
        is_new = all(hand.sizes_from(other) > _SAME_HAND_SIZES for other in self._hands)
        if presence.item() > _LEAST_PRESENCE and is_new:
            self._hands.append(hand)

    def _palms(self, color: ColorImage) -> Iterator[Affine]:
        """A crop for each palm that is not being followed."""
        size_px = np.array(color.shape[1::-1])
        pixel_from_input = similarity(shift=(size_px - size_px.max()) / 2, scale=size_px.max() / _PALM_PX)
        boxes, logits = (part[0] for part in self._palm_net.run(color, pixel_from_input))
        likely = np.flatnonzero(logits[:, 0] > 0)
        tried: list[Pixels] = []
        for index in likely[np.argsort(-logits[likely, 0])]:
            centre, extent, wrist, _, knuckle = boxes[index, :10].reshape(5, 2)
            points = self._anchors_px[index] + [centre - extent / 2, centre + extent / 2, wrist, knuckle]
            box_px, axis_px = transform(pixel_from_input, points).reshape(2, 2, 2)
            side_px, centre_px = np.ptp(box_px, axis=0).max(), box_px.mean(axis=0)
            known = [*tried, *(hand.centre_px for hand in self._hands)]
            if len(self._hands) < _MOST_HANDS and all(np.linalg.norm(centre_px - at) > side_px / 2 for at in known):
                tried.append(centre_px)
                along = np.diff(axis_px, axis=0)[0]
                yield _crop(centre_px + np.outer([-0.5, 0.5], along) * side_px / np.hypot(*along), axis_px, 2.6, 0.5)


def _crop(points_px: Pixels, axis_px: Pixels, growth: float, advance: float) -> Affine:
    """Pixels from a square around the points in which the axis points up, enlarged and moved towards the fingers."""
    across, down = axis_px[1] - axis_px[0]
    turn_rad = np.arctan2(across, -down)
    upright = transform(similarity(-turn_rad), points_px)
    extent = np.ptp(upright, axis=0)
    side_px = growth * float(extent.max())
    corner = upright.min(axis=0) + extent / 2 - (0, advance * extent[1]) - side_px / 2
    return similarity(turn_rad) @ similarity(shift=corner, scale=side_px / _HAND_PX)


class _Network:
    def __init__(self, name: str, side_px: int) -> None:
        model = (files("app.resources") / "hands" / f"{name}.tflite").read_bytes()
        self._net, self._side_px = cv2.dnn.readNetFromTFLite(np.frombuffer(model, np.uint8)), side_px

    def run(self, color: ColorImage, pixel_from_input: Affine) -> Sequence[Floats]:
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        crop = cv2.warpAffine(color, pixel_from_input[:2], (self._side_px,) * 2, flags=flags)
        self._net.setInput(cv2.dnn.blobFromImage(crop, 1 / 255))
        return self._net.forward(self._net.getUnconnectedOutLayersNames())
