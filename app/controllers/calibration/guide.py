"""What every step of the set-up shares: the person, the survey and the connected cell."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from app.controllers.calibration.prompts import Answer, Choice, Operator, Question, SetupStep
from app.hardware.calibration.measurements import Measurements
from app.hardware.calibration.write_cell import keep_a_copy
from app.hardware.cell import Cell
from app.hardware.gate import Gate, MotionStopped
from app.models.errors import BadInput
from app.models.files.writing import write_whole
from app.models.frame import Frame

if TYPE_CHECKING:
    from app.hardware.simulated.lab import SimulatedLab

NEXT, SKIP = Choice("Next"), Choice("Skip")
RECORD, DONE, UNDO, CLEAR = Choice("Record"), Choice("Done"), Choice("Undo the last"), Choice("Clear all")
FIRST_SPEED_M_S = 0.03
_BACK = Choice("Go back…")

type Handwork = Callable[["SimulatedLab"], str | None]
"""Does in a rehearsal what a question asks of a person's hands, and may give a note of what they would see."""


class GoBack(Exception):
    """The person wants to do an earlier step again."""


class Guide:
    survey: Measurements
    path: Path
    """Of the cell file that is being made."""

    def __init__(self, operator: Operator, rehearse: bool = False) -> None:
        self.rehearse = rehearse
        self.lab: SimulatedLab | None = None
        """In a rehearsal, once the devices are named."""
        self.step = SetupStep.DEVICES
        self.problem: str | None = None
        """Shown with the next question."""
        self.closed_fingers = False
        """They were closed on this connection. A gripper that has had no command may only report them so."""
        self.other_ways: dict[Choice, Callable[[], Awaitable[None]]] = {}
        """Offered with every question, which is put again once the chosen one is done."""
        self._operator = operator
        self._connected: tuple[Cell, Gate] | None = None
        self._asking: asyncio.Future[Answer] | None = None

    @property
    def folder(self) -> Path:
        return self.path.with_suffix(".calibration")

    @property
    def survey_path(self) -> Path:
        return self.folder / "survey.json"

    @property
    def connected(self) -> bool:
        return self._connected is not None

    @property
    def cell(self) -> Cell:
        assert self._connected
        return self._connected[0]

    @property
    def gate(self) -> Gate:
        assert self._connected
        return self._connected[1]

    @property
    def fingers_are_closed(self) -> bool:
        return self.closed_fingers and bool(self.cell.gripper_poses().closed.all())

    def frame(self) -> Frame | None:
        """The newest live frame."""
        return self.cell.latest() if self.connected else None

    def stop(self) -> None:
        """Stop every arm before returning, and latch."""
        if self.connected:
            self.gate.stop()
            if self._asking:
                self._asking.cancel()

    def save(self) -> None:
        write_whole(self.survey_path, self.survey.model_dump_json().encode())

    async def connect(self, cell: Cell) -> None:
        await self.disconnect()
        await cell.connect()
        cell.unmeasured = None  # which is what the set-up is for; it moves the arms only on what it has measured
        cell.layout = cell.layout.model_copy(update={"speed_m_s": min(cell.layout.speed_m_s, FIRST_SPEED_M_S)})
        self._connected, self.closed_fingers = (cell, Gate(cell)), False
        self.gate.disarm()  # as a real cell's begins

    async def disconnect(self) -> None:
        if self._connected:
            (cell, gate), self._connected = self._connected, None
            gate.disarm()
            await cell.disconnect()

    async def ask(self, text: str, *choices: Choice, can_go_back: bool = True, **details: Any) -> Answer:
        """`details` are those of a `Question`, and its `handwork`."""
        while (
            answer := await self.ask_once(text, *choices, *self.other_ways, can_go_back=can_go_back, **details)
        ).choice in self.other_ways:
            await self.other_ways[answer.choice]()
        return answer

    async def ask_once(self, text: str, *choices: Choice, can_go_back: bool = True, **details: Any) -> Answer:
        if (handwork := details.pop("handwork", None)) and self.lab:
            details["notes"] = [*details.get("notes", ()), await self._act_out(self.lab, handwork)]
        back = [_BACK] if can_go_back else []
        question = Question(step=self.step, text=text, choices=[*choices, *back], problem=self.problem, **details)
        self.problem = None
        self._asking = asking = asyncio.ensure_future(self._operator.ask(question))
        try:
            await asyncio.wait([asking])
        finally:
            asking.cancel()
        if asking.cancelled():
            raise MotionStopped("Motion was stopped.")
        if asking.result().choice is _BACK:
            raise GoBack
        return asking.result()

    async def insist[Result](
        self, text: str, use: Callable[[Answer], Awaitable[Result]], *choices: Choice, **details: Any
    ) -> Result:
        """Ask until the answer can be used. What was typed stays in its place."""
        while True:
            answer = await self.ask(text, *choices, **details)
            with self._mending():
                return await use(answer)
            details["entries"] = [
                replace(each, default=answer.values[each.label]) for each in details.get("entries", ())
            ]

    async def collect[Item, Result](
        self,
        text: str,
        items: list[Item],
        record: Callable[[], Awaitable[Item]],
        finish: Callable[[], Result],
        advice: Callable[[], str] = str,
        *,
        handwork: Handwork,
    ) -> Result:
        """Add to `items`, a list in the survey, until the person is done and `finish` accepts them."""
        while True:
            notes = [f"Recorded: {len(items)}. {advice()}"]
            answer = await self.ask(text, RECORD, DONE, UNDO, CLEAR, notes=notes, handwork=handwork)
            with self._mending():
                if answer.choice is DONE:
                    return await asyncio.to_thread(finish)
                if answer.choice is RECORD:
                    items.append(await record())
                elif answer.choice is UNDO:
                    del items[-1:]
                else:
                    keep_a_copy(self.survey_path)
                    items.clear()
                self.save()

    async def _act_out(self, lab: SimulatedLab, handwork: Handwork) -> str:
        try:
            note = handwork(lab) or "simulated hands have done this."
        except BadInput as refusal:
            return str(refusal)
        await lab.refresh()
        return f"Rehearsal: {note}"

    @contextmanager
    def _mending(self) -> Iterator[None]:
        try:
            yield
        except BadInput as refusal:
            self.problem = str(refusal)
