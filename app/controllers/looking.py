"""Looking at the cloth, registering it, and laying the goal on it."""

import asyncio
import time
from dataclasses import replace
from pathlib import Path

from app.controllers import witnessing
from app.controllers.options import Options
from app.controllers.progress import Progress
from app.controllers.station import Station
from app.models.change import cloth_changed
from app.models.errors import BadInput, DeviceFault
from app.models.goal import Goal
from app.models.goals.loading import load_goal
from app.models.observation import Observation
from app.models.perception.alignment import align_goal
from app.models.perception.observe import observe

_LOADING = "Preparing the goal."
_STILL_FLAT = 0.05
"""The cloth counts as lying flat while its area is within this fraction of the registered one."""


async def picture(station: Station) -> Observation:
    """A new observation, which does not enter the state."""
    try:
        frame = await station.cell.capture()
    except DeviceFault:
        station.stop()  # releasing the stop is what starts a lost camera again
        raise
    try:
        return await asyncio.to_thread(observe, frame, station.state.hints, like=station.state.flat)
    except BadInput:
        station.recorder.note("unusable picture", frame=frame)
        raise


async def look(station: Station) -> Observation:
    """The first picture registers the cloth. Until the first fold, the goal follows a cloth that is moved by hand."""
    last, began_s = station.state.observation, time.perf_counter()
    try:
        observation = await picture(station)
    except Exception:
        station.update(observation=None, proposal=None)
        raise
    station.recorder.note("observation", observation=observation, duration_s=time.perf_counter() - began_s)
    witnessing.note_truth(station)
    station.update(observation=observation, proposal=None)
    flat = station.state.flat
    if flat is None:
        await register(station, observation)
    elif station.untouched and station.state.subgoal_index == 0 and cloth_changed(last or flat, observation):
        if abs(observation.area_m2 / flat.area_m2 - 1) < _STILL_FLAT:
            await register(station, observation)
        else:
            station.update(goal=None)
    return observation


async def register(station: Station, flat: Observation) -> None:
    if station.policy:
        await asyncio.to_thread(station.policy.reset, flat)
    station.untouched = True
    station.recorder.note("registration", frame=flat.frame, size_m=flat.size_m)
    station.update(flat=flat, goal=None, progress=Progress())


def forget_marks(station: Station) -> None:
    """A click on or off the cloth holds only for the cloth as it lay."""
    hints = station.state.hints
    if hints.on_cloth_px or hints.off_cloth_px:
        station.use_hints(replace(hints, on_cloth_px=(), off_cloth_px=()))


async def lay_goal(station: Station, options: Options) -> None:
    """Load the goal of `options`, align it, and start on its first sub-goal. A failure changes nothing."""
    state, goal = station.state, None
    if options.goal == "flatten":
        raise BadInput("The goal 'flatten' is not available yet. Choose a fold.")
    if options.goal is not None and state.flat and state.observation:
        goal = await station.background.run(_LOADING, _laid, options.goal, options, state.flat, state.observation)
        station.recorder.note("goal", name=goal.name, fixed=options.fixed_goal, goal=goal)
    station.update(goal=goal, progress=Progress.through(len(goal.subgoals) if goal else 0))


def _laid(spec: str | Path | Goal, options: Options, flat: Observation, current: Observation) -> Goal:
    goal = spec if isinstance(spec, Goal) else load_goal(spec, flat, options.depth_scale_m)
    if not goal.subgoals:
        raise BadInput(f"The goal '{goal.name}' has no sub-goal.")
    return goal if options.fixed_goal else align_goal(goal, current, flat)
