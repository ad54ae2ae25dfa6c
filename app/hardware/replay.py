"""Stored frames that stand in for the camera."""

import asyncio
from dataclasses import replace
from pathlib import Path

from app.hardware.devices import Camera
from app.models.errors import BadInput
from app.models.frame import Frame
from app.models.goals.folders import list_frames


class ReplayCamera(Camera):
    """Shows one frame until it is told to show another."""

    def __init__(self, path: Path, depth_scale_m: float | None = None) -> None:
        self._paths = list_frames(path)
        self._depth_scale_m = depth_scale_m
        self._frame: Frame | None = None
        self.index = 0

    @property
    def count(self) -> int:
        return len(self._paths)

    async def connect(self) -> None:
        await self.show(0)

    async def disconnect(self) -> None:
        self._frame = None

    async def show(self, index: int) -> None:
        if not 0 <= index < self.count:
            raise BadInput(f"There is no frame {index + 1}; the last is frame {self.count}.")
        frame = await asyncio.to_thread(Frame.load, self._paths[index], self._depth_scale_m)
        # Its time was on another cell's clock, and would read as a frozen camera.
        self._frame, self.index = replace(frame, time_s=None), index

    def latest(self) -> Frame | None:
        return self._frame

    async def capture(self) -> Frame:
        assert self._frame
        return self._frame
