"""From a study file to its frozen protocol, and from that to the cell and the goal of each trial."""

import hashlib
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from app.hardware.building import cell_from
from app.hardware.cell import Cell
from app.hardware.cell_file import CellFile, Simulation, example_cells, read_cell_file
from app.hardware.simulated.camera import EXPOSURES
from app.hardware.simulated.cell import SimulatedCell
from app.models.action import Primitive
from app.models.errors import BadInput, choices
from app.models.files.config import validated
from app.models.goal import FLATTEN
from app.models.goals.load import load_goal
from app.models.goals.recipe import builtin_goal_names, is_recipe, read_recipe
from app.models.layout import Mode
from app.models.perception.observe import observe
from app.models.policies.registry import load_policy, require_servers
from app.models.records.session import require_new_folder
from app.models.records.session_goal import goal_paths, resolve_goal
from app.models.studies.protocol import Protocol, Rule, Task, Trial, draw_code_names, schedule
from app.models.studies.store import PROTOCOL, StudyStore, holds_study
from app.models.studies.study import ClothEntry, GoalEntry, PolicyEntry, Rules, Study, read_study


def cell_for(protocol: Protocol, trial: Trial, paced: bool = False) -> Cell:
    """The cell's file is read anew, since a real cell may be calibrated again on another day."""
    file, cloth, task = read_cell_file(protocol.study.cell), protocol.cloths[trial.cloth], protocol.tasks[trial.goal]
    rehearse = protocol.mode is Mode.REHEARSAL
    now = file.mode_when(rehearse), len(file.arms)
    require_unchanged("The cell's mode or number of arms", now, (protocol.mode, protocol.arms))
    require_unchanged(f"The goal {trial.goal}", goal_sha256(task.goal), task.sha256)
    if task.rule is Rule.TRUTH:
        raise BadInput("This study scored folds against the simulator, and can only be reported. Begin a new one.")
    if cloth and not cloth.get("cloth") and is_recipe(task.goal):
        cloth = cloth | {"cloth": read_recipe(task.goal).cloth}
    frozen = file.model_copy(update=protocol.grasp | {"simulated": cloth and Simulation(**cloth)})
    return cell_from(Path(protocol.study.cell).stem, frozen, trial.seed, paced, rehearse=rehearse)


def require_unchanged(what: str, now: object, frozen: object) -> None:
    if now != frozen:
        raise BadInput(f"{what} has changed since the study was frozen. Put it back, or begin a new study.")


def goal_sha256(goal: str) -> str | None:
    if goal == FLATTEN:
        return None
    if is_recipe(goal):
        return hashlib.sha256(read_recipe(goal).model_dump_json(exclude_defaults=True).encode()).hexdigest()
    digest, paths = hashlib.sha256(), goal_paths(Path(goal))
    for frame in filter(None, [paths.start, *paths.subgoals]):
        for file in sorted(frame.glob("[!.]*.*")) if frame.is_dir() else [frame]:
            digest.update(file.read_bytes())
    return digest.hexdigest()


@dataclass(frozen=True)
class Unfrozen:
    """A new study, checked, of which nothing is on disk yet."""

    folder: Path
    protocol: Protocol

    def freeze(self) -> StudyStore:
        require_servers(entry.policy for entry in self.protocol.study.policies)
        return StudyStore.create(self.folder, self.protocol)


def find_study(
    spec: str | Path, out: Path | None = None, rehearse: bool = False, rehearse_examples: bool = False
) -> StudyStore | Unfrozen:
    """`spec` is a study file, an example's name, or the folder or protocol of a study that has begun.

    One that has begun keeps its mode. `rehearse_examples` is `rehearse` for a study of an example cell alone.
    """
    path = Path(spec).expanduser()
    if holds_study(folder := path.parent if path.name == PROTOCOL else path):
        if out:
            raise BadInput(f"The study {folder} goes on in its own folder; leave out --out.")
        ledger = StudyStore.open(folder)
        return _in_its_mode(ledger, rehearse or ledger.protocol.mode is Mode.REHEARSAL)
    study = read_study(spec)
    rehearse = rehearse or (rehearse_examples and study.cell in example_cells())
    rehearse = rehearse and read_cell_file(study.cell).mode_when(rehearse) is Mode.REHEARSAL
    # A rehearsal leaves the usual folder free for the study itself.
    folder = out or studies_folder() / (f"{path.stem}-rehearsal" if rehearse else path.stem)
    if not holds_study(folder):
        require_new_folder(folder)
        return Unfrozen(folder, draw_up(study, rehearse))
    ledger = StudyStore.open(folder)
    if changed := [key for key, value in study if value != getattr(ledger.protocol.study, key)]:
        raise BadInput(
            f"{spec} differs in {', '.join(changed)} from the study that is frozen in {folder}. "
            "Open that folder to go on with it, or give the new study another file name or --out."
        )
    return _in_its_mode(ledger, rehearse)


def _in_its_mode(ledger: StudyStore, rehearse: bool) -> StudyStore:
    if rehearse and ledger.protocol.mode is Mode.LIVE:
        raise BadInput(f"The study in {ledger.folder} is frozen as live. Rehearse its file, in another folder.")
    if not rehearse and ledger.protocol.mode is Mode.REHEARSAL:
        raise BadInput(f"The study in {ledger.folder} is frozen as a rehearsal. Add --rehearse, or give another --out.")
    return ledger


def studies_folder() -> Path:
    return user_data_path("foldstation") / "studies"


def draw_up(study: Study, rehearse: bool = False) -> Protocol:
    """Loads every policy and tries every simulated fold, so that a mistake shows before the first trial."""
    cell, rules = read_cell_file(study.cell), study.rules
    if cell.mode is Mode.REPLAY:
        raise BadInput(f"The cell {study.cell} replays stored frames, in which nothing can be folded.")
    given, mode = rules.model_dump(exclude_none=True), cell.mode_when(rehearse)
    protocol = Protocol(
        frozen=datetime.now().astimezone(),
        study=study,
        mode=mode,
        arms=len(cell.arms),
        grasp={key: given.get(key, getattr(cell, key)) for key in ("grasp_inset_m", "grasp_yaw")},
        tasks={entry.name: _task(entry, rules, mode) for entry in study.goals},
        cloths={entry.name: _simulated(entry, cell) if mode.is_simulated else None for entry in study.cloths},
        sha256={entry.name: _sha256(entry, cell, mode) for entry in study.policies},
        code_names=draw_code_names(study),
        trials=schedule(study),
    )
    if mode.is_simulated:
        for trial in {(trial.goal, trial.cloth): trial for trial in protocol.trials}.values():
            _try_goal(protocol, trial)
    return protocol


def _try_goal(protocol: Protocol, trial: Trial) -> None:
    cell, goal = cell_for(protocol, trial), protocol.tasks[trial.goal].goal
    assert isinstance(cell, SimulatedCell)
    try:
        flat = observe(cell.world.picture(EXPOSURES))
        if goal != FLATTEN:
            load_goal(resolve_goal(goal), flat)
    except BadInput as error:
        raise BadInput(f"The goal {trial.goal} on the cloth {trial.cloth}: {error}") from error


def _task(entry: GoalEntry, rules: Rules, mode: Mode) -> Task:
    goal, start = entry.goal, entry.start or "flat"
    if goal == FLATTEN:
        start, actions, rule = "crumpled", 0, Rule.COVERAGE
    elif is_recipe(goal):
        actions = len(read_recipe(goal).steps) + rules.spare_actions
        rule = Rule.PAPER if mode.is_simulated else Rule.RATING
    elif Path(goal).is_absolute():
        actions, rule = len(goal_paths(Path(goal)).subgoals) + rules.spare_actions, Rule.RATING
    else:
        raise BadInput(
            f"The goal {goal!r} is not built in; a folder is ./{goal}. {choices(goal, builtin_goal_names())}"
        )
    return Task(
        goal=goal,
        sha256=goal_sha256(goal),
        start=start,
        actions=entry.actions or actions + (rules.flatten_actions if start == "crumpled" else 0),
        rule=rule,
        tolerance_m=entry.tolerance_m if rule is Rule.PAPER else None,
    )


def _simulated(entry: ClothEntry, cell: CellFile) -> dict[str, Any]:
    own = cell.simulated.model_dump(exclude_unset=True) if cell.simulated else {}
    try:
        section = validated(own | entry.simulated, Simulation, Path())
    except BadInput as error:
        raise BadInput(f"The cloth {entry.name}, under 'simulated': {error}") from error
    return section.model_dump(mode="json")


def _sha256(entry: PolicyEntry, cell: CellFile, mode: Mode) -> dict[str, str]:
    policy = load_policy(entry.policy, len(cell.arms), entry.weights, primitives=Primitive)
    policy.close()
    if policy.reads_truth and mode is Mode.LIVE:
        raise BadInput(f"The policy {entry.name} reads the simulator's true state, which a real cell does not have.")
    return policy.weights_sha256
