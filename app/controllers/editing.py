"""The operator's changes to the pending moves, and the full check and the ghost that follow them."""

import asyncio
from collections.abc import Callable

import numpy as np

from app.controllers import offering
from app.controllers.draft import Draft, Handle, Pixel
from app.controllers.jobs import reported
from app.controllers.station import Station
from app.models.errors import BadInput
from app.models.observation import Observation
from app.models.planning import require_on_cloth


class Editor:
    def __init__(self, station: Station) -> None:
        self._station = station
        self._foreseen: Draft | None = None
        self._foreseeing: asyncio.Future[None] | None = None

    def edit(self, change: Callable[[Draft], Draft], kind: str = "edit") -> None:
        station = self._station
        if not station.state.can_edit:
            return
        with reported(station):
            draft = change(station.state.draft)
            if draft is station.state.draft:
                return
            if not draft.dragging:
                station.recorder.note(kind, moves=draft.moves)
            station.update(error=None, notice=None)
            offering.sketch_moves(station, draft)
            self.foresee()

    def click(self, pixel: Pixel) -> None:
        def change(draft: Draft) -> Draft:
            observation = self._observation_at(pixel)
            if draft.pick_px is None:
                require_on_cloth(observation.surface_at_pixel(pixel), observation)
            return draft.with_click(observation, pixel, most_moves=len(self._station.cell.manipulators))

        self.edit(change)

    def drag(self, index: int, handle: Handle, pixel: Pixel, done: bool) -> None:
        if 0 <= index < len(self._station.state.moves):
            self.edit(lambda draft: draft.with_drag(self._observation_at(pixel), index, handle, pixel, done))

    def foresee(self) -> None:
        """One check and preview runs at a time, and the next is of the newest draft: those in between never run."""
        if not self._foreseeing or self._foreseeing.done():
            self._foreseeing = asyncio.ensure_future(self._follow_drafts())

    async def idle(self) -> None:
        if self._foreseeing:
            await self._foreseeing

    async def _follow_drafts(self) -> None:
        station = self._station
        while (state := station.state).can_edit and state.draft is not self._foreseen:
            self._foreseen = state.draft
            with reported(station):
                await offering.check_moves(station)
                await self._preview()

    async def _preview(self) -> None:
        station, state = self._station, self._station.state
        if (preview := getattr(station.policy, "preview", None)) and state.proposal and state.arms:
            ghost = await asyncio.to_thread(preview, state.moves)
            if station.state.proposal is state.proposal and station.state.arms:
                station.update(ghost=ghost)

    def _observation_at(self, pixel: Pixel) -> Observation:
        if not np.isfinite(pixel).all():
            raise BadInput(f"{pixel} is not a pixel.")
        assert self._station.state.observation
        return self._station.state.observation
