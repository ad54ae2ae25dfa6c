"""What a policy answers."""

from dataclasses import dataclass
from enum import StrEnum

from app.models.action import Action, Primitive, primitive_of
from app.models.layers import Layer


class Call(StrEnum):
    """How the cloth stands against its sub-goal."""

    FOLD = "fold"
    """Nothing has been tried for this sub-goal yet."""
    REACHED = "reached"
    REFINE = "refine"
    MISSED_GRASP = "missed grasp"
    STUCK = "stuck"
    """Not reached, and no action is expected to help."""
    UNSURE = "unsure"
    """The pictures cannot tell. Only the operator can."""


@dataclass(frozen=True)
class Verdict:
    """A call, its reason in a sentence, and the figures behind it."""

    call: Call
    reason: str
    iou: float | None = None
    mean_flow_m: float | None = None
    coverage: float | None = None
    """The cloth's area as a fraction of the flat cloth's, where that is registered."""
    improvement: float | None = None
    """In flattening: the share of the coverage that was missing at first, and has been gained."""
    doubt: str | None = None
    """Why the proposed moves are expected to fail."""


@dataclass(frozen=True, eq=False)
class Proposal:
    """An action, or "reached", with its evidence. No moves and not reached asks the operator for one."""

    moves: Action = ()
    layers: tuple[Layer, ...] = ()
    verdict: Verdict = Verdict(Call.FOLD, "Not judged.")
    start_over: bool = False
    """The fold is spoiled: if no action mends it, the policy would rather flatten the cloth than go on."""
    criterion: str = ""
    """What the moves were chosen by, where that is not the heatmaps alone."""
    by: str | None = None
    """The policy that chose the moves, where the one that was asked handed over to it."""

    @property
    def primitive(self) -> Primitive:
        return primitive_of(self.moves)

    @property
    def reached(self) -> bool:
        return self.verdict.call is Call.REACHED
