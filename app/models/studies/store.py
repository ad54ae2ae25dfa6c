"""A study's folder: the protocol, and for each attempt a session with a small file beside it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import count
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from app.models.errors import BadInput, StorageFault
from app.models.files.config import read_json
from app.models.files.writing import write_whole
from app.models.records.recording import read_recording
from app.models.records.session import require_new_folder
from app.models.records.steps import Turn
from app.models.studies.attempt import Attempt, Ending
from app.models.studies.protocol import Protocol, Rule, Trial

PROTOCOL = "protocol.json"
_ENDED = "ended-early.txt"


def holds_study(folder: Path) -> bool:
    return (folder / PROTOCOL).is_file()


class StudyStore:
    def __init__(self, folder: Path, protocol: Protocol) -> None:
        self.folder, self.protocol = folder, protocol
        self.attempts: dict[str, Attempt] = {}
        """By session, oldest first."""

    @classmethod
    def create(cls, folder: Path, protocol: Protocol) -> StudyStore:
        require_new_folder(folder)
        write_whole(folder / PROTOCOL, protocol.model_dump_json(indent=1).encode())
        return cls(folder.absolute(), protocol)

    @classmethod
    def open(cls, folder: Path) -> StudyStore:
        if not holds_study(folder):
            raise BadInput(f"{folder} is not a study's folder: it holds no {PROTOCOL}.")
        ledger = cls(folder.absolute(), read_json(folder / PROTOCOL, Protocol))
        ledger._catch_up()
        return ledger

    @contextmanager
    def held(self) -> Iterator[None]:
        """For whoever runs or rates trials. The system lets go of it after a crash."""
        lock = FileLock(self.folder / "running.lock", timeout=0, thread_local=False)
        try:
            lock.acquire()
        except Timeout as error:
            raise BadInput(f"Another Foldstation is running the study {self.folder}. Close that first.") from error
        except OSError as error:
            raise StorageFault(f"Cannot write in {self.folder}: {error.strerror}.") from error
        try:
            self._catch_up()
            yield
        finally:
            lock.release()

    def trial_of(self, attempt: Attempt) -> Trial:
        return self.protocol.trials[attempt.trial - 1]

    def session_of(self, attempt: Attempt) -> Path:
        return self.folder / "trials" / attempt.session

    def new_attempt(self, trial: Trial) -> Attempt:
        """It enters the ledger once it is recorded."""
        attempts = (Attempt(trial=trial.number, session=f"{trial.number:05d}-{k:03d}") for k in count(1))
        return next(a for a in attempts if not (self.session_of(a).exists() or self._file_of(a).exists()))

    def record(self, attempt: Attempt) -> None:
        write_whole(self._file_of(attempt), attempt.model_dump_json(indent=1).encode())
        self.attempts[attempt.session] = attempt

    def valid(self) -> dict[int, Attempt]:
        """By trial number, the first attempt that is not void."""
        newest_first = reversed(self.attempts.values())
        return dict(sorted({each.trial: each for each in newest_first if each.ending is not Ending.VOID}.items()))

    def pending(self) -> list[Trial]:
        done = self.valid()
        return [] if self.ended_early else [trial for trial in self.protocol.trials if trial.number not in done]

    def to_rate(self) -> list[Attempt]:
        """Rated or not, in an order that says nothing of who made them."""
        chosen = [each for each in self.valid().values() if each.ending.is_orderly and self._is_rated(each)]
        return [chosen[k] for k in np.random.default_rng([1, self.protocol.study.seed]).permutation(len(chosen))]

    def unrated(self) -> list[Attempt]:
        return [each for each in self.to_rate() if each.rating is None]

    @property
    def ended_early(self) -> bool:
        return (self.folder / _ENDED).exists()

    def end_early(self) -> None:
        if left := len(self.pending()):
            write_whole(self.folder / _ENDED, f"{datetime.now().astimezone()}: {left} trials were left.\n".encode())

    def first_turn(self, alike: Callable[[Trial], bool]) -> Turn | None:
        """The first sight of the cloth in any such trial."""
        sessions = (self.session_of(each) for each in self.attempts.values() if alike(self.trial_of(each)))
        turns = (turn for session in sessions for turn in read_recording(session).turns)
        return next((turn for turn in turns if turn.observation), None)

    def _is_rated(self, attempt: Attempt) -> bool:
        trial = self.trial_of(attempt)
        return not trial.practice and self.protocol.tasks[trial.goal].rule is Rule.RATING

    def _file_of(self, attempt: Attempt) -> Path:
        return self.session_of(attempt).with_suffix(".json")

    def _catch_up(self) -> None:
        self.attempts = {path.stem: read_json(path, Attempt) for path in sorted(self.folder.glob("trials/[0-9]*.json"))}
