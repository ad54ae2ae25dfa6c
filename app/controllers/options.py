"""What a session starts with."""

from dataclasses import dataclass
from pathlib import Path

from app.hardware.cell import Cell
from app.models.goal import Goal
from app.models.observation import Observation
from app.models.policies.policy import Policy
from app.models.records.motion import Sampling


@dataclass(frozen=True, kw_only=True)
class Options:
    cell: str | Path | Cell | None = None
    """A shipped cell's name, a cell file, a frame or a folder of frames, or a built cell. None is `sim`."""
    rehearse: bool = False
    """Give a real cell's file simulated devices, and connect to nothing."""
    goal: str | Path | Goal | None = None
    """A built-in name, a recipe, a picture, a frame or a folder of them, or a loaded goal."""
    policy: str | Policy = "flow"
    weights: Path | None = None
    """For the policy named above, in place of its shipped ones."""
    seed: int = 0
    start: str = "flat"
    """With `crumpled` a simulated cloth is registered, and then crumpled. A real one needs `flat`."""
    flat: Observation | None = None
    """The cloth lying flat, where the first picture is not to register it."""
    towel_m: tuple[float, float] | None = None
    """The towel's sides, in place of `flat`. A simulation lays out a towel of that size."""
    is_cloth: bool = False
    """Vouch for the first picture, where a thick or folded cloth would be taken for a rigid thing."""
    fixed_goal: bool = False
    """Keep the goal's table positions instead of aligning it to the cloth."""
    depth_scale_m: float | None = None
    """The depth unit of stored frames that do not give one."""
    record: bool = True
    sampling: Sampling | None = None
    """Record pictures and the arms' states during each action too, for a dense export."""
    out: Path | None = None
    """The session's folder, new or empty. None makes one in the user's data folder."""
    paced: bool = True
    """A simulated cell moves in real time and draws live frames; otherwise it runs flat out."""
