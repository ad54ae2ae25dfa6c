"""What the cloth should come to look like."""

from dataclasses import dataclass

from app.models.arrays import Pixels
from app.models.observation import Observation

FLATTEN = "flatten"


@dataclass(frozen=True, eq=False)
class Goal:
    """Sub-goals in order, each one action from the one before."""

    name: str
    subgoals: tuple[Observation, ...]
    start: Observation | None = None
    """The cloth before the first fold, where that was pictured."""
    flattens: bool = False
    """The first sub-goal is to lie flat, anywhere and by any number of actions. Its picture is only for show."""
    vertex_cells: tuple[Pixels, ...] = ()
    """Of a simulated goal: where its cloth's vertices lie on the grid of the start, and then of each sub-goal."""
