"""The process in which a lab's policy runs. It answers each request with a result, or with a line on what failed."""

import faulthandler
import os
import pickle
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import IO, Any

from app.models.errors import BadInput
from app.models.observation import Observation
from app.models.policies.own.answers import checked
from app.models.policies.own.source import Source
from app.models.proposal import Proposal

PATIENCE_S = 30.0
"""For one proposal, unless the policy has an attribute `patience_s`."""


class Host:
    def load(self, source: Source) -> tuple[dict[str, str], float]:
        hashes, self._policy = source.hashes(), source.build()
        patience_s = float(getattr(self._policy, "patience_s", PATIENCE_S))
        if not 0 < patience_s <= 3600:
            raise BadInput(f"patience_s lies between 0 and 3600, not at {patience_s}")
        return hashes, patience_s

    def propose(self, news: Sequence[tuple[str, Any]], seen: Observation, goal: Observation | None) -> Proposal:
        for method, argument in news:
            getattr(self._policy, method)(argument)
        return checked(self._policy.propose(seen, goal), seen)


def serve(requests: IO[bytes], answers: IO[bytes]) -> None:
    host = Host()
    with suppress(EOFError, OSError):
        while True:
            method, arguments, patience_s = pickle.load(requests)
            # Ends even a hang in compiled code, or one that outlives the console, and prints where it hung.
            faulthandler.dump_traceback_later(patience_s, exit=True)
            answer = _attempt(getattr(host, method), arguments)
            faulthandler.cancel_dump_traceback_later()
            answers.write(pickle.dumps(answer))
            answers.flush()


def _attempt(work: Callable[..., Any], arguments: Sequence[Any]) -> tuple[Any, str | None]:
    try:
        return work(*arguments), None
    except BadInput as error:
        return None, str(error)
    except Exception as error:
        traceback.print_exc()
        return None, f"{type(error).__name__}: {' '.join(str(error).split()):.300}"


if __name__ == "__main__":
    with os.fdopen(os.dup(0), "rb") as requests, os.fdopen(os.dup(1), "wb") as answers:
        # What the policy prints or reads must spoil neither these pipes nor a command's JSON.
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        serve(requests, answers)
