"""Stored pictures in place of a camera: frames one at a time, or every frame of a video or a RealSense recording."""

import asyncio
import multiprocessing
import os
from collections.abc import Generator
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path

import cv2

from app.hardware.cameras.realsense import EXTRA
from app.hardware.cameras.temporal_filter import merged_frame
from app.hardware.devices import Camera
from app.hardware.sdk_child import first_line
from app.models.arrays import Pose
from app.models.camera import Intrinsics
from app.models.errors import BadInput
from app.models.files.listing import list_frames
from app.models.frame import Frame
from app.models.goals.photo import photo_pose


class ReplayCamera(Camera):
    """Shows one frame until it is told to show another."""

    def __init__(self, path: Path, depth_scale_m: float | None = None, camera: Path | None = None) -> None:
        self._paths = list_frames(path)
        self._depth_scale_m, self._camera = depth_scale_m, camera
        self._frame: Frame | None = None
        self._photo_pose: Pose | None = None
        self.index = 0

    @property
    def count(self) -> int:
        return len(self._paths)

    @property
    def frame_name(self) -> str:
        """With as many of its folders as tell it from the others."""
        shared = Path(os.path.commonpath([self._paths[0].parent, self._paths[-1].parent]))
        return self._paths[self.index].relative_to(shared).as_posix()

    async def connect(self) -> None:
        await self.show(0)

    async def disconnect(self) -> None:
        self._frame = None

    async def show(self, index: int) -> None:
        if not 0 <= index < self.count:
            raise BadInput(f"There is no frame {index + 1}; the last is frame {self.count}.")
        frame = await asyncio.to_thread(Frame.load, self._paths[index], self._depth_scale_m, camera=self._camera)
        if frame.is_photo:
            frame = replace(frame, table_from_camera=self._photo_pose)
        # Its time was on another cell's clock, and would read as a frozen camera.
        self._frame, self.index = replace(frame, time_s=None), index

    async def measure_by(self, sides_m: tuple[float, float]) -> None:
        """Photos get the camera under which the first one's cloth has these sides."""
        first = await asyncio.to_thread(Frame.load, self._paths[0], self._depth_scale_m, camera=self._camera)
        if first.is_photo:
            self._photo_pose = await asyncio.to_thread(photo_pose, self._paths[0], first, sides_m)
            await self.show(self.index)

    def latest(self) -> Frame | None:
        return self._frame

    async def capture(self) -> Frame:
        assert self._frame
        return self._frame


VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv", ".avi", ".webm", ".m4v")
RECORDING_SUFFIXES = (".bag", ".db3")
_PATIENCE_S = 60.0

type Footage = Generator[tuple[Frame, float]]
"""Frames with their times, each with the share of the whole that has been played."""


def footage(path: Path) -> Footage:
    if path.suffix.lower() in RECORDING_SUFFIXES:
        return _recording(path)
    if path.suffix.lower() in VIDEO_SUFFIXES:
        return _video(path)
    raise BadInput(f"{path} is no footage, whose name ends in {', '.join(VIDEO_SUFFIXES + RECORDING_SUFFIXES)}.")


def _video(path: Path) -> Footage:
    """Its lens is unknown, so the frames get a usual one."""
    video, played = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG), 0
    try:
        while (picture := video.read()[1]) is not None:
            played, (height, width) = played + 1, picture.shape[:2]
            color, time_s = cv2.cvtColor(picture, cv2.COLOR_BGR2RGB), video.get(cv2.CAP_PROP_POS_MSEC) / 1000
            frame = Frame(intrinsics=Intrinsics.centred(width, height, width), color=color, time_s=time_s)
            yield frame, played / max(played, video.get(cv2.CAP_PROP_FRAME_COUNT))
    finally:
        video.release()
    if not played:
        raise BadInput(f"{path} is cut short, damaged or not a video.")


def _recording(path: Path) -> Footage:
    """Played in a child process, as every SDK runs. A full pipe holds the player back, however slow the reader."""
    EXTRA.require()
    context = multiprocessing.get_context("spawn")
    frames, sender = context.Pipe(duplex=False)
    player = context.Process(target=_play, args=(path, sender), daemon=True)
    with sender:
        player.start()
    try:
        while frames.poll(_PATIENCE_S):
            if (message := frames.recv()) is None:
                return
            if isinstance(message, str):
                raise BadInput(f"{path} cannot be played: {message}")
            yield message
        raise EOFError
    except EOFError as error:
        raise BadInput(f"{path} cannot be played: RealSense's player hung or crashed.") from error
    finally:
        player.kill()
        player.join()
        frames.close()


def _play(path: Path, sender: Connection) -> None:
    from app.hardware.cameras.realsense_link import RealSenseLink

    try:
        for exposure, time_s, share in RealSenseLink(None, path, False, "", False).play():
            sender.send((replace(merged_frame([exposure]), time_s=time_s), share))
        sender.send(None)
    except Exception as error:
        sender.send(first_line(error))
