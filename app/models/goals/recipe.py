"""Folds written down as moves between points of the cloth."""

import os
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
import yaml
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from app.models.arrays import Points2
from app.models.cloth.body import Cloth
from app.models.cloth.folds import Carry
from app.models.cloth.mesh import Mesh
from app.models.errors import BadInput
from app.models.storage import write_whole
from app.models.yaml_file import Schema, choices, read_yaml

MAX_SUBGOALS = 50
RECIPE_SUFFIXES = (".yaml", ".yml")
_KEYPOINTS = {"corner0": (0, 0), "corner1": (1, 0), "corner2": (1, 1), "corner3": (0, 1)}
_BUILT_IN = Path(str(files("app.resources") / "recipes"))


def _named_point(point: Any) -> Any:
    if not isinstance(point, str):
        if not isinstance(point, list | tuple) or len(point) != 2:
            raise ValueError(f"{point!r:.60} is not a point. Write [u, v], each from 0 to 1, such as [0.5, 1]")
        return point
    if point not in _KEYPOINTS:
        raise ValueError(f"{point!r} is neither [u, v] nor a keypoint. {choices(point, _KEYPOINTS)}")
    return _KEYPOINTS[point]


def _listed_moves(step: Any) -> Any:
    return [step] if isinstance(step, dict) else step


Share = Annotated[float, Field(ge=0, le=1)]
Point = Annotated[tuple[Share, Share], BeforeValidator(_named_point)]
"""u runs left to right across the flat cloth and v top to bottom. A point moves with the fabric."""


class RecipeMove(Schema):
    pick: Point
    place: Point

    @model_validator(mode="after")
    def _go_somewhere(self) -> Self:
        if self.pick == self.place:
            raise ValueError(f"pick and place are both {list(self.pick)}, which folds nothing")
        return self


def _one_move_an_arm(moves: list[RecipeMove]) -> list[RecipeMove]:
    if not 1 <= len(moves) <= 2:
        raise ValueError(f"a step is one move, or two made at once, not {len(moves)}")
    if len({move.pick for move in moves}) < len(moves):
        raise ValueError(f"both moves pick {list(moves[0].pick)}; to make them in turn, write two steps")
    return moves


Step = Annotated[list[RecipeMove], BeforeValidator(_listed_moves), AfterValidator(_one_move_an_arm)]


class Recipe(Schema):
    cloth: Literal["towel"] = "towel"
    steps: Annotated[list[Step], Field(min_length=1, max_length=MAX_SUBGOALS)]

    def save(self, path: Path) -> None:
        """As a new file."""
        if path.suffix.lower() not in RECIPE_SUFFIXES:
            raise BadInput(f"{path} would not be read as a recipe. End its name in .yaml.")
        if os.path.lexists(path):
            raise BadInput(f"{path} exists already. Choose another name.")
        text = yaml.safe_dump(self.model_dump(mode="json"), default_flow_style=None, sort_keys=False)
        write_whole(path, text.encode())


def builtin_goal_names() -> list[str]:
    return sorted(path.stem for path in _BUILT_IN.glob("*.yaml"))


def towel_goal_names() -> list[str]:
    return [name for name in builtin_goal_names() if read_recipe(name).cloth == "towel"]


def read_recipe(name_or_path: str | Path) -> Recipe:
    built_in = name_or_path in builtin_goal_names()
    return read_yaml(_BUILT_IN / f"{name_or_path}.yaml" if built_in else name_or_path, Recipe)


def rest_points_m(shares: Points2, mesh: Mesh) -> Points2:
    """Where points [u, v] lie in a mesh's own coordinates."""
    low, high = mesh.rest_m.min(axis=0), mesh.rest_m.max(axis=0)
    return np.array([low[0], high[1]]) + shares * (high - low) * (1, -1)


def shares_of(rest_m: Points2, mesh: Mesh) -> Points2:
    """The inverse of `rest_points_m`."""
    origin_m, opposite_m = rest_points_m(np.array([[0, 0], [1, 1]]), mesh)
    return (rest_m - origin_m) / (opposite_m - origin_m)


def step_on(step: Step, cloth: Cloth) -> Carry:
    """A step's picks and places on the table, as the cloth now lies."""
    shares = np.array([[move.pick for move in step], [move.place for move in step]])
    ends_m = cloth.mesh.carry(rest_points_m(shares.reshape(-1, 2), cloth.mesh), cloth.positions_m)
    return Carry(*ends_m[:, :2].reshape(shares.shape))
