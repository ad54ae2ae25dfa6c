"""Gymnasium environments: `gymnasium.make("app.envs:foldstation/Flatten-v0")`, and `Fold-v0` with `goal=`."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import ValidationError

from app.controllers.action_vector import NUMBERS_PER_ARM, read_vector, to_moves, to_vector
from app.controllers.benchmark import rehearsed_cell
from app.controllers.episode import Episode
from app.controllers.expert import Expert
from app.controllers.loop.state import MAX_FLATTENING_ACTIONS
from app.hardware.simulated.cell import SimulatedCell
from app.models.arrays import ColorImage
from app.models.cloth.cloth import Cloth
from app.models.errors import BadInput, UnsafeMotion, choices, missing_extra
from app.models.evaluation.case import Case, Scores
from app.models.evaluation.training_cases import TrainingCases, check_cloth, check_goal, training_rng
from app.models.frame import MAX_DEPTH_M, Frame
from app.models.goals.recipe import rest_points_m
from app.models.policies.plugin.camera_view import as_seen_in
from app.models.policies.plugin.mapping import PictureSize
from app.models.policies.policy import Policy

try:
    import gymnasium
    from gymnasium import spaces
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(str(missing_extra("gym", "app.envs")), name=error.name) from error

type Arrays = dict[str, NDArray[Any]]
type Info = dict[str, Any]

_LATTICE = 16
_MOST_LENS_PX = 1e5


class ClothEnv(gymnasium.Env[Arrays, NDArray[np.float32]], ABC):
    """One step is one pick-and-place, planned and checked as in the console. `action_vector` has its layout.

    The observation is the camera's picture, stretched to `size_px` a side, under the keys that a policy's server gets.
    The reward is the step's gain in progress, so a return is the progress made: 0 for none, and 1 for a perfect cloth.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 2}  # noqa: RUF012 - Gymnasium's own declaration

    def __init__(
        self,
        *,
        cell: str | Path | None = None,
        arms: int | None = None,
        rough: bool = True,
        world: str = "builtin",
        size_px: int = 128,
        true_state: bool = False,
        true_mask: bool = False,
        render_mode: str | None = None,
    ) -> None:
        """A `cell` is always rehearsed, and has its own number of arms. Without one, there are two ideal arms."""
        if render_mode not in (None, *(modes := self.metadata["render_modes"])):
            raise BadInput(f"There is no render mode {render_mode!r}. {choices(render_mode, modes)}")
        if arms not in (None, 1, 2):
            raise BadInput(f"A cell has one or two arms, not {arms!r}.")
        try:
            self._size = PictureSize(width_px=size_px, height_px=size_px)
        except ValidationError as error:
            raise BadInput(f"size_px cannot be {size_px!r}. {error.errors()[0]['msg']}.") from error
        self._cell: SimulatedCell | None
        self._cell, site = (None, None) if cell is None else rehearsed_cell(cell)
        self.arms = len(site.layout.arms) if site else arms or 2
        if arms not in (None, self.arms):
            raise BadInput(f"The cell {cell} has {'two arms' if self.arms == 2 else 'one arm'}; leave out `arms`.")
        self.render_mode, self._true_state, self._true_mask = render_mode, true_state, true_mask
        self._cases = TrainingCases(world, rough, site)
        self._episode: Episode | None = None
        self._experts: dict[str | int, Expert] = {}
        self.action_space = spaces.Box(-1, 1, (NUMBERS_PER_ARM * self.arms,), np.float32)
        self.observation_space = spaces.Dict(self._spaces())  # type: ignore[assignment]

    @property
    def episode(self) -> Episode:
        """With the full-size observation, the whole goal, the cell and the true cloth."""
        if self._episode is None:
            raise gymnasium.error.ResetNeeded("Call `reset` first.")
        return self._episode

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Arrays, Info]:
        if options:
            raise BadInput(f"`reset` takes no options. Give {', '.join(options)} to `gymnasium.make`.")
        super().reset(seed=seed)
        self._episode = Episode(self._draw(training_rng(self.np_random)), self.arms, self._cell, self._true_mask)
        self._cell = self._episode.cell  # a discarded one would hold its pictures until the next full collection
        self._first = self._episode.scores
        self._goal_pictures: dict[int, Arrays] = {}
        return self._observation(), self._info()

    def step(self, action: ArrayLike) -> tuple[Arrays, float, bool, bool, Info]:
        """It terminates on the benchmark's success, and where the cloth is lost from view."""
        episode, rows = self.episode, read_vector(action, self.arms)
        before = episode.scores
        try:
            info: Info = {"motion_s": float(episode.act(to_moves(rows, episode.observation)).plan.times_s[-1])}
        except (BadInput, UnsafeMotion) as refusal:
            info = {"refused": True, "reason": str(refusal)}
        reward = self._progress(episode.scores) - self._progress(before)
        terminated = bool(episode.scores["success"] or episode.lost)
        return self._observation(), reward, terminated, False, self._info() | info

    def expert_action(self, policy: str | Policy = "auto") -> NDArray[np.float32] | None:
        """What a policy would do now, from the full-size pictures. None where it has finished or given up."""
        episode, key = self.episode, policy if isinstance(policy, str) else id(policy)
        if key not in self._experts:
            self._experts[key] = Expert(policy, self.arms)
        moves = self._experts[key].advise(episode)
        return to_vector(moves, episode.observation, self.arms) if moves else None

    def render(self) -> ColorImage | None:
        """The camera's last picture, at its own size."""
        return np.array(self.episode.observation.frame.color) if self.render_mode else None

    def close(self) -> None:
        while self._experts:
            self._experts.popitem()[1].close()

    @abstractmethod
    def _draw(self, rng: np.random.Generator) -> Case: ...

    @abstractmethod
    def _progress(self, scores: Scores) -> float: ...

    def _spaces(self) -> dict[str, spaces.Space[Any]]:
        boxes = self._picture_spaces() | {
            "intrinsics": spaces.Box(-_MOST_LENS_PX, _MOST_LENS_PX, (3, 3)),
            "table_from_camera": spaces.Box(-MAX_DEPTH_M, MAX_DEPTH_M, (4, 4)),
        }
        if self._true_state:
            boxes["cloth_m"] = spaces.Box(-MAX_DEPTH_M, MAX_DEPTH_M, (_LATTICE**2, 3))
        return boxes

    def _picture_spaces(self, prefix: str = "") -> dict[str, spaces.Space[Any]]:
        shape = self._size.height_px, self._size.width_px
        return {
            f"{prefix}color": spaces.Box(0, 255, (*shape, 3), np.uint8),
            f"{prefix}depth_m": spaces.Box(0, MAX_DEPTH_M, shape),
            f"{prefix}mask": spaces.Box(0, 1, shape, np.uint8),
        }

    def _observation(self) -> Arrays:
        frame = self._size.fitted(self.episode.observation.frame)
        arrays = _pictures(frame) | {
            "intrinsics": frame.intrinsics.matrix.astype(np.float32),
            "table_from_camera": np.array(frame.table_from_camera, np.float32),
        }
        if self._true_state:
            arrays["cloth_m"] = _lattice_m(self.episode.case.cloth)
        return arrays

    def _info(self) -> Info:
        episode = self.episode
        told = {"goal": episode.goal.name, "motion_s": 0.0, "refused": False, "reason": episode.lost or ""}
        return episode.scores | told


class FlattenEnv(ClothEnv):
    """From a heap. Progress is the `flatten` suite's improvement: the share of the missing coverage that is gained."""

    def __init__(self, *, cloth: str = "towel", **settings: Any) -> None:
        """`cloth` is a kind of garment, or `any`."""
        check_cloth(cloth)
        self._cloth = cloth
        super().__init__(**settings)

    def _draw(self, rng: np.random.Generator) -> Case:
        return self._cases.flatten(self._cloth, rng)

    def _progress(self, scores: Scores) -> float:
        return float(scores["improvement"])


class FoldEnv(ClothEnv):
    """From a spread cloth. Progress is the share of the `fold` suite's mean error that is gone."""

    def __init__(self, *, goal: str | Path | None = None, **settings: Any) -> None:
        """`goal` is a built-in name or a recipe's file, and names its cloth. None draws from the `fold` suite's."""
        check_goal(goal)
        self._goal = goal
        super().__init__(**settings)

    def _draw(self, rng: np.random.Generator) -> Case:
        return self._cases.fold(self._goal, rng)

    def _progress(self, scores: Scores) -> float:
        return 1 - scores["error_mm"] / self._first["error_mm"]

    def _spaces(self) -> dict[str, spaces.Space[Any]]:
        return super()._spaces() | self._picture_spaces("goal_")

    def _observation(self) -> Arrays:
        episode = self.episode
        if (index := episode.next_subgoal()) not in self._goal_pictures:
            frame = self._size.fitted(as_seen_in(episode.observation, episode.goal.subgoals[index]))
            self._goal_pictures[index] = _pictures(frame, "goal_")
        return super()._observation() | {key: each.copy() for key, each in self._goal_pictures[index].items()}


def _pictures(frame: Frame, prefix: str = "") -> Arrays:
    return {
        f"{prefix}color": np.asarray(frame.color),
        f"{prefix}depth_m": np.asarray(frame.depth_m),
        f"{prefix}mask": np.asarray(frame.mask, np.uint8),
    }


def _lattice_m(cloth: Cloth) -> NDArray[np.float32]:
    """Where the vertices lie that are nearest an even lattice on the flat cloth, row by row. Meshes differ in size."""
    shares = np.dstack(np.meshgrid(*[np.linspace(0, 1, _LATTICE)] * 2)).reshape(-1, 2)
    gaps_m = np.abs((rest_points_m(shares, cloth.mesh) @ (1, 1j))[:, None] - cloth.mesh.rest_m @ (1, 1j))
    return cloth.positions_m[gaps_m.argmin(axis=1)].astype(np.float32)


for _name in ("Flatten", "Fold"):
    gymnasium.register(f"foldstation/{_name}-v0", f"{__name__}:{_name}Env", max_episode_steps=MAX_FLATTENING_ACTIONS)
