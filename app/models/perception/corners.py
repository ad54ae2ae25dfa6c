"""The corners of the cloth's outline."""

import numpy as np

from app.models.geometry import lifted
from app.models.layers import KeypointLayer
from app.models.observation import Observation
from app.models.perception.rim import Rim

_POINTS = 400
_ARM = 14
"""How many rim points either side show a corner's turn: long enough to see past a rounded tip."""
_MIN_TURN_RAD = np.radians(38)


def find_corners(observation: Observation) -> KeypointLayer:
    """The points on the cloth where its outline turns sharply outwards, anticlockwise from the table's x axis."""
    path = Rim.of(observation, _POINTS).points_m @ [1, 1j]
    turn_rad = np.angle((np.roll(path, -_ARM) - path) * (path - np.roll(path, _ARM)).conj())
    corners: list[int] = []
    for index in np.argsort(-turn_rad)[: np.count_nonzero(turn_rad > _MIN_TURN_RAD)].tolist():
        if all(1.5 * _ARM < (index - other) % _POINTS < _POINTS - 1.5 * _ARM for other in corners):
            corners.append(index)
    corners.sort(key=lambda index: np.angle(path[index] - path.mean()) % (2 * np.pi))
    # The rim itself is half on the table, so the tip is the nearest cell of the cloth.
    outline_m = observation.outline_m
    tips_m = outline_m[np.abs(outline_m @ [1, 1j] - path[corners, None]).argmin(axis=1)]
    labels = tuple(f"corner{number}" for number in range(len(corners)))
    return KeypointLayer("Corners", labels, lifted(tips_m, observation.grid.sample(observation.height_m, tips_m)))
