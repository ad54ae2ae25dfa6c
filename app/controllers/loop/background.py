"""Slow work that changes nothing, so that the operator can be told of it and can give it up."""

import asyncio
from collections.abc import Callable
from typing import Any

from app.models.errors import FoldstationError


class GivenUp(FoldstationError):
    """The operator cancelled the work."""


class Background:
    def __init__(self, update: Callable[..., None]) -> None:
        self._update = update
        self._work: asyncio.Future[Any] | None = None

    async def run[Result](self, activity: str, work: Callable[..., Result], *arguments: Any) -> Result:
        """A thread cannot be ended: cancelled work runs on unheard, so it must touch no device, policy or file."""
        self._work = running = asyncio.ensure_future(asyncio.to_thread(work, *arguments))
        self._update(activity=activity)
        try:
            await asyncio.wait([running])
            if running.cancelled():
                raise GivenUp("Cancelled.")
            return running.result()
        finally:
            running.cancel()
            self._update(activity=None)

    def cancel(self) -> None:
        if self._work:
            self._work.cancel()
