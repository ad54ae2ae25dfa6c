"""The way through a goal's sub-goals."""

from dataclasses import dataclass, replace
from enum import StrEnum

MAX_ACTIONS = 3
"""For one sub-goal, before the loop gives it up or asks the operator."""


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

    @classmethod
    def through(cls, subgoals: int) -> "Progress":
        return cls((Mark.OPEN,) * subgoals)

    @property
    def finished(self) -> bool:
        return bool(self.marks) and self.marks[self.index] is not Mark.OPEN

    @property
    def reached(self) -> bool:
        return self.finished and self.marks[-1] is Mark.REACHED

    @property
    def exhausted(self) -> bool:
        return self.actions >= MAX_ACTIONS

    def acted(self) -> "Progress":
        return replace(self, marks=self._marked(Mark.OPEN), actions=self.actions + 1, held=False)

    def left(self, mark: Mark) -> "Progress":
        return Progress(self._marked(mark), min(self.index + 1, len(self.marks) - 1))

    def at(self, index: int) -> "Progress":
        """Sub-goal `index` in hand, with it and all after it open again."""
        before = tuple(Mark.SKIPPED if mark is Mark.OPEN else mark for mark in self.marks[:index])
        return Progress(before + (Mark.OPEN,) * (len(self.marks) - index), index, held=True)

    def _marked(self, mark: Mark) -> tuple[Mark, ...]:
        return tuple(mark if index == self.index else old for index, old in enumerate(self.marks))
