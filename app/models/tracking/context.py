"""All that is known of the cloth at one moment: what the judge rules on, and what a built-in policy acts on."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from app.models.action import Action
from app.models.cloth.cloth import Cloth
from app.models.cloth.pbd import ParticleCloth
from app.models.layout import Layout
from app.models.motion.planner import PlannedAction
from app.models.motion.waypoints import GripperPoses
from app.models.observation import Observation
from app.models.obstacles import NO_OBSTACLES, Obstacles
from app.models.tracking.heap import Heap

type Planner = Callable[[Action, Observation], PlannedAction]
"""Raises `UnsafeMotion` for moves that the arms cannot make."""


@dataclass(frozen=True, eq=False)
class Setting:
    """What a cell and a whole goal add to the two pictures."""

    layout: Layout | None = None
    before: Observation | None = None
    """The sub-goal before the one in hand."""
    will_fold: bool = False
    """A fold follows the flattening, and it needs a flatter cloth."""
    truth: Cloth | None = None
    """The simulated cloth itself, for an oracle alone."""
    goal_name: str | None = None
    fixed_goal: bool = False
    """The goal stays where it is on the table, so the cloth must too."""
    planner: Planner | None = None
    """The cell's own. Without it only the layout's limits on the tips are known."""
    obstacles: Obstacles = NO_OBSTACLES
    poses: GripperPoses | None = None
    """As measured."""


class OpenCloth(NamedTuple):
    """The picture from which the twin was made, and the twin as it lay then."""

    observation: Observation
    cloth: ParticleCloth


@dataclass(frozen=True, eq=False)
class Context:
    observation: Observation
    goal: Observation | None
    """None is to flatten."""
    flat: Observation | None = None
    """The registered cloth."""
    twin: ParticleCloth | None = None
    """While it matches the picture."""
    opened: OpenCloth | None = None
    tries: int = 0
    """Actions made for this sub-goal so far."""
    heap: Heap | None = None
    """While flattening."""
    setting: Setting = field(default_factory=Setting)

    @property
    def size_m(self) -> float:
        return (self.flat or self.observation).size_m
