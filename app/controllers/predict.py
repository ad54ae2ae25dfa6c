"""One proposal from files, with no cell."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from app.models.camera import Intrinsics
from app.models.distortion import distorted
from app.models.errors import BadInput, UnknownDepthUnit
from app.models.files.cameras import UnknownLens
from app.models.files.frame_files import DEPTH, frame_with
from app.models.files.listing import list_frames
from app.models.frame import Frame
from app.models.goal import FLATTEN, Goal
from app.models.goals.alignment import align_goal, subgoal_shown
from app.models.goals.load import load_goal, observe_named
from app.models.goals.photo import photo_pose, scaled_to_cloth
from app.models.goals.recipe import is_recipe
from app.models.keypoints.weights import detector_weights
from app.models.observation import Observation
from app.models.perception.contour import find_corners
from app.models.perception.flatness import height_levels_m
from app.models.perception.foreign import require_only_cloth
from app.models.proposal import Proposal
from app.models.records.session_goal import resolve_goal

_START_IOU = 0.93
_FLAT_HEIGHT_RATIO = 1.8
_RIPPLE_M = 0.0008


@dataclass(frozen=True, eq=False)
class Prediction:
    """A proposal, with what the policy was shown."""

    observation: Observation
    subgoal: Observation | None
    proposal: Proposal

    def in_file(self, pixel: tuple[float, float]) -> tuple[float, ...]:
        """A pixel of the proposal in the picture as it is stored, with its lens's distortion."""
        frame = self.observation.frame
        distortion = frame.removed_distortion
        return tuple(distorted(pixel, frame.intrinsics, distortion).tolist()) if distortion else pixel


@dataclass(frozen=True)
class CameraHints:
    """What the user adds to a picture."""

    depth: Path | None = None
    file: Path | None = None
    cloth_size_m: tuple[float, float] | None = None


def predict(
    frame_path: Path,
    goal_spec: str | None,
    policy_name: str,
    arms: int = 2,
    fixed_goal: bool = False,
    depth_scale_m: float | None = None,
    weights: Path | None = None,
    is_cloth: bool = False,
    camera: CameraHints | None = None,
) -> Prediction:
    """The next action for the cloth in a frame, or an episode's first. No goal, or `flatten`, asks to flatten it."""
    frame_path = list_frames(frame_path)[0]
    if goal_spec and _is_own_depth(Path(goal_spec).absolute(), frame_path):
        goal_spec = None
    flattens = goal_spec in (None, FLATTEN)
    is_pictured = goal_spec is not None and not flattens and not is_recipe(goal_spec)
    frame = _frame(frame_path, depth_scale_m, camera or CameraHints(), unit_may_be_the_goals=is_pictured)
    observation = observe_named(frame, frame_path, whole=not flattens, is_cloth=is_cloth)
    subgoal, flat, known, name = None, None, [], FLATTEN
    if goal_spec is not None and not flattens:
        goal = load_goal(resolve_goal(goal_spec), observation, depth_scale_m, detector_weights(policy_name, weights))
        subgoal, flat = _next_step(goal if fixed_goal else align_goal(goal, observation), observation)
        name, known = goal.name, [] if is_recipe(goal_spec) else [each for each in (goal.start,) if each]
    if not is_cloth:
        require_only_cloth(observation, known)

    # Imported last: torch takes seconds, and bad input should not have to wait for it.
    from app.models.policies.registry import load_policy
    from app.models.tracking.context import Setting

    policy = load_policy(policy_name, arms, weights)
    policy.reset(flat)
    return Prediction(observation, subgoal, policy.propose(observation, subgoal, Setting(goal_name=name)))


def _is_own_depth(path: Path, picture: Path) -> bool:
    """As in `predict color.png depth.png`."""
    return path != picture and picture.is_file() and path in frame_with(picture).parts.get(DEPTH, [])


def _frame(path: Path, depth_scale_m: float | None, camera: CameraHints, unit_may_be_the_goals: bool) -> Frame:
    def load(lens: Intrinsics | None) -> Frame:
        with_unit = partial(Frame.load, path, lens=lens, depth=camera.depth, camera=camera.file)
        with suppress(UnknownDepthUnit):
            if unit_may_be_the_goals:
                return with_unit(None)
        return with_unit(depth_scale_m)

    try:
        frame = load(None)
    except UnknownLens as unknown:
        if not camera.cloth_size_m:
            raise
        return scaled_to_cloth(load(unknown.usual), camera.cloth_size_m)
    if not frame.is_photo:
        if camera.cloth_size_m:
            raise BadInput(f"{path} has a camera, which measures the cloth. Leave out --cloth-size.")
        return frame
    if not camera.cloth_size_m:
        raise BadInput(
            f"{path} has neither depth nor a camera's pose, so it does not show how large the cloth is. "
            "Give --cloth-size M M, or --depth FILE."
        )
    return replace(frame, table_from_camera=photo_pose(path, frame, camera.cloth_size_m))


def _next_step(goal: Goal, observation: Observation) -> tuple[Observation, Observation | None]:
    """The sub-goal after the one that the cloth already shows, and the cloth's flat picture if this is one."""
    if goal.start is not None and (shown := subgoal_shown(goal, observation)) is not None:
        return goal.subgoals[min(shown + 1, len(goal.subgoals) - 1)], None
    # Even heights alone would pass a triangle of two layers, so the outline must be the start's or a towel's too.
    whole = observation.iou(goal.start) > _START_IOU if goal.start else len(find_corners(observation).labels) == 4
    return goal.subgoals[0], observation if whole and _is_even(observation) else None


def _is_even(observation: Observation) -> bool:
    """Whether no sizeable part is a layer higher than the rest."""
    low_m, high_m, _ = height_levels_m(observation)
    return high_m < _FLAT_HEIGHT_RATIO * low_m + _RIPPLE_M
