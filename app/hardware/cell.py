"""A cell: one camera and one or two arms around a table."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from dataclasses import dataclass, field, replace
from urllib.parse import quote

import filelock
import platformdirs

from app.hardware.devices import Camera, Clock, Device
from app.hardware.manipulator import Manipulator, measure
from app.models.arrays import Pose
from app.models.errors import BadInput, DeviceFault, StorageFault
from app.models.frame import Frame
from app.models.layout import Layout, Mode
from app.models.route import Stance

OLDEST_STATE_S = 0.1
OLDEST_FRAME_S = 1.0
_HOME_M, _HOME_RAD = 0.005, 0.05


class WallClock(Clock):
    def now_s(self) -> float:
        return time.monotonic()

    async def sleep(self, duration_s: float) -> None:
        await asyncio.sleep(duration_s)


@dataclass(eq=False, kw_only=True)
class Cell:
    """Anyone may look through its camera and read its arms. Only a `Gate` commands them."""

    name: str
    mode: Mode
    layout: Layout
    clock: Clock
    camera: Camera
    manipulators: tuple[Manipulator, ...]
    """In the layout's order."""
    table_from_camera: Pose | None = None
    """The calibration, with the arms at their picture pose."""
    empty_table: Frame | None = None
    lock_names: tuple[str, ...] = ()
    _connections: AsyncExitStack = field(default_factory=AsyncExitStack, init=False)

    async def connect(self) -> None:
        """Lock and connect every device, or else none. Nothing moves."""
        async with AsyncExitStack() as connections:
            for name in self.lock_names:
                connections.enter_context(_locked(name))
            devices: list[Device] = [device for each in self.manipulators for device in (each.arm, each.gripper)]
            for device in (self.camera, *devices):
                connections.push_async_callback(device.disconnect)
                await device.connect()
            self._connections = connections.pop_all()

    async def disconnect(self) -> None:
        await self._connections.aclose()

    def latest(self) -> Frame | None:
        return self.camera.latest()

    async def capture(self) -> Frame:
        """A frame for a decision, with the camera's pose where that is calibrated."""
        return self._calibrated(await self.camera.capture())

    async def capture_empty_table(self) -> Frame:
        return await self.capture()

    def lay_new_cloth(self) -> None:
        raise BadInput("This cell cannot lay out a new cloth by itself.")

    def stance(self) -> Stance:
        return measure(self.manipulators)

    def at_home(self) -> bool:
        """Every arm is at its picture pose, with open fingers."""
        return self.stance().is_near(Stance.at_home(self.layout), _HOME_M, _HOME_RAD)

    def faults(self) -> dict[str, str | None]:
        """Each device's name, with what is wrong with it or None."""
        frame = self.camera.latest()
        faults = {"camera": self._silence(frame.time_s, OLDEST_FRAME_S, "no new frame") if frame else "No frame yet."}
        for each in self.manipulators:
            state = each.arm.state()
            faults[f"arm '{each.name}'"] = state.fault or self._silence(state.time_s, OLDEST_STATE_S, "no report")
            faults[f"gripper '{each.name}'"] = each.gripper.state().fault
        return faults

    def _silence(self, heard_s: float | None, longest_s: float, lack: str) -> str | None:
        age_s = 0.0 if heard_s is None else self.clock.now_s() - heard_s
        return None if age_s <= longest_s else f"It has sent {lack} for {1000 * age_s:.0f} ms."

    def _calibrated(self, frame: Frame) -> Frame:
        return frame if self.table_from_camera is None else replace(frame, table_from_camera=self.table_from_camera)


@contextmanager
def _locked(name: str) -> Iterator[None]:
    path = platformdirs.user_state_path("foldstation") / "locks" / f"{quote(name, safe='')}.lock"
    lock = filelock.FileLock(path, blocking=False, thread_local=False)
    try:
        lock.acquire()
    except filelock.Timeout as error:
        raise DeviceFault(f"The device {name} is in use by another Foldstation. Close that first.") from error
    except OSError as error:
        raise StorageFault(f"Cannot lock the device {name} at {path}: {error.strerror}.") from error
    try:
        yield
    finally:
        lock.release()
