"""Goals from names, recipes and files, in our layout, FabricFlowNet's or Foldsformer's, and back to files."""

from dataclasses import dataclass
from pathlib import Path

from app.models.errors import BadInput, StorageFault, choices
from app.models.files import softgym
from app.models.files.config import is_yaml
from app.models.files.episodes import opens_episode
from app.models.files.listing import START, is_start, list_frames
from app.models.files.softgym import GoalFiles
from app.models.frame import Frame, load_with_spare_unit
from app.models.garments.garment import BY_TYPE
from app.models.goal import FLATTEN, Goal
from app.models.goals.recipe import MAX_SUBGOALS, builtin_goal_names
from app.models.observation import Observation
from app.models.perception.observe import observe

_NAMES_SHOWN = 60


class SeveralGoals(BadInput):
    """A folder of goals, where one was asked for."""

    names: list[str]
    """Any of them, added to the folder's path, gives that goal."""

    @classmethod
    def of(cls, folder: Path, names: list[str]) -> SeveralGoals:
        shown = ", ".join(names[:_NAMES_SHOWN]) + ", …" * (len(names) > _NAMES_SHOWN)
        error = cls(f"{folder} holds {len(names)} goals; add the name of one to the path: {shown}.")
        error.names = names
        return error


@dataclass(frozen=True)
class GoalPaths:
    """Where a goal's frames are."""

    name: str
    subgoals: tuple[Path, ...]
    start: Path | None = None


def find_goal(path: Path) -> GoalPaths:
    """The one goal at a path. Where there are several, the message lists them."""
    path = path.resolve()
    if goals := _flownet_goals(path):
        if len(goals) > 1:
            raise SeveralGoals.of(path, [goal.name for goal in goals])
        start = softgym.start_picture(goals[0].pictures[0].parent.parent)
        return GoalPaths(goals[0].name, _up_to(path, goals[0].pictures), start)
    if path.is_file() and path.parent != (layout := softgym.layout_folder(path.parent)):
        first, *later = softgym.list_pictures(layout) or [path]
        if softgym.is_foldsformer_start(first) and path.stem in (picture.stem for picture in later):
            return GoalPaths(layout.name, _up_to(path, tuple(later)), first)
    frames = list_frames(path)
    groups = {frame.parent for frame in frames}
    if len(groups) > 1:
        raise SeveralGoals.of(path, sorted({str(softgym.layout_folder(group).relative_to(path)) for group in groups}))
    first = frames[0]
    has_start = len(frames) > 1 and (is_start(first) or softgym.is_foldsformer_start(first) or opens_episode(first))
    name = path.stem if path.is_file() else softgym.layout_folder(path).name
    return GoalPaths(name, tuple(frames[has_start:]), first if has_start else None)


def is_goal_path(path: Path) -> bool:
    return path.exists() or bool(_flownet_goals(path.absolute()))


def _flownet_goals(path: Path) -> list[GoalFiles]:
    """The goals in a folder of FabricFlowNet's, or the one whose name or picture follows such a folder."""
    if path.is_dir():
        return softgym.list_goal_files(path) or softgym.list_step_folder(softgym.layout_folder(path))
    if path.is_file() and path.parent == softgym.layout_folder(path.parent):
        return []
    stem = softgym.picture_stem(path)
    return [
        goal
        for goal in (_flownet_goals(path.parent) if path.parent.is_dir() else [])
        if stem in map(softgym.picture_stem, goal.pictures) or (stem == goal.name and not path.exists())
    ]


def _up_to(chosen: Path, pictures: tuple[Path, ...]) -> tuple[Path, ...]:
    """A chosen picture with the steps before it, without which it cannot be folded; all if none was chosen."""
    stems = [softgym.picture_stem(picture) for picture in pictures]
    return pictures[: stems.index(softgym.picture_stem(chosen)) + 1] if chosen.is_file() else pictures


def load_goal(
    spec: str | Path | GoalPaths,
    flat: Observation,
    depth_scale_m: float | None = None,
    detector_weights: Path | None = None,
) -> Goal:
    """A built-in name, a recipe, a picture, a frame or a folder of them, where it was pictured: not yet aligned.

    A recipe is simulated on a cloth like `flat`, and a picture without a camera of its own takes that of `flat`.
    """
    if isinstance(spec, GoalPaths):
        return _pictured(spec, flat, depth_scale_m)
    path = Path(spec).expanduser()
    is_bare_name = isinstance(spec, str) and spec == path.stem
    if is_bare_name or is_yaml(path):
        # The simulator takes long to import, and goals from pictures do without it.
        from app.models.goals.render import picture_recipe

        if not is_bare_name:
            return picture_recipe(path, flat, detector_weights)
        if spec in (BY_TYPE, *builtin_goal_names()):
            return picture_recipe(spec, flat, detector_weights)
        if not spec or not is_goal_path(path):
            names = [FLATTEN, BY_TYPE, *builtin_goal_names()]
            raise BadInput(f"The goal {spec!r} is neither a file nor built in. {choices(spec, names)}")
    return _pictured(find_goal(path), flat, depth_scale_m)


def _pictured(paths: GoalPaths, flat: Observation, depth_scale_m: float | None) -> Goal:
    if len(paths.subgoals) > MAX_SUBGOALS:
        raise BadInput(f"{paths.name} holds {len(paths.subgoals)} frames; a goal has at most {MAX_SUBGOALS}.")
    return Goal(
        paths.name,
        tuple(observe_file(subgoal, depth_scale_m, flat) for subgoal in paths.subgoals),
        observe_file(paths.start, depth_scale_m, flat) if paths.start else None,
    )


def observe_file(
    path: Path, depth_scale_m: float | None = None, like: Observation | None = None, *, whole: bool = True
) -> Observation:
    """The observation of a frame on disk. Every complaint names the file."""
    frame = load_with_spare_unit(path, depth_scale_m, like.frame.intrinsics if like else None)
    return observe_named(frame, path, like, whole=whole)


def observe_named(
    frame: Frame, path: Path, like: Observation | None = None, *, whole: bool = True, is_cloth: bool = True
) -> Observation:
    """Whoever gives a picture as a goal has said that it shows cloth."""
    try:
        observation = observe(frame, like=like, is_cloth=is_cloth)
        return observation.whole() if whole else observation
    except BadInput as error:
        error.args = (f"{path}: {error}",)
        raise


def save_goal(goal: Goal, folder: str | Path) -> None:
    """Write the frames as they were taken, as `start`, `1`, `2`, …, into a new or empty folder."""
    folder = Path(folder)
    if any(not entry.name.startswith(".") for entry in folder.glob("*")):
        raise StorageFault(f"{folder} is not empty; save the goal in a new folder.")
    if goal.start is not None:
        goal.start.frame.save(folder / START)
    for number, subgoal in enumerate(goal.subgoals, start=1):
        subgoal.frame.save(folder / str(number))
