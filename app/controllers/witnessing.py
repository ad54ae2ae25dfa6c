"""What goes on record only so that a replay can show it. None of it reaches a policy."""

import asyncio
from dataclasses import asdict

from app.controllers.station import Station


def note_truth(station: Station) -> None:
    """Where a simulated cloth's vertices lie."""
    if world := getattr(station.cell, "world", None):
        cloth = world.cloth
        mesh = {"rest_m": cloth.mesh.rest_m, "triangles": cloth.mesh.triangles}
        station.recorder.note("truth", positions_m=cloth.positions_m.copy(), **mesh, fabric=asdict(cloth.fabric))


async def note_expectation(station: Station) -> None:
    """What the twin made of the last step. Call it before the policy hears of that step."""
    step, preview = station.state.steps[-1], getattr(station.policy, "preview", None)
    if station.recorder.folder and preview and (ghost := await asyncio.to_thread(preview, step.moves)):
        station.recorder.note("expectation", step=step.number, ghost=ghost)
