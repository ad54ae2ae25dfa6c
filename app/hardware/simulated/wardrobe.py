"""Which cloth the simulated cell lays out next."""

import numpy as np

from app.hardware.cell_file import Simulation
from app.models.cloth.mesh import Mesh, from_pattern, rectangle
from app.models.garments.garment import GARMENTS, random_pattern

ANY = "any"
_USUAL_M, _WIDEST_M = 0.26, 0.47
"""Where the cell file leaves the size open. Long sleeves and legs would leave a small cell's reach and view."""
_STREAM = 5  # apart from the one that draws poses, so that a seed's towel lies where it always has


class Wardrobe:
    def __init__(self, given: Simulation, seed: int) -> None:
        self._given, self._rng = given, np.random.default_rng([seed, _STREAM])
        self._wanted: str = given.cloth or "towel"
        self.towel_m: tuple[float, float] | None = None
        """In place of the cell file's."""

    @property
    def kind(self) -> str:
        return self._wanted

    def suit(self, wanted: str) -> bool:
        """Follow a goal's kind of cloth, unless the cell file names one. True if that calls for a new cloth."""
        if self._given.cloth or wanted == self._wanted:
            return False
        self._wanted = wanted
        return True

    def mesh(self) -> Mesh:
        """A garment is cut anew each time."""
        kind = self._rng.choice(list(GARMENTS)) if self._wanted == ANY else self._wanted
        if kind == "towel":
            return rectangle(*self.towel_m or self._given.towel_m)
        pattern = random_pattern(str(kind), self._given.garment_m or _USUAL_M, self._rng)
        if self._given.garment_m is None:
            across_m = 2 * float(np.linalg.norm(pattern.corners_m, axis=1).max())
            pattern = pattern.sized(pattern.size_m * min(1.0, _WIDEST_M / across_m))
        return from_pattern(pattern)
