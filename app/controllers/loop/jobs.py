"""Runs the operator's commands one at a time, and turns their errors into a line of the state."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any

from app.controllers.loop.background import GivenUp
from app.controllers.loop.loop import Loop
from app.models.errors import FoldstationError, UnknownDepthUnit
from app.models.records import events

type Job = Callable[..., Awaitable[Any]]
"""Takes the loop first."""


@contextmanager
def reported(loop: Loop) -> Iterator[None]:
    try:
        yield
    except GivenUp as news:
        loop.update(notice=str(news))
    except FoldstationError as error:
        loop.recorder.note(events.Failed(message=str(error)))
        loop.update(error=str(error), needs_depth_unit=isinstance(error, UnknownDepthUnit))
    except Exception as error:
        logging.getLogger(__name__).exception("A command failed")
        loop.recorder.note(events.Failed(message=repr(error)))
        loop.update(error=f"Foldstation met an error that it did not expect: {error!r}")


class Jobs:
    def __init__(self, loop: Loop, after: Callable[[], None]) -> None:
        """`after` is called whenever the last job has ended."""
        self._loop, self._after = loop, after
        self._turn = asyncio.Lock()
        self._tasks: set[asyncio.Future[None]] = set()
        self._closed = False
        self.last: tuple[Job, tuple[Any, ...]] | None = None
        """The job that was taken last, with its arguments."""

    def start(self, job: Job, *arguments: Any) -> None:
        """Now or never: for a command about what is on show, which any other job would change."""
        if not self._tasks and not self._loop.state.stopped:
            self.queue(job, *arguments)

    def queue(self, job: Job, *arguments: Any) -> None:
        """In its turn. A run to the end gives way to it."""
        if not self._closed:
            task = asyncio.ensure_future(self._run(job, arguments))
            task.add_done_callback(self._ended)
            self._tasks.add(task)
            self.last = job, arguments
            self._loop.update(busy=True, error=None, needs_depth_unit=False, notice=None, unattended=False)

    async def idle(self) -> None:
        while self._tasks:
            await asyncio.wait(self._tasks)

    async def cancel(self) -> None:
        """End every job, and take no more."""
        self._closed = True
        for task in self._tasks:
            task.cancel()
        await self.idle()

    async def _run(self, job: Job, arguments: tuple[Any, ...]) -> None:
        async with self._turn:
            with reported(self._loop):
                await job(self._loop, *arguments)
            if self._loop.recorder.folder:
                with reported(self._loop):
                    await self._loop.recorder.flush()

    def _ended(self, task: asyncio.Future[None]) -> None:
        self._tasks.discard(task)
        if not self._tasks:
            self._loop.update(busy=False)
            self._after()
