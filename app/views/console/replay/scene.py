"""The 3-D panel of a replay. Its arms are stand-ins, built from the cell's settings as the session stored them."""

import asyncio
from dataclasses import replace

from app.controllers.loop.draft import Draft
from app.controllers.preview import recorded_arms
from app.controllers.replay import Moment
from app.hardware.manipulator import Manipulator
from app.models.errors import UnsafeMotion
from app.models.layout import Layout
from app.models.records.events import CellChosen
from app.views.console.panels.scene import ScenePanel


class RecordedScene(ScenePanel):
    def __init__(self) -> None:
        super().__init__()
        self.moment: Moment | None = None
        self._chosen: object = None
        """The session and the event that `_cell` is from."""
        self._cell: tuple[Layout | None, tuple[Manipulator, ...]] = None, ()

    async def show_moment(self, moment: Moment) -> None:
        turn, step = moment.turn, moment.turn.step
        plan = await asyncio.to_thread(lambda: step.plan if step else None)
        if (chosen := (turn.load, turn.events.get(CellChosen))) != self._chosen:
            self._cell, self._chosen = await asyncio.to_thread(recorded_arms, turn), chosen
        self.moment, (layout, arms) = moment, self._cell
        state = replace(moment.state, layout=layout, plan=plan)
        if not step and (refused := next((each for each in turn.remarks[::-1] if each.kind == "refusal"), None)):
            state = replace(state, draft=Draft(refused.moves), refusal=UnsafeMotion(refused.text))
        self.recorded_mode = turn.mode
        self.show_arms(arms)
        self.show_state(state)
        self.show_frame(moment.frame)
