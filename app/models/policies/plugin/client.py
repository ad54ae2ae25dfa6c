"""Stands in for a lab's policy, whose errors, hangs and crashes then cost one proposal and no more."""

import pickle
import subprocess
import threading
import time
import weakref
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any

from app.models.action import Move
from app.models.errors import BadInput, FoldstationError
from app.models.observation import Observation
from app.models.policies.plugin.source import Source, is_policy_file
from app.models.policies.policy import Policy
from app.models.processes import kill_with_children, start_module
from app.models.proposal import Proposal

LOADING_PATIENCE_S = 180.0
_GRACE_S = 5.0


class PolicyFault(FoldstationError):
    """A policy raised, hung or returned nonsense. Nothing has moved for it."""


class PluginPolicy(Policy):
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
    """It is spoken to through its standard input and output, the only pipes that every system hands to a child."""

    def __init__(self) -> None:
        child = start_module(
            "app.models.policies.plugin.server",
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"PYTHONUNBUFFERED": "1"},
        )
        assert child.stdin
        self._requests, self._answers = child.stdin, SimpleQueue[Any]()
        threading.Thread(target=_listen, args=(child.stdout, self._answers), daemon=True).start()
        self.end = weakref.finalize(self, _kill, child, self._requests)

    def ask(self, method: str, arguments: tuple[Any, ...], patience_s: float) -> Any:
        began_s, answer = time.monotonic(), None
        with suppress(OSError, Empty):
            pickle.dump((method, arguments, patience_s), self._requests)
            self._requests.flush()
            answer = self._answers.get(timeout=patience_s + _GRACE_S)
        late = time.monotonic() - began_s >= patience_s
        result, problem = answer or (
            None,
            f"it gave no answer within {patience_s:g} s" if late else "its process ended",
        )
        if problem is not None:
            self.end()
            raise PolicyFault(problem)
        return result


def _listen(pipe: IO[bytes], answers: SimpleQueue[Any]) -> None:
    """None follows the last answer."""
    try:
        with pipe, suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                answers.put(pickle.load(pipe))
    except ImportError, AttributeError:
        answers.put((None, "its answer holds objects of its own"))
    finally:
        answers.put(None)


def _kill(child: subprocess.Popen[bytes], requests: IO[bytes]) -> None:
    kill_with_children(child.pid)
    child.wait()
    with suppress(OSError):  # it would flush what the child never read
        requests.close()


def _existing(name: str | Path) -> Path:
    path = Path(name).expanduser().absolute()
    if not path.is_file():
        raise BadInput(f"There is no file {path}.")
    return path
