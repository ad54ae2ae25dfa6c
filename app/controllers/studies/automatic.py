"""The trials that need nobody: those of policies, in simulation."""

import asyncio
from collections.abc import Generator
from functools import lru_cache, partial
from pathlib import Path

from app.controllers.studies.trial import TrialLoop
from app.controllers.workers import in_parallel
from app.models.errors import BadInput
from app.models.layout import Mode
from app.models.studies.attempt import Attempt, Ending
from app.models.studies.ledger import Ledger
from app.models.studies.protocol import Trial


def automatic_trials(ledger: Ledger) -> list[Trial]:
    """Those still to run."""
    protocol = ledger.protocol
    return [
        trial for trial in ledger.pending() if protocol.mode is Mode.SIMULATION and not protocol.is_by_person(trial)
    ]


def run_automatic(ledger: Ledger, workers: int | None = None) -> Generator[Attempt, None, None]:
    """Call it while the ledger is held. Each trial is on disk as soon as it ends."""
    _opened.cache_clear()
    for attempt in in_parallel(partial(_play, ledger.folder), automatic_trials(ledger), workers):
        ledger.attempts[attempt.session] = attempt
        yield attempt


_opened = lru_cache(maxsize=1)(Ledger.open)
"""Sending the whole ledger with every trial would take time by the square of their number."""


def _play(folder: Path, trial: Trial) -> Attempt:
    async def play() -> Attempt:
        loop = TrialLoop(_opened(folder), trial)
        try:
            for command in (loop.open, loop.begin):
                command()
                await loop.idle()
            problem = loop.state.error
        finally:
            await loop.close()
        if loop.attempt.ending is Ending.VOID:
            raise BadInput(f"Trial {trial.number} could not be run, and the study stops there. {problem}")
        return loop.attempt

    return asyncio.run(play())
