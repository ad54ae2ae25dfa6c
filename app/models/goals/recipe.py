"""Folds written down as moves between points of the cloth."""

from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag, model_validator

from app.models.arrays import Points2
from app.models.cloth.cloth import Cloth
from app.models.cloth.mesh import GarmentMesh, Mesh
from app.models.errors import choices
from app.models.files.config import Schema, is_yaml, one_of, read_yaml, write_new_yaml
from app.models.garments.garment import GARMENTS, upwards
from app.models.motion.primitives import PickPlace

MAX_SUBGOALS = 50
_CORNERS = dict(zip(GARMENTS["towel"].keypoints, [(0, 0), (1, 0), (1, 1), (0, 1)], strict=True))
_BUILT_IN = Path(str(files("app.resources") / "recipes"))

type Marks = Mapping[str, Points2]
"""Keypoints by name, in a mesh's own coordinates."""


def _spelled_out(point: Any) -> Any:
    if isinstance(point, str):
        return _CORNERS.get(point) or {point: 1}
    if not (point and isinstance(point, dict)) and (not isinstance(point, list | tuple) or len(point) != 2):
        raise ValueError(f"{point!r:.60} is not a point. Write [u, v], each from 0 to 1, such as [0.5, 1]")
    return point


def _listed_moves(step: Any) -> Any:
    return [step] if isinstance(step, dict) else step


Share = Annotated[float, Field(ge=0, le=1)]
Point = Annotated[
    Annotated[tuple[Share, Share], Tag("uv")] | Annotated[dict[str, Annotated[float, Field(gt=0)]], Tag("keypoints")],
    Discriminator(lambda point: "keypoints" if isinstance(point, dict) else "uv"),
    BeforeValidator(_spelled_out),
]
"""[u, v] from left to right and top to bottom, or a weighted mean of keypoints. A point moves with the fabric."""


class RecipeMove(Schema):
    pick: Point
    place: Point | None = None
    across: tuple[Point, Point] | None = None
    """Instead of a place: the pick goes to its mirror image in the line through these."""

    @property
    def points(self) -> list[Point]:
        return [self.pick, *(self.across or ()), *([self.place] if self.place else [])]

    @model_validator(mode="after")
    def _go_somewhere(self) -> Self:
        if (self.place is None) == (self.across is None):
            raise ValueError("a move has a pick, and either a place or a line to fold across")
        if self.pick == self.place:
            raise ValueError(f"pick and place are both {list(self.pick)}, which folds nothing")
        if self.across and (self.across[0] == self.across[1] or self.pick in self.across):
            raise ValueError("the pick and the two points of 'across' must all differ")
        return self


def _one_move_an_arm(moves: list[RecipeMove]) -> list[RecipeMove]:
    if not 1 <= len(moves) <= 2:
        raise ValueError(f"a step is one move, or two made at once, not {len(moves)}")
    if len(moves) == 2 and moves[0].pick == moves[1].pick:
        raise ValueError(f"both moves pick {list(moves[0].pick)}; to make them in turn, write two steps")
    return moves


Step = Annotated[list[RecipeMove], BeforeValidator(_listed_moves), AfterValidator(_one_move_an_arm)]


class Recipe(Schema):
    FORMAT_VERSION: ClassVar[int] = 1

    cloth: Annotated[str, one_of(GARMENTS)] = "towel"
    steps: Annotated[list[Step], Field(min_length=1, max_length=MAX_SUBGOALS)]

    @model_validator(mode="after")
    def _names_are_the_cloths(self) -> Self:
        valid = GARMENTS[self.cloth].keypoints
        for number, step in enumerate(self.steps):
            for name in (name for move in step for point in move.points if isinstance(point, dict) for name in point):
                if name not in valid:
                    raise ValueError(
                        f"steps.{number}: {name!r} is neither [u, v] nor a keypoint. {choices(name, valid)}"
                    )
        return self

    def save(self, path: Path) -> None:
        """As a new file."""
        write_new_yaml(path, self.model_dump(mode="json", exclude_none=True))


def builtin_goal_names() -> list[str]:
    return sorted(path.stem for path in _BUILT_IN.glob("*.yaml"))


def towel_goal_names() -> list[str]:
    return [name for name in builtin_goal_names() if read_recipe(name).cloth == "towel"]


def is_recipe(goal: str | Path) -> bool:
    return goal in builtin_goal_names() or is_yaml(goal)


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


def step_on(step: Step, cloth: Cloth, marks: Marks | None = None) -> PickPlace:
    """A step's picks and places on the table, as the cloth now lies. Without marks, the mesh's own are taken."""
    marks, ends_m = with_corners(marks or own_marks(cloth.mesh)), []
    for move in step:
        rest_m = [point_on_fabric_m(point, marks) for point in move.points]
        rest_m[0] = cloth.mesh.within(rest_m[0])  # halfway between a waistband's ends may be thin air
        pick, first, *second = cloth.mesh.carry(rest_m, cloth.positions_m)[:, :2] @ (1, 1j)
        place = first + np.conj(pick - first) * np.exp(2j * np.angle(second[0] - first)) if second else first
        ends_m.append([(pick.real, pick.imag), (place.real, place.imag)])
    return PickPlace(*np.array(ends_m).swapaxes(0, 1))


def own_marks(mesh: Mesh) -> Marks:
    if isinstance(mesh, GarmentMesh):
        return mesh.keypoints_m
    return dict(zip(_CORNERS, rest_points_m(np.array(list(_CORNERS.values())), mesh), strict=True))


def with_corners(marks: Marks) -> Marks:
    """A garment's corners, between which u and v run, are those of the upright box round its keypoints."""
    kind = next(name for name, known in GARMENTS.items() if set(known.keypoints) == set(marks))
    if kind == "towel":
        return marks
    points_m = np.array([marks[name] for name in GARMENTS[kind].keypoints])
    up = upwards(kind, points_m)
    axes = np.array([(up[1], -up[0]), -up])
    low, size = (points_m @ axes.T).min(axis=0), np.ptp(points_m @ axes.T, axis=0)
    return {**marks, **{name: (low + size * shares) @ axes for name, shares in _CORNERS.items()}}


def point_on_fabric_m(point: Point, marks: Marks) -> Points2:
    if not isinstance(point, dict):
        u, v = point
        point = {name: abs(1 - a - u) * abs(1 - b - v) for name, (a, b) in _CORNERS.items()}
    return np.average([marks[name] for name in point], axis=0, weights=list(point.values()))
