"""Stands in for a lab's policy, whose errors, hangs and crashes then cost one proposal and no more."""

import os
import pickle
import subprocess
import sys
import time
import weakref
from collections.abc import Sequence
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

from app.models.action import Move
from app.models.errors import BadInput, FoldstationError
from app.models.observation import Observation
from app.models.policies.own.source import Source, is_policy_file
from app.models.policies.policy import Policy
from app.models.proposal import Proposal

LOADING_PATIENCE_S = 180.0
_GRACE_S = 5.0
_STANDARD_ERROR = 2


class PolicyFault(FoldstationError):
    """A policy raised, hung or returned nonsense. Nothing has moved for it."""


class OwnPolicy(Policy):
    """`reset` and `executed` travel with the next `propose`, so that only a proposal can fail.

    After a fault the next proposal starts a new process, which is told all that happened since the last `reset`.
    """

    def __init__(self, name: str, arms: int = 2, weights: str | Path | None = None) -> None:
        self._label = Path(name).name
        path = str(_existing(name)) if is_policy_file(name) else name
        self._source = Source(path, arms, _existing(weights) if weights else None)
        self._history: list[tuple[str, Any]] = []
        try:
            self._start()
        except PolicyFault as fault:
            raise BadInput(f"The policy {self._label} does not load: {fault}.") from fault

    def reset(self, flat: Observation | None) -> None:
        self._history, self._told = [("reset", flat)], 0

    def executed(self, moves: Sequence[Move]) -> None:
        self._history.append(("executed", tuple(moves)))

    def propose(self, observation: Observation, goal: Observation | None) -> Proposal:
        try:
            if not self._process.end.alive:
                self._start()
            news, self._told = self._history[self._told :], len(self._history)
            return self._process.ask("propose", (news, observation, goal), self._patience_s)
        except PolicyFault as fault:
            raise PolicyFault(f"The policy {self._label} failed: {str(fault).rstrip('.')}.") from fault

    def close(self) -> None:
        self._process.end()

    def _start(self) -> None:
        self._process, self._told = _Process(), 0
        self.sha256, self._patience_s = self._process.ask("load", (self._source,), LOADING_PATIENCE_S)


class _Process:
    def __init__(self) -> None:
        self._line, theirs = Pipe()
        with theirs:
            child = subprocess.Popen(
                [sys.executable, "-P", "-m", "app.models.policies.own.serving", str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=_STANDARD_ERROR,  # what it prints must not spoil a command's JSON
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONUNBUFFERED": "1"},
                start_new_session=True,  # Ctrl-C is no fault of the policy's
            )
        self.end = weakref.finalize(self, _kill, child)

    def ask(self, method: str, arguments: tuple[Any, ...], patience_s: float) -> Any:
        began_s = time.monotonic()
        try:
            self._line.send((method, arguments, patience_s))
            if not self._line.poll(patience_s + _GRACE_S):
                raise TimeoutError
            result, problem = self._line.recv()
        except (EOFError, OSError):
            late = time.monotonic() - began_s >= patience_s
            problem = f"it gave no answer within {patience_s:g} s" if late else "its process ended"
        except (pickle.UnpicklingError, ImportError, AttributeError):
            problem = "its answer holds objects of its own"
        if problem is not None:
            self.end()
            raise PolicyFault(problem)
        return result


def _kill(child: subprocess.Popen[bytes]) -> None:
    child.kill()
    child.wait()


def _existing(name: str | Path) -> Path:
    path = Path(name).expanduser().absolute()
    if not path.is_file():
        raise BadInput(f"There is no file {path}.")
    return path
