"""Steps that were shown, by hands or in a session, and the attempts and the goal that they add up to."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import median_low, multimode

import numpy as np

from app.models.action import Action, Move, Primitive
from app.models.errors import BadInput
from app.models.goal import Goal
from app.models.goals.recipe import MAX_SUBGOALS
from app.models.motion.grasp import drawn_inside
from app.models.observation import Observation
from app.models.perception.change import cloth_changed
from app.models.proposal import Call
from app.models.records.events import (
    Intent,
    Outcome,
)
from app.models.records.recording import read_recording
from app.models.records.session import DATABASE
from app.models.records.steps import Step

UNMOVED = "The cloth did not move."
_STILL_FLAT_AREA = 0.9
_FINGER_REACH = 0.1
"""A hand pinches an edge from outside, so the point between its fingertips may lie this far off, in cloth sizes."""
_INSET = 0.01


@dataclass(frozen=True, eq=False)
class Shown:
    before: Observation
    after: Observation
    moves: Action
    doubt: str | None = None
    """Why the step is left out, unless the operator keeps it."""
    flat: Observation | None = None
    """The registered cloth, where there was one."""


def on_cloth(move: Move, cloth: Observation) -> Move | None:
    """A hand's move as a gripper would make it. None where the pick is off the cloth."""
    if cloth.distance_to_cloth_m(move.pick_m) > _FINGER_REACH * cloth.size_m:
        return None
    return cloth.move(
        *drawn_inside(np.array(move.pick_m[:2]), np.array(move.place_m[:2]), cloth, _INSET * cloth.size_m)
    )


def sessions_in(path: Path) -> list[Path]:
    """The session at a path, or those right inside it."""
    return [path] if (path / DATABASE).exists() else sorted(file.parent for file in path.glob(f"*/{DATABASE}"))


def shown_in_session(folder: Path) -> Iterator[Shown]:
    """Every action that was made and whose result was pictured."""
    steps = [step for step in read_recording(folder).steps if step.outcome is Outcome.DONE]
    firsts = {step.turn.registration: step.turn for step in reversed(steps)}
    flat = cache(lambda registration: firsts[registration].flat)
    for step in steps:
        if (before := step.before) and (after := step.after):
            doubt = _doubt(step) or (None if cloth_changed(before, after) else UNMOVED)
            yield Shown(before, after, step.moves, doubt, flat(step.turn.registration))


def _doubt(step: Step) -> str | None:
    if step.primitive is Primitive.DRAG:
        return "A drag shows no fold."
    missed = step.verdict and step.verdict.call is Call.MISSED_GRASP
    return "A grasp was missed." if missed else (event.doubt if (event := step.turn.event(Intent)) else None)


def attempts(steps: Iterable[Shown]) -> list[list[Shown]]:
    """The kept steps, in runs of which each step begins with the cloth as the one before left it."""
    runs: list[list[Shown]] = []
    for step in steps:
        if step.doubt:
            continue
        if not runs or cloth_changed(runs[-1][-1].after, step.before):
            runs.append([])
        runs[-1].append(step)
    return runs


def flat_cloths(runs: Sequence[Sequence[Shown]]) -> list[Observation]:
    """For each attempt: the registered cloth, else its own start if that lies flat, else the flattest picture."""
    flattest = max((each for run in runs for each in _pictures(run)), key=lambda each: each.area_m2, default=None)
    return [
        run[0].flat or (flattest if flattest and not _lies_flat(run[0].before, flattest) else run[0].before)
        for run in runs
    ]


def goal_shown(steps: Iterable[Shown], name: str) -> Goal:
    """The most typical attempt: of those with the commonest number of steps, the one with the median final area."""
    runs = attempts(steps)
    after_smoothing = (
        _pictures(run)[smoothing_steps(run, flat) :] for run, flat in zip(runs, flat_cloths(runs), strict=True)
    )
    folds = [fold for fold in after_smoothing if len(fold) > 1]
    if not folds:
        raise BadInput("A goal needs at least one kept step that folds the cloth.")
    length = max(multimode(map(len, folds)))
    if length > MAX_SUBGOALS + 1:
        raise BadInput(f"The demonstration has {length - 1} steps in a row; a goal has at most {MAX_SUBGOALS}.")
    by_share = {fold[-1].area_m2 / fold[0].area_m2: fold for fold in folds if len(fold) == length}
    start, *subgoals = by_share[median_low(by_share)]
    return Goal(name, tuple(subgoals), start)


def smoothing_steps(run: Sequence[Shown], flat: Observation) -> int:
    """How many steps an attempt that begins with a heap takes to where the cloth lies flattest."""
    return 0 if _lies_flat(run[0].before, flat) else int(np.argmax([each.area_m2 for each in _pictures(run)]))


def _pictures(run: Sequence[Shown]) -> list[Observation]:
    return [run[0].before, *(step.after for step in run)]


def _lies_flat(cloth: Observation, flat: Observation) -> bool:
    return cloth.area_m2 > _STILL_FLAT_AREA * flat.area_m2
