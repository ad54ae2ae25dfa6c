"""What a lab's policy returns, rebuilt from plain values, so that nothing downstream meets nonsense."""

from dataclasses import replace
from typing import Any, get_args

import numpy as np

from app.models.action import Move
from app.models.errors import BadInput
from app.models.grid import Grid
from app.models.layers import FlowLayer, GhostLayer, HeatLayer, KeypointLayer, Layer
from app.models.observation import Observation
from app.models.proposal import Call, Proposal, Verdict

MAX_LAYERS = 32
MAX_CELLS = 2048


def checked(answer: object, observation: Observation) -> Proposal:
    if not isinstance(answer, Proposal):
        raise BadInput(f"propose returned {answer!r:.40}, not a Proposal")
    moves, layers = _listed(answer.moves, "moves", 2), _listed(answer.layers, "layers", MAX_LAYERS)
    verdict = Verdict(Call(answer.verdict.call), str(answer.verdict.reason))
    if not moves and not answer.reached and verdict.call is not Call.STUCK:
        verdict = Verdict(Call.STUCK, "The policy has no move to make.")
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
    return replace(observation.move(pick_m, place_m), yaw_rad=yaw_rad, lift_m=lift_m)


def _layer(layer: Any) -> Layer:
    if type(layer) not in get_args(Layer):
        raise BadInput(f"{layer!r:.40} is not one of {', '.join(kind.__name__ for kind in get_args(Layer))}")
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
