"""The corners of the cloth's outline."""

import numpy as np

from app.models.layers import KeypointLayer
from app.models.observation import Observation
from app.models.perception.rim import Rim

_POINTS = 400
_ARM = 14
"""How many rim points either side show a corner's turn: long enough to see past a rounded tip."""
_MIN_TURN_RAD = np.radians(38)


def find_corners(observation: Observation) -> KeypointLayer:
    """The points on the cloth where its outline turns sharply outwards, anticlockwise from the table's x axis."""
    points_m = Rim.of(observation, _POINTS).points_m
    path = points_m @ [1, 1j]
    turn_rad = np.angle((np.roll(path, -_ARM) - path) * (path - np.roll(path, _ARM)).conj())
    corners: list[int] = []
    for index in np.argsort(-turn_rad)[: np.count_nonzero(turn_rad > _MIN_TURN_RAD)]:
        if all(1.5 * _ARM < (index - other) % _POINTS < _POINTS - 1.5 * _ARM for other in corners):
            corners.append(int(index))
    corners.sort(key=lambda index: np.angle(path[index] - path.mean()) % (2 * np.pi))
    # The rim itself is half on the table, so the tip is the nearest cell of the cloth.
    outline_m = observation.outline_m
    tips_m = [outline_m[np.linalg.norm(outline_m - points_m[index], axis=1).argmin()] for index in corners]
    labels = tuple(f"corner{number}" for number in range(len(corners)))
    return KeypointLayer("Corners", labels, np.reshape([observation.surface(tip) for tip in tips_m], (-1, 3)))
