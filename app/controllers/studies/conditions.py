"""The cell and the goal of a trial, as the protocol has frozen them."""

import hashlib
from pathlib import Path

from app.hardware.building import cell_from
from app.hardware.cell import Cell
from app.hardware.cell_file import Simulation, read_cell_file
from app.models.errors import BadInput
from app.models.goal import FLATTEN
from app.models.goals.folders import find_goal
from app.models.goals.recipe import is_recipe, read_recipe
from app.models.studies.protocol import Protocol, Trial


def cell_for(protocol: Protocol, trial: Trial, paced: bool = False) -> Cell:
    """The cell's file is read anew, since a real cell may be calibrated again on another day."""
    file, cloth, task = read_cell_file(protocol.study.cell), protocol.cloths[trial.cloth], protocol.tasks[trial.goal]
    require_unchanged("The cell's mode or number of arms", (file.mode, len(file.arms)), (protocol.mode, protocol.arms))
    require_unchanged(f"The goal {trial.goal}", goal_sha256(task.goal), task.sha256)
    if cloth and not cloth.get("cloth") and is_recipe(task.goal):
        cloth = cloth | {"cloth": read_recipe(task.goal).cloth}
    frozen = file.model_copy(update=protocol.grasp | {"simulated": cloth and Simulation(**cloth)})
    return cell_from(Path(protocol.study.cell).stem, frozen, trial.seed, paced)


def require_unchanged(what: str, now: object, frozen: object) -> None:
    if now != frozen:
        raise BadInput(f"{what} has changed since the study was frozen. Put it back, or begin a new study.")


def goal_sha256(goal: str) -> str | None:
    if goal == FLATTEN:
        return None
    if is_recipe(goal):
        return hashlib.sha256(read_recipe(goal).model_dump_json(exclude_defaults=True).encode()).hexdigest()
    digest, paths = hashlib.sha256(), find_goal(Path(goal))
    for frame in filter(None, [paths.start, *paths.subgoals]):
        for file in sorted(frame.glob("[!.]*.*")) if frame.is_dir() else [frame]:
            digest.update(file.read_bytes())
    return digest.hexdigest()
