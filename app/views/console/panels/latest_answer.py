"""Slow work for a view that polls."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial
from operator import is_

from app.models.errors import FoldstationError


class LatestAnswer[Result]:
    """Slow work on a thread, one piece at a time, of which only the answer to the newest question counts."""

    def __init__(self) -> None:
        self._asked: Sequence[object] = ()
        self._future: asyncio.Future[Result | FoldstationError] | None = None

    def answer(
        self, work: Callable[..., Result], *arguments: object, may_start: bool = True
    ) -> Result | FoldstationError | None:
        """None until it is there."""
        same = same_objects(arguments, self._asked)
        if self._future and not self._future.done():
            return None
        if self._future and same:
            return self._future.result()
        if may_start:
            self._asked = arguments
            self._future = asyncio.get_event_loop().run_in_executor(None, _caught, partial(work, *arguments))
        return None


def same_objects(these: Sequence[object], those: Sequence[object]) -> bool:
    return len(these) == len(those) and all(map(is_, these, those, strict=False))


def _caught[Result](work: Callable[[], Result]) -> Result | FoldstationError:
    try:
        return work()
    except FoldstationError as error:
        return error
