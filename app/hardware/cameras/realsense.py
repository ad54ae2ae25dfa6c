"""RealSense D435, D435i and L515 cameras, live or from a recording."""

import asyncio
import time
from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationInfo, field_validator

from app.hardware.cameras.temporal_filter import merged_frame
from app.hardware.devices import Camera
from app.hardware.sdk_child import Reading
from app.hardware.sdk_process import Extra, SdkProcess
from app.hardware.settings import CameraSettings, Finding
from app.models.errors import DeviceFault
from app.models.frame import Frame

EXTRA = Extra("realsense", ("pyrealsense2",))
_LATENCY_S = 0.15
"""A frame that arrives this soon after a moment may have been exposed before it."""
_FROZEN_S = 1.0


class RealSenseSettings(CameraSettings):
    serial: str | None = None
    """Needed when more than one is plugged in."""
    recording: Path | None = None
    """A .bag or .db3 file to play in place of a camera."""
    repeat: bool = True
    resolution: Literal["640x480", "1280x720", "1920x1080"] = "1280x720"
    infrared: bool = False
    lock_exposure: bool = True
    """Hold the colour camera's exposure and white balance as they settle on connecting."""
    exposures: int = Field(7, ge=1, le=30)
    """Frames merged for a decision."""

    @field_validator("serial", mode="before")
    @classmethod
    def _quoted(cls, serial: object) -> object:
        if isinstance(serial, int):
            raise ValueError("put it in quotes, since a number would lose its leading zeros")
        return serial

    @field_validator("recording")
    @classmethod
    def _beside_the_cell_file(cls, recording: Path | None, info: ValidationInfo) -> Path | None:
        return recording and (info.context or {}).get("folder", Path()) / recording.expanduser()

    @property
    def lock_name(self) -> str | None:
        return None if self.recording else f"realsense-{self.serial or 'only'}"

    def build(self) -> RealSenseCamera:
        EXTRA.require()
        return RealSenseCamera(self._process(), self.exposures)

    async def check(self) -> list[Finding]:
        return await self._process().check(EXTRA)

    def _process(self) -> SdkProcess:
        options = self.model_dump(exclude={"driver", "exposures"})
        return SdkProcess("RealSense camera", "app.hardware.cameras.realsense_link:RealSenseLink", **options)


class RealSenseCamera(Camera):
    def __init__(self, process: SdkProcess, exposures: int) -> None:
        self.process, self._exposures = process, exposures
        self._latest: Frame | None = None
        self._undistorted = True

    async def connect(self) -> None:
        await self.process.connect()

    async def disconnect(self) -> None:
        await self.process.disconnect()

    def keep_distortion(self) -> None:
        self._undistorted = False

    def clear_fault(self) -> None:
        self.process.recover(_FROZEN_S)

    def latest(self) -> Frame | None:
        try:
            reading = self.process.reading()
        except DeviceFault:
            return None
        if self._latest is None or self._latest.time_s != reading.time_s:
            self._latest = self._frame([reading])
        return self._latest

    async def capture(self) -> Frame:
        readings: list[Reading] = []
        after_s = time.monotonic() + _LATENCY_S
        while len(readings) < self._exposures:
            reading = self.process.reading()
            if reading.fault:
                raise DeviceFault(reading.fault)
            if reading.time_s > after_s:
                readings.append(reading)
                after_s = reading.time_s
            await asyncio.sleep(0.01)
        return await asyncio.to_thread(self._frame, readings)

    def _frame(self, readings: list[Reading]) -> Frame:
        frame = merged_frame([reading.values for reading in readings], self._undistorted)
        return replace(frame, time_s=readings[-1].time_s)
