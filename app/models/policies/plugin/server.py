"""The process in which a lab's policy runs. It answers each request with a result, or with a line on what failed."""

import faulthandler
import os
import pickle
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import IO, Any, get_args

import numpy as np

from app.models.action import Move, Primitive
from app.models.errors import BadInput
from app.models.grid import Grid
from app.models.layers import FlowLayer, GhostLayer, HeatLayer, KeypointLayer, Layer
from app.models.observation import Observation
from app.models.policies.plugin.source import Source
from app.models.proposal import Call, Proposal, Verdict

MAX_LAYERS = 32
MAX_CELLS = 2048


def checked(answer: object, observation: Observation) -> Proposal:
    if not isinstance(answer, Proposal):
        raise BadInput(f"propose returned {answer!r:.40}, not a Proposal")
    moves, layers = _listed(answer.moves, "moves", 2), _listed(answer.layers, "layers", MAX_LAYERS)
    verdict = Verdict(Call(answer.verdict.call), str(answer.verdict.reason))
    return Proposal(tuple(_move(move, observation) for move in moves), tuple(map(_layer, layers)), verdict)


def _listed(given: object, name: str, most: int) -> tuple[Any, ...] | list[Any]:
    if not isinstance(given, tuple | list) or len(given) > most:
        raise BadInput(f"a proposal's {name} are a list of at most {most}, not {given!r:.40}")
    return given


def _move(move: object, observation: Observation) -> Move:
    """The pixels are worked out anew: the arrow that the operator confirms must be the motion that is made."""
    if not isinstance(move, Move):
        raise BadInput(f"{move!r:.40} is not a Move. Make one with observation.move(pick_m, place_m)")
    pick_m, place_m = _numbers([move.pick_m[:2], move.place_m[:2]], (2, 2), "a move")
    yaw_rad, lift_m = (
        None if value is None else float(_numbers(value, (), "a move")) for value in (move.yaw_rad, move.lift_m)
    )
    primitive = Primitive.named(move.primitive)
    return replace(observation.move(pick_m, place_m), yaw_rad=yaw_rad, lift_m=lift_m, primitive=primitive)


def _layer(layer: Any) -> Layer:
    kinds = get_args(Layer.__value__)
    if type(layer) not in kinds:
        raise BadInput(f"{layer!r:.40} is not one of {', '.join(kind.__name__ for kind in kinds)}")
    name, what = str(layer.name), f"the layer {layer.name!r}"
    if isinstance(layer, KeypointLayer):
        labels = tuple(map(str, layer.labels))
        return KeypointLayer(name, labels, _numbers(layer.points_m, (len(labels), 3), what))
    if not isinstance(layer, HeatLayer | FlowLayer | GhostLayer):
        return layer
    if not (isinstance(layer.grid, Grid) and 0 < layer.grid.cells <= MAX_CELLS):
        raise BadInput(f"{what} needs a Grid of at most {MAX_CELLS} cells, such as observation.grid")
    grid = Grid(_numbers(layer.grid.table_from_cell, (3, 3), f"the grid of {what}"), int(layer.grid.cells))

    def picture(values: object, *channels: int) -> np.ndarray:
        return _numbers(values, (grid.cells, grid.cells, *channels), what).astype(np.float32)

    if isinstance(layer, FlowLayer):
        return FlowLayer(name, grid, picture(layer.flow_m, 2), picture(layer.mask) > 0)
    if isinstance(layer, GhostLayer):
        return GhostLayer(name, grid, picture(layer.mask) > 0, picture(layer.height_m), None)
    if layer.role not in ("pick", "place"):
        raise BadInput(f"the role of {what} is 'pick' or 'place', not {layer.role!r:.40}")
    return HeatLayer(name, layer.role, grid, picture(layer.heat).clip(0, 1))


def _numbers(values: object, shape: tuple[int, ...], what: str) -> np.ndarray:
    numbers = np.asarray(values, float)
    if numbers.shape != shape:
        raise BadInput(f"{what} has the shape {numbers.shape}, and needs {shape}")
    if not np.isfinite(numbers).all():
        raise BadInput(f"{what} holds a value that is not a finite number")
    return numbers


PATIENCE_S = 30.0
"""For one proposal, unless the policy has an attribute `patience_s`."""
MAX_PATIENCE_S = 3600


class Host:
    def load(self, source: Source) -> tuple[dict[str, str], float]:
        hashes, self._policy = source.hashes(), source.build()
        patience_s = float(getattr(self._policy, "patience_s", PATIENCE_S))
        if not 0 < patience_s <= MAX_PATIENCE_S:
            raise BadInput(f"patience_s lies between 0 and {MAX_PATIENCE_S}, not at {patience_s}")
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
