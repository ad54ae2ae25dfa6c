"""Goals from names, recipes and files, and back to files."""

from pathlib import Path

from app.models.errors import BadInput, StorageFault, choices
from app.models.frame import Frame
from app.models.goal import FLATTEN, Goal
from app.models.goals.folders import START, find_goal, is_goal_path
from app.models.goals.garment_goals import BY_TYPE
from app.models.goals.recipe import MAX_SUBGOALS, builtin_goal_names
from app.models.observation import Observation
from app.models.perception.observe import observe
from app.models.yaml_file import is_yaml


def load_goal(
    spec: str | Path, flat: Observation, depth_scale_m: float | None = None, detector_weights: Path | None = None
) -> Goal:
    """A built-in name, a recipe, a picture, a frame or a folder of them, where it was pictured: not yet aligned.

    A recipe is simulated on a cloth like `flat`, and a picture without a camera of its own takes that of `flat`.
    """
    path = Path(spec).expanduser()
    is_bare_name = isinstance(spec, str) and spec == path.stem
    if is_bare_name or is_yaml(path):
        # The simulator takes long to import, and goals from pictures do without it.
        from app.models.goals.picturing import picture_recipe

        if not is_bare_name:
            return picture_recipe(path, flat, detector_weights)
        if spec in (BY_TYPE, *builtin_goal_names()):
            return picture_recipe(spec, flat, detector_weights)
        if not spec or not is_goal_path(path):
            names = [FLATTEN, BY_TYPE, *builtin_goal_names()]
            raise BadInput(f"The goal {spec!r} is neither a file nor built in. {choices(spec, names)}")
    paths = find_goal(path)
    if len(paths.subgoals) > MAX_SUBGOALS:
        raise BadInput(f"{path} holds {len(paths.subgoals)} frames; a goal has at most {MAX_SUBGOALS}.")
    return Goal(
        paths.name,
        tuple(observe_file(subgoal, depth_scale_m, flat) for subgoal in paths.subgoals),
        observe_file(paths.start, depth_scale_m, flat) if paths.start else None,
    )


def observe_file(
    path: Path, depth_scale_m: float | None = None, like: Observation | None = None, *, whole: bool = True
) -> Observation:
    """The observation of a frame on disk. Every complaint names the file."""
    frame = Frame.load(path, depth_scale_m, like.frame.intrinsics if like else None)
    try:
        observation = observe(frame, like=like)
        return observation.whole() if whole else observation
    except BadInput as error:
        raise type(error)(f"{path}: {error}") from error


def save_goal(goal: Goal, folder: str | Path) -> None:
    """Write the frames as they were taken, as `start`, `1`, `2`, …, into a new or empty folder."""
    folder = Path(folder)
    if any(not entry.name.startswith(".") for entry in folder.glob("*")):
        raise StorageFault(f"{folder} is not empty; save the goal in a new folder.")
    if goal.start is not None:
        goal.start.frame.save(folder / START)
    for number, subgoal in enumerate(goal.subgoals, start=1):
        subgoal.frame.save(folder / str(number))
