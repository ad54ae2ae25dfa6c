"""The simulated world through the camera's interface."""

import asyncio
import threading
import time
from dataclasses import replace

from app.hardware.devices import Camera, Clock
from app.hardware.simulated.world import World
from app.models.frame import Frame

EXPOSURES = 5
_FRAME_PERIOD_S = 1 / 30
_SETTLE_STEP_S, _SETTLE_STEPS = 0.1, 15


class SimulatedCamera(Camera):
    def __init__(self, world: World, clock: Clock, watched: bool) -> None:
        """Where nobody is watching, one frame without a time stands for the live ones, and so never ages."""
        self._world, self._clock, self._watched = world, clock, watched
        self._frame: Frame | None = None
        self._drawing: threading.Thread | None = None
        self._ending = threading.Event()

    async def connect(self) -> None:
        self._frame = await asyncio.to_thread(self._picture if self._watched else self._world.picture)
        if self._watched:
            self._ending.clear()
            self._drawing = threading.Thread(target=self._draw_live_frames, name="simulated camera", daemon=True)
            self._drawing.start()

    async def disconnect(self) -> None:
        self._ending.set()
        if self._drawing:
            await asyncio.to_thread(self._drawing.join)

    def latest(self) -> Frame | None:
        return self._frame

    def live_frame(self) -> Frame | None:
        return self._frame if self._watched else self._picture()

    async def settle(self) -> None:
        for _ in range(_SETTLE_STEPS):
            if self._world.cloth.resting:
                break
            await self._clock.sleep(_SETTLE_STEP_S)

    async def capture(self, with_cloth: bool = True) -> Frame:
        await self.settle()
        return await asyncio.to_thread(self._picture, EXPOSURES, with_cloth)

    def _picture(self, exposures: int = 1, with_cloth: bool = True) -> Frame:
        return replace(self._world.picture(exposures, with_cloth), time_s=self._clock.now_s())

    def _draw_live_frames(self) -> None:
        due_s = time.monotonic()
        while not self._ending.wait(due_s - time.monotonic()):
            self._frame = self._picture()
            due_s = max(due_s + _FRAME_PERIOD_S, time.monotonic())
