"""A lens that the lab calibrated itself, in place of the one that the camera reports."""

import asyncio
from dataclasses import replace
from functools import lru_cache
from typing import Any

from pydantic import Field

from app.hardware.devices import Camera
from app.models.camera import Intrinsics
from app.models.distortion import straightened
from app.models.errors import BadInput
from app.models.files.config import Schema
from app.models.frame import Frame

_SAME_SHAPE = 0.01
_SAME_LENS = 0.1


class Lens(Schema):
    width: int = Field(gt=0)
    height: int = Field(gt=0)
    fx: float = Field(gt=0)
    fy: float = Field(gt=0)
    cx: float
    cy: float
    distortion: tuple[float, ...] = Field((), max_length=8)
    """k1, k2, p1, p2, k3, k4, k5 and k6, as in OpenCV; those left out are zero."""

    def applied(self, frame: Frame) -> Frame:
        """The frame with this lens, rescaled to its resolution, and its pictures straightened."""
        lens = self._in_place_of(frame.intrinsics)
        pictures: dict[str, Any] = {
            name: straightened(picture, lens, self.distortion)
            for name in ("color", "depth_m", "infrared")
            if (picture := getattr(frame, name)) is not None
        }
        return replace(frame, intrinsics=lens, **pictures)

    def _in_place_of(self, reported: Intrinsics) -> Intrinsics:
        if abs(self.width / self.height * reported.height / reported.width - 1) > _SAME_SHAPE:
            raise BadInput(
                f"The lens is calibrated for {self.width}×{self.height} pixels, and the camera's "
                f"{reported.width}×{reported.height} is another crop. Calibrate it at that size, or leave it out."
            )
        lens = Intrinsics(**self.model_dump(exclude={"distortion"})).resized(reported.width, reported.height)
        if abs(lens.fx / reported.fx - 1) > _SAME_LENS:
            raise BadInput(
                f"The lens has a focal length of {lens.fx:.0f} pixels, but the camera reports {reported.fx:.0f}. "
                "Is it another camera's, or the depth camera's?"
            )
        return lens


class CameraWithLens(Camera):
    def __init__(self, camera: Camera, lens: Lens) -> None:
        self._camera, self._lens = camera, lens
        camera.keep_distortion()
        # Frames compare by identity, and watchers know a new one by its being a new object.
        self._applied = lru_cache(maxsize=1)(lens.applied)

    async def connect(self) -> None:
        await self._camera.connect()
        self.latest()  # a lens that does not fit is refused now, not at every frame

    async def disconnect(self) -> None:
        await self._camera.disconnect()

    def clear_fault(self) -> None:
        self._camera.clear_fault()

    def latest(self) -> Frame | None:
        frame = self._camera.latest()
        return frame and self._applied(frame)

    async def capture(self) -> Frame:
        return await asyncio.to_thread(self._lens.applied, await self._camera.capture())
