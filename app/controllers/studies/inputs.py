"""The user's files that a study's trials read, so that a trial can be run on another machine."""

from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path

from app.hardware.cell_file import read_cell_file
from app.models.files.frame_files import camera_file, frame_with
from app.models.files.softgym import layout_folder
from app.models.goals.recipe import is_recipe
from app.models.networks.model_registry import user_weights
from app.models.policies.plugin.source import is_policy_file, modules_beside
from app.models.records.session_goal import goal_paths
from app.models.studies.protocol import Protocol


def named_files(protocol: Protocol) -> dict[str, Path]:
    """By the text that names each in the protocol."""
    study, shelf = protocol.study, user_weights()
    names = [study.cell, *(name for entry in study.policies for name in (entry.policy, entry.weights) if name)]
    named = {name: shelf.get(name, Path(name)) for name in names if name in shelf or Path(name).is_absolute()}
    goals = [task.goal for task in protocol.tasks.values() if Path(task.goal).is_absolute()]
    return named | {goal: Path(goal) if is_recipe(goal) else Path(goal).resolve() for goal in goals}


def with_files(protocol: Protocol, files: Mapping[str, Path]) -> Protocol:
    """The protocol, with `named_files` where they lie now."""

    def moved(name: str | None) -> str | None:
        return str(files[name]) if name and name in files else name

    policies = []
    for entry in protocol.study.policies:
        if is_policy_file(entry.policy):
            changes = {"policy": moved(entry.policy), "weights": moved(entry.weights)}
        else:
            changes = {"weights": moved(entry.weights or (entry.policy if entry.policy in files else None))}
        policies.append(entry.model_copy(update=changes))
    study = protocol.study.model_copy(update={"cell": moved(protocol.study.cell), "policies": policies})
    tasks = {name: task.model_copy(update={"goal": moved(task.goal)}) for name, task in protocol.tasks.items()}
    return protocol.model_copy(update={"study": study, "tasks": tasks})


def further_files(protocol: Protocol) -> Iterator[Path]:
    """Files and folders that are read through the named ones."""
    for entry in protocol.study.policies:
        yield from modules_beside(entry.policy)
    frames = [read_cell_file(protocol.study.cell).empty_table]
    for task in protocol.tasks.values():
        if Path(task.goal).is_absolute() and not is_recipe(task.goal):
            paths = goal_paths(Path(task.goal))
            frames += [paths.start, *paths.subgoals]
    for frame in filter(None, frames):
        yield from _parts_of(frame)


def _parts_of(frame: Path) -> list[Path]:
    """Never the whole folder of a loose picture, which may hold anything."""
    if frame.is_dir():
        return [frame]
    folder, layout = frame.parent, layout_folder(frame.parent)
    if folder != layout:
        return [folder, layout / "rgb", layout / "depth", *filter(None, [camera_file(frame_with(frame))])]
    files = frame_with(frame)
    camera = [] if files.is_loose else [camera_file(files)]
    return list(filter(None, [*chain(*files.parts.values()), *camera]))
