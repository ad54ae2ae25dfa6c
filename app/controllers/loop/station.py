"""What the loop works with: the cell behind its gate, the judged policy, the record, and the state that views read."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate

import numpy as np

from app.controllers.loop.background import Background
from app.controllers.loop.recorder import Recorder
from app.controllers.loop.state import Progress, State
from app.controllers.options import Options
from app.hardware.building import build_cell
from app.hardware.cameras.playback import ReplayCamera
from app.hardware.cell import Cell
from app.hardware.cell_file import read_cell_file
from app.hardware.gate import Gate
from app.models.action import Primitive
from app.models.arrays import Floats
from app.models.errors import BadInput, DeviceFault
from app.models.frame import Frame
from app.models.goal import FLATTEN
from app.models.layout import Mode
from app.models.observation import Observation
from app.models.perception.change import cloth_changed
from app.models.perception.foreign import NotCloth, require_only_cloth
from app.models.perception.mask import MaskHints
from app.models.perception.observe import observe
from app.models.perception.occupancy import held_cloth_spheres_m, measure_obstacles
from app.models.policies.policy import Policy
from app.models.policies.registry import judged, load_policy
from app.models.records import events
from app.models.records.session import default_folder

if TYPE_CHECKING:
    from app.models.policies.tracker import Tracker

_CRUMPLING_STREAM = 4


def _checked_as[**Fields](
    _: Callable[Fields, State],
) -> Callable[[Callable[..., None]], Callable[Concatenate[Any, Fields], None]]:
    """Has mypy check a method's keywords against the fields of the state."""
    return lambda method: method


class Station:
    def __init__(self, options: Options, listener: Callable[[State], None] = lambda state: None) -> None:
        self.options = options
        """Kept up to date with the operator's choices."""
        self.state = State(policy_name=_name_of(options.policy))
        self.policy: Tracker | None = None
        self.untouched = True
        """No action has been made on the registered cloth."""
        self.rng = np.random.default_rng([_CRUMPLING_STREAM, options.seed])
        self.recorder = Recorder((options.out or default_folder()).absolute() if options.record else None)
        self.recorder.note(events.Started(seed=options.seed))
        self.background = Background(self.update)
        self._listener = listener
        self._weights = {_name_of(options.policy): options.weights}
        self._connected: tuple[Cell, Gate] | None = None
        self._stop_asked = False
        self.stops_asked = 0
        self._thread = threading.current_thread()
        self._event_loop: asyncio.AbstractEventLoop | None = None

    @property
    def cell(self) -> Cell:
        return self._require_cell()[0]

    @property
    def gate(self) -> Gate:
        return self._require_cell()[1]

    @_checked_as(State)
    def update(self, **changes: Any) -> None:
        """Publish a new snapshot. What the cell, the gate and the recorder know is read from them, not told."""
        known: dict[str, Any] = {"mode": None, "armed": False, "stopped": self._stop_asked, "offer": None}
        if self._connected:
            cell, gate = self._connected
            permit, camera = gate.pending, cell.camera
            known = {
                "mode": cell.mode,
                "armed": gate.armed,
                "stopped": gate.stopped or self._stop_asked,
                "offer": permit and permit.number,
                "obstacles": gate.obstacles,
                "replay": (camera.index, camera.count) if isinstance(camera, ReplayCamera) else None,
                "frame_name": camera.frame_name if isinstance(camera, ReplayCamera) else "",
            }
        if known["stopped"]:
            changes |= {"unattended": False, "recovery": None}
        self.state = replace(self.state, **changes, **known, session=self.recorder.folder or self.state.session)
        self._listener(self.state)

    def stop(self) -> None:
        """Callable from any thread. The arms come first; the record and the listener follow."""
        repeated, self._stop_asked = self._stop_asked, True
        self.stops_asked += 1
        if connected := self._connected:
            connected[1].stop()
        if not repeated:
            self.recorder.note(events.Stopped())
        if threading.current_thread() is self._thread:
            self.update()
        elif self._event_loop and not self._event_loop.is_closed():
            self._event_loop.call_soon_threadsafe(self.update)

    def disarm(self) -> None:
        if self.state.armed:
            self.gate.disarm()
            self.recorder.note(events.Arming(armed=False))
            self.update(unattended=False)

    def make_way_for_hands(self) -> None:
        if self.state.mode is Mode.LIVE:
            self.disarm()

    async def release_stop(self) -> None:
        self._stop_asked = False
        if self._connected:
            await self.gate.release()
        self.recorder.note(events.Released())
        self.update()

    async def use_cell(self, spec: str | Path | Cell | None, rehearse: bool = False) -> None:
        """Connect a cell in place of the last, which stays if this one fails and needs none of its devices."""
        self._event_loop, options = asyncio.get_running_loop(), self.options
        rehearse = rehearse or options.rehearse
        if isinstance(spec, Cell):
            if rehearse and spec.mode is Mode.LIVE:
                raise BadInput("A cell that is built with its real drivers cannot be rehearsed. Give its file.")
            cell = spec
        else:
            cell = await asyncio.to_thread(_build, spec, options, rehearse)
        if self._connected and set(cell.lock_names) & set(self.cell.lock_names):
            await self._disconnect()
        await cell.connect()
        try:
            await self._disconnect()
        finally:
            self._connected = cell, Gate(cell)
        if self._stop_asked:
            self.gate.stop()
        self.options, self.policy = replace(self.options, cell=spec), None
        pose = None if (pose_now := cell.camera_pose()) is None else pose_now.tolist()
        settings = cell.layout.model_dump(mode="json")
        self.recorder.note(events.CellChosen(name=cell.name, mode=cell.mode, settings=settings, table_from_camera=pose))
        self.state = State(policy_name=self.state.policy_name, steps=self.state.steps, busy=self.state.busy)
        self.begin_attempt()
        self.update(cell_name=cell.name, layout=cell.layout, arming_notes=cell.arming_notes)
        self.use_hints(MaskHints(empty=cell.empty_table))

    async def use_policy(self, spec: str | Policy) -> None:
        arms, weights = len(self.cell.manipulators), self._weights.get(spec) if isinstance(spec, str) else None
        policy = await self.background.run("Loading the policy.", _load, spec, arms, weights)
        if policy.reads_truth:
            self.cell.true_cloth()  # which any cell but a simulated one refuses
        await asyncio.to_thread(policy.reset, self.state.flat)
        self.options, self.policy = replace(self.options, policy=spec), policy
        self.recorder.note(events.PolicyChosen(_name_of(spec), policy.weights_sha256, policy.thresholds))
        self.update(policy_name=_name_of(spec))

    def use_hints(self, hints: MaskHints) -> None:
        self.recorder.note(events.HintsChanged(hints=hints))
        self.update(hints=hints)

    async def picture(self) -> Observation:
        """A new observation, which does not enter the state. The gate learns what stands around the cloth."""
        frame = await self._capture()
        try:
            state = self.state
            try:
                observation = await asyncio.to_thread(observe, frame, state.hints, like=state.flat)
            except NotCloth as doubt:
                observation = doubt.observation
                if not self.options.is_cloth and all(cloth_changed(each, observation) for each in state.vouched):
                    raise
            if self.options.is_cloth:
                self.vouch_for(observation)
            await self._measure_obstacles(observation.frame)
            known = [*filter(None, [state.flat]), *self.state.vouched]
            await asyncio.to_thread(require_only_cloth, observation, known)
            flattens = state.progress.flattening or (state.goal is None and self.options.goal == FLATTEN)
            may_flatten = flattens and state.captured is None and (state.flat or state.goal)
            return observation if may_flatten else observation.whole()
        except BadInput:
            self.recorder.note(events.UnusablePicture(frame=frame))
            raise

    async def look_for_obstacles(self) -> None:
        """With the arms anywhere, and cloth perhaps hanging from them. It cannot be found then, so low things pass."""
        with suppress(BadInput):  # a knocked camera, say: the last measurement holds
            frame, tips_m = await self._capture(), self.cell.gripper_poses().tips_m
            await self._measure_obstacles(replace(frame, mask=None), held_cloth_spheres_m(tips_m))

    def vouch_for(self, observation: Observation) -> None:
        self.options = replace(self.options, is_cloth=False)
        self.recorder.note(events.Vouched(frame=observation.frame))
        self.update(vouched=(*self.state.vouched, observation))

    async def register(self, flat: Observation) -> None:
        if self.policy:
            await asyncio.to_thread(self.policy.reset, flat)
        self.untouched = True
        self.recorder.note(events.Registered(frame=flat.frame, size_m=flat.size_m))
        self.begin_attempt()
        self.update(flat=flat, goal=None, progress=Progress())

    async def crumple(self) -> None:
        """In simulation. The cloth stays registered, and the goal is laid anew."""
        await asyncio.to_thread(self.cell.crumple_cloth, self.rng)
        self.options, self.untouched = replace(self.options, start="flat"), False
        self.recorder.note(events.Crumpled())
        self.forget_marks()
        self.begin_attempt()
        self.update(goal=None, progress=Progress())

    def begin_attempt(self) -> None:
        """The steps so far are no part of what follows."""
        self.update(earlier_steps=len(self.state.steps))

    def forget_marks(self) -> None:
        """A click on or off the cloth holds only for the cloth as it lay."""
        hints = self.state.hints
        if hints.on_cloth_px or hints.off_cloth_px:
            self.use_hints(replace(hints, on_cloth_px=(), off_cloth_px=()))

    async def _capture(self) -> Frame:
        try:
            return await self.cell.capture()
        except DeviceFault:
            self.stop()  # releasing the stop is what starts a lost camera again
            raise

    async def _measure_obstacles(self, frame: Frame, *spheres_m: Floats) -> None:
        cell, gate = self.cell, self.gate
        arms_m, empty = np.vstack([cell.spheres_m(), *spheres_m]), self.state.hints.empty
        gate.obstacles = await asyncio.to_thread(measure_obstacles, gate.obstacles, frame, cell.layout, arms_m, empty)

    def note_truth(self) -> None:
        if hasattr(self.cell, "world"):
            cloth = self.cell.true_cloth()
            mesh, fabric = cloth.mesh, asdict(cloth.fabric)
            self.recorder.note(events.Truth(cloth.positions_m.copy(), mesh.rest_m, mesh.triangles, fabric))

    async def close(self, complete: bool = True) -> None:
        if self.policy:
            self.policy.close()
        if complete:
            self.recorder.note(events.Ended(reached=self.state.progress.reached))
        try:
            await self._disconnect()
        finally:
            await self.recorder.close()

    async def _disconnect(self) -> None:
        if self._connected:
            cell, gate = self._connected
            self._stop_asked, self._connected = self._stop_asked or gate.stopped, None
            gate.disarm()
            self.update()
            await cell.disconnect()

    def _require_cell(self) -> tuple[Cell, Gate]:
        if not self._connected:
            raise DeviceFault("No cell is connected. Look again, or choose another cell.")
        return self._connected


def _build(spec: str | Path | None, options: Options, rehearse: bool) -> Cell:
    """A session of rehearsals may still turn to stored frames, which connect to nothing either."""
    rehearse = rehearse and read_cell_file(spec, options.depth_scale_m).mode is Mode.LIVE
    return build_cell(spec, options.seed, options.paced, options.depth_scale_m, rehearse)


def _load(policy: str | Policy, arms: int, weights: Path | None) -> Tracker:
    return judged(load_policy(policy, arms, weights, primitives=Primitive) if isinstance(policy, str) else policy)


def _name_of(policy: str | Policy) -> str:
    return policy if isinstance(policy, str) else type(policy).__name__
