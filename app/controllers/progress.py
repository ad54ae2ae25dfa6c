"""The way through a goal's sub-goals."""

from dataclasses import dataclass, replace
from enum import StrEnum

MAX_ACTIONS = 3
"""For one sub-goal, before the loop gives it up or asks the operator."""
MAX_FLATTENING_ACTIONS = 20


class Mark(StrEnum):
    OPEN = "open"
    REACHED = "reached"
    SKIPPED = "skipped"
    """Left without being reached."""


@dataclass(frozen=True)
class Progress:
    marks: tuple[Mark, ...] = ()
    """One for each sub-goal."""
    index: int = 0
    """The sub-goal in hand; it stays on the last when that is left."""
    actions: int = 0
    """Spent on the sub-goal in hand."""
    held: bool = False
    """The operator chose this sub-goal, so a call of "reached" does not leave it before the next action."""
    flattens: bool = False
    """The first sub-goal is to flatten."""
    most_actions: int | None = None
    """For any sub-goal, in place of the usual limits."""

    @classmethod
    def through(cls, subgoals: int, flattens: bool = False) -> "Progress":
        return cls((Mark.OPEN,) * subgoals, flattens=flattens)

    @property
    def flattening(self) -> bool:
        return self.flattens and self.index == 0

    @property
    def limit(self) -> int:
        """Of actions for the sub-goal in hand."""
        return self.most_actions or (MAX_FLATTENING_ACTIONS if self.flattening else MAX_ACTIONS)

    @property
    def finished(self) -> bool:
        return bool(self.marks) and self.marks[self.index] is not Mark.OPEN

    @property
    def reached(self) -> bool:
        return self.finished and self.marks[-1] is Mark.REACHED

    @property
    def exhausted(self) -> bool:
        return self.actions >= self.limit

    def acted(self) -> "Progress":
        return replace(self, marks=self._marked(Mark.OPEN), actions=self.actions + 1, held=False)

    def left(self, mark: Mark) -> "Progress":
        return replace(
            self, marks=self._marked(mark), index=min(self.index + 1, len(self.marks) - 1), actions=0, held=False
        )

    def at(self, index: int) -> "Progress":
        """Sub-goal `index` in hand, with it and all after it open again."""
        before = tuple(Mark.SKIPPED if mark is Mark.OPEN else mark for mark in self.marks[:index])
        return replace(self, marks=before + (Mark.OPEN,) * (len(self.marks) - index), index=index, actions=0, held=True)

    def _marked(self, mark: Mark) -> tuple[Mark, ...]:
        return tuple(mark if index == self.index else old for index, old in enumerate(self.marks))
