"""One problem of a benchmark, and what came of it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from app.models.arrays import Points3, Pose
from app.models.cloth.body import Cloth
from app.models.cloth.scene import Scene
from app.models.goal import Goal
from app.models.observation import Observation
from app.models.relief import Relief

Scores: TypeAlias = dict[str, float]


@dataclass(frozen=True, eq=False)
class Case:
    name: str
    group: str
    cloth: Cloth
    scene: Scene
    goal: Goal | str
    score: Callable[[Points3], Scores]
    """Of the cloth's vertices."""
    believed_pose: Pose | None = None
    """The cell's `table_from_camera`, where that is not the true one."""
    fixed_goal: bool = False
    flat: Observation | None = None
    """The registered cloth, where it does not start flat."""


@dataclass(frozen=True, eq=False)
class Outcome:
    name: str
    group: str
    scores: Scores
    idle: Scores
    """The scores of doing nothing."""
    wanted: Relief
    """The last sub-goal, as it was laid on the table."""
    made: Relief
    """The cloth at the end, on the same grid."""
