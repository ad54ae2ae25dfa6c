"""From a study file to its frozen protocol, or to the study that was begun from it."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from app.controllers.studies.conditions import cell_for, goal_sha256
from app.hardware.cell_file import CellFile, Simulation, read_cell_file
from app.hardware.simulated.camera import EXPOSURES
from app.hardware.simulated.cell import SimulatedCell
from app.models.errors import BadInput, choices
from app.models.evaluation.scores import tolerance_mm
from app.models.goal import FLATTEN
from app.models.goals.folders import find_goal
from app.models.goals.loading import load_goal
from app.models.goals.recipe import builtin_goal_names, is_recipe, read_recipe
from app.models.layout import Mode
from app.models.perception.observe import observe
from app.models.policies.catalogue import load_policy
from app.models.records.session import require_new_folder
from app.models.schema import validated
from app.models.studies.ledger import PROTOCOL, Ledger, holds_study
from app.models.studies.protocol import Protocol, Rule, Task, Trial, draw_code_names, schedule
from app.models.studies.study import ClothEntry, GoalEntry, PolicyEntry, Rules, Study, read_study


@dataclass(frozen=True)
class Unfrozen:
    """A new study, checked, of which nothing is on disk yet."""

    folder: Path
    protocol: Protocol

    def freeze(self) -> Ledger:
        return Ledger.create(self.folder, self.protocol)


def find_study(spec: str | Path, out: Path | None = None) -> Ledger | Unfrozen:
    """`spec` is a study file, an example's name, or the folder or protocol of a study that has begun."""
    path = Path(spec).expanduser()
    if holds_study(folder := path.parent if path.name == PROTOCOL else path):
        if out:
            raise BadInput(f"The study {folder} goes on in its own folder; leave out --out.")
        return Ledger.open(folder)
    study, folder = read_study(spec), out or studies_folder() / path.stem
    if not holds_study(folder):
        require_new_folder(folder)
        return Unfrozen(folder, draw_up(study))
    ledger = Ledger.open(folder)
    if changed := [key for key, value in study if value != getattr(ledger.protocol.study, key)]:
        raise BadInput(
            f"{spec} differs in {', '.join(changed)} from the study that is frozen in {folder}. "
            "Open that folder to go on with it, or give the new study another file name or --out."
        )
    return ledger


def studies_folder() -> Path:
    return user_data_path("foldstation") / "studies"


def draw_up(study: Study) -> Protocol:
    """Loads every policy and rehearses every simulated fold, so that a mistake shows before the first trial."""
    cell, rules = read_cell_file(study.cell), study.rules
    if cell.mode is Mode.REPLAY:
        raise BadInput(f"The cell {study.cell} replays stored frames, in which nothing can be folded.")
    given = rules.model_dump(exclude_none=True)
    protocol = Protocol(
        frozen=datetime.now().astimezone(),
        study=study,
        mode=cell.mode,
        arms=len(cell.arms),
        grasp={key: given.get(key, getattr(cell, key)) for key in ("grasp_inset_m", "grasp_yaw")},
        tasks={entry.name: _task(entry, rules, cell.mode) for entry in study.goals},
        cloths={entry.name: _simulated(entry, cell) for entry in study.cloths},
        sha256={entry.name: _sha256(entry, cell) for entry in study.policies},
        code_names=draw_code_names(study),
        trials=schedule(study),
    )
    if cell.mode is Mode.SIMULATION:
        for trial in {(trial.goal, trial.cloth): trial for trial in protocol.trials}.values():
            _rehearse(protocol, trial)
    return protocol


def _rehearse(protocol: Protocol, trial: Trial) -> None:
    cell, goal = cell_for(protocol, trial), protocol.tasks[trial.goal].goal
    assert isinstance(cell, SimulatedCell)
    try:
        flat = observe(cell.world.picture(EXPOSURES))
        if goal != FLATTEN:
            load_goal(goal, flat)
    except BadInput as error:
        raise BadInput(f"The goal {trial.goal} on the cloth {trial.cloth}: {error}") from error


def _task(entry: GoalEntry, rules: Rules, mode: Mode) -> Task:
    goal, start = entry.goal, entry.start or "flat"
    if goal == FLATTEN:
        start, actions, rule = "crumpled", 0, Rule.COVERAGE
    elif is_recipe(goal):
        actions = len(read_recipe(goal).steps) + rules.spare_actions
        rule = Rule.TRUTH if mode is Mode.SIMULATION else Rule.RATING
    elif Path(goal).is_absolute():
        actions, rule = len(find_goal(Path(goal)).subgoals) + rules.spare_actions, Rule.RATING
    else:
        raise BadInput(
            f"The goal {goal!r} is not built in; a folder is ./{goal}. {choices(goal, builtin_goal_names())}"
        )
    tolerance_m = entry.tolerance_m or tolerance_mm(goal) / 1000 if rule is Rule.TRUTH else None
    return Task(
        goal=goal,
        sha256=goal_sha256(goal),
        start=start,
        actions=entry.actions or actions + (rules.flatten_actions if start == "crumpled" else 0),
        rule=rule,
        tolerance_m=tolerance_m,
    )


def _simulated(entry: ClothEntry, cell: CellFile) -> dict[str, Any] | None:
    if cell.simulated is None:
        return None
    try:
        section = validated(cell.simulated.model_dump(exclude_unset=True) | entry.simulated, Simulation, Path())
    except BadInput as error:
        raise BadInput(f"The cloth {entry.name}, under 'simulated': {error}") from error
    return section.model_dump(mode="json")


def _sha256(entry: PolicyEntry, cell: CellFile) -> dict[str, str]:
    policy = load_policy(entry.policy, len(cell.arms), entry.weights)
    policy.close()
    if policy.reads_truth and cell.mode is Mode.LIVE:
        raise BadInput(f"The policy {entry.name} reads the simulator's true state, which a real cell does not have.")
    return policy.weights_sha256
