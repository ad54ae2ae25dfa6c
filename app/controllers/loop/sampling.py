"""Pictures and measured arm states during a motion, for dense demonstrations.

They stay in memory until the arms have stopped, so that no disk can hold up a motion.
"""

import asyncio
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress

import numpy as np

from app.controllers.loop.recorder import Recorder
from app.hardware.cell import Cell
from app.hardware.simulated.clock import SimulatedClock
from app.models.arrays import Floats
from app.models.errors import DeviceFault
from app.models.files.images import as_jpeg, shrunk
from app.models.frame import Frame
from app.models.motion.waypoints import GripperPoses
from app.models.records.events import Intent, MotionSampled, SessionEvent
from app.models.records.motion import Sampling

_STATE_PERIOD_S = 0.02


@contextmanager
def sampled(cell: Cell, sampling: Sampling | None, intent: SessionEvent, recorder: Recorder) -> Iterator[None]:
    """Notes what was seen and measured within the block, if that carries out a step."""
    if not (sampling and isinstance(intent, Intent) and recorder.folder):
        yield
        return
    sampler = _Sampler(cell, sampling)
    try:
        with sampler.running():
            yield
    finally:
        if event := sampler.event(intent.step):
            recorder.note(event)


class _Sampler:
    def __init__(self, cell: Cell, sampling: Sampling) -> None:
        self._cell, self._sampling, self._began_s = cell, sampling, cell.clock.now_s()
        self._flat_out = isinstance(cell.clock, SimulatedClock) and not cell.clock.paced
        self._encoder = ThreadPoolExecutor(1, "dense recording")
        self._poses: dict[float, GripperPoses] = {}
        self._pictures: dict[float, Future[bytes]] = {}
        self._last_frame: Frame | None = None
        self._due_s = 0.0

    @contextmanager
    def running(self) -> Iterator[None]:
        """On the event loop, never on a thread: reading an arm is its heartbeat, which must end if the loop hangs."""
        self._sample()
        with self._encoder, self._at_each_tick() if self._flat_out else self._by_timer():
            yield
            self._sample()

    def event(self, step: int) -> MotionSampled | None:
        if not (self._poses and self._pictures):
            return None
        jpegs = [each.result() for each in self._pictures.values()]
        return MotionSampled(
            step=step,
            fps=self._sampling.fps,
            times_s=np.array(list(self._poses)),
            states=self._states(),
            picture_times_s=np.array(list(self._pictures)),
            jpeg_ends=np.cumsum([len(each) for each in jpegs]),
            jpegs=np.frombuffer(b"".join(jpegs), np.uint8),
        )

    def _states(self) -> Floats:
        """A yaw starts within half a turn of the arm's home, and never jumps by a whole one."""
        states = np.array([np.column_stack([at.tips_m, at.yaws_rad, at.closed]) for at in self._poses.values()])
        home_rad = GripperPoses.at_home(self._cell.layout).yaws_rad
        states[..., 3] = np.unwrap(np.vstack([home_rad, states[..., 3]]), axis=0)[1:]
        return states.reshape(len(states), -1).astype(np.float32)

    @contextmanager
    def _at_each_tick(self) -> Iterator[None]:
        clock = self._cell.clock
        assert isinstance(clock, SimulatedClock)
        move_world = clock.on_tick

        def tick(duration_s: float) -> None:
            move_world(duration_s)
            self._sample()

        clock.on_tick = tick
        try:
            yield
        finally:
            clock.on_tick = move_world

    @contextmanager
    def _by_timer(self) -> Iterator[None]:
        async def keep_sampling() -> None:
            while True:
                await asyncio.sleep(_STATE_PERIOD_S)
                self._sample()

        task = asyncio.create_task(keep_sampling())
        try:
            yield
        finally:
            task.cancel()

    def _sample(self) -> None:
        now_s = self._cell.clock.now_s() - self._began_s
        with suppress(DeviceFault):  # which the gate notices, and stops the arms for
            self._poses[now_s] = self._cell.gripper_poses()
            # On a slow computer pictures are left out, and do not queue up.
            is_free = self._flat_out or not self._pictures or next(reversed(self._pictures.values())).done()
            if is_free and now_s + _STATE_PERIOD_S / 2 >= self._due_s:
                self._take_picture(now_s)

    def _take_picture(self, now_s: float) -> None:
        frame, (fps, side_px) = self._cell.camera.live_frame(), self._sampling
        if frame is None or frame is self._last_frame or (color := frame.color) is None:
            return
        taken_s = now_s if frame.time_s is None else frame.time_s - self._began_s
        self._pictures[taken_s] = self._encoder.submit(lambda: as_jpeg(shrunk(color, side_px)))
        self._last_frame, self._due_s = frame, (round(now_s * fps) + 1) / fps
