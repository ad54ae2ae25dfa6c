"""The trials that need nobody: those of policies, in a simulation or a rehearsal."""

import asyncio
from collections.abc import Generator, Mapping
from functools import partial
from pathlib import Path

from app.controllers.studies.inputs import further_files, named_files, with_files
from app.controllers.studies.trial import TrialLoop
from app.controllers.workers import Workers, in_parallel
from app.models.errors import BadInput
from app.models.policies.registry import require_servers
from app.models.studies.attempt import Attempt, Ending
from app.models.studies.protocol import Protocol, Trial
from app.models.studies.store import StudyStore


def automatic_trials(ledger: StudyStore) -> list[Trial]:
    """Those still to run."""
    protocol = ledger.protocol
    return [trial for trial in ledger.pending() if protocol.mode.is_simulated and not protocol.is_by_person(trial)]


def run_automatic(ledger: StudyStore, workers: Workers = None) -> Generator[Attempt]:
    """Call it while the ledger is held. Each trial is on disk as soon as it ends, or comes back from a cluster."""
    protocol = ledger.protocol
    trials = automatic_trials(ledger)
    waiting = {trial.policy for trial in trials}
    require_servers(entry.policy for entry in protocol.study.policies if entry.name in waiting)
    terms = protocol.model_copy(update={"trials": []})  # sending all with each would take time by their square
    jobs = [(trial, ledger.new_attempt(trial)) for trial in trials]
    play = partial(_play, ledger.folder, terms, named_files(protocol))
    for attempt in in_parallel(play, jobs, workers, reads=further_files(protocol), writes=ledger.folder):
        ledger.attempts[attempt.session] = attempt
        yield attempt


def _play(folder: Path, terms: Protocol, files: Mapping[str, Path], job: tuple[Trial, Attempt]) -> Attempt:
    trial, attempt = job

    async def play() -> Attempt:
        loop = TrialLoop(StudyStore(folder, with_files(terms, files)), trial, attempt=attempt)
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
