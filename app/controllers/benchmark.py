"""Benchmark suites, driven through the product's own loop."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from app.controllers.loop.state import Progress
from app.controllers.options import Options
from app.controllers.running import run_goal
from app.controllers.workers import Workers, in_parallel
from app.hardware.building import build_cell
from app.hardware.simulated.cell import SimulatedCell, simulated_cell
from app.models.action import Primitive
from app.models.cloth.cloth import Cloth
from app.models.cloth.grasp_faults import GRIPPERS
from app.models.errors import BadInput, choices
from app.models.evaluation.case import Case, CaseResult
from app.models.evaluation.ffn import ffn_case, list_ffn_goals
from app.models.evaluation.fold import fold_case, goal_names
from app.models.evaluation.garments import garment_case
from app.models.evaluation.heaps import GOALS_FROM_HEAPS, crumpled_fold_case, flatten_case
from app.models.evaluation.site import Site
from app.models.evaluation.summary import Row, ffn_summary, flatten_summary, fold_summary
from app.models.evaluation.tables import decorate
from app.models.evaluation.verdicts import judge_case
from app.models.goal import FLATTEN, Goal
from app.models.heightmap import Heightmap
from app.models.layout import open_table
from app.models.networks.model_registry import user_weights
from app.models.networks.window import window_around
from app.models.policies.plugin.source import is_policy_file
from app.models.policies.policy import Policy
from app.models.policies.registry import load_policy

FOLD_CASES = 200
_CASES = {"fold": FOLD_CASES, "flatten": 100, "crumpled-fold": 150, "garments": 150}
_PICTURE_CELLS = 160
_VERDICT_CASES_PER_CASE = 0.3


def policy_maker(name: str, arms: int, weights: Path | None) -> Callable[[], Policy]:
    """It names its files by `Path`, so that they reach a cluster's nodes."""
    source = Path(name).expanduser() if is_policy_file(name) else name
    return partial(_load, source, arms, weights.expanduser() if weights else user_weights().get(name))


def _load(source: str | Path, arms: int, weights: Path | None) -> Policy:
    return load_policy(str(source), arms, weights, primitives=Primitive)


@dataclass(eq=False)
class Benchmark:
    """`new_policy` is sent to other processes, so it is a plain function or a partial of one."""

    suite: str
    new_policy: Callable[[], Policy]
    goals: Path | None = None
    world: str = "builtin"
    cases: int | None = None
    seed: int = 0
    arms: int = 2
    only: Sequence[str] = ()
    """The goals to keep to."""
    gripper: str | None = None
    """In place of the suite's own missed grasps."""
    reads: Sequence[Path] = ()
    """Files of the policy's that `new_policy` does not name."""
    cell: str | Path | None = None
    """Rehearsed, in place of ideal arms under a random camera. It has its own number of arms."""
    speed_m_s: float | None = None
    """In place of the cell's own."""
    printed: bool = False
    """Printed cloths on labs' tables, in place of plain colours."""
    outcomes: list[CaseResult] = field(default_factory=list)
    verdicts: list[tuple[str | None, bool]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._verdict_cases = 0
        if self.suite != "ffn" and self.goals is not None:
            raise BadInput(f"The {self.suite} suite draws its own goals; leave out --goals.")
        if self.suite == "ffn" and self.cell is not None:
            raise BadInput("The ffn suite keeps its paper's table and camera; leave out --cell.")
        known = {"fold": goal_names(), "flatten": [FLATTEN], "crumpled-fold": goal_names()}.get(self.suite, [])
        usual = GOALS_FROM_HEAPS if self.suite == "crumpled-fold" else known
        if unknown := [name for name in self.only if name not in known]:
            raise BadInput(f"The {self.suite} suite has no goal {unknown[0]!r}. {choices(unknown[0], known)}")
        self._cases = self._ffn_cases() if self.suite == "ffn" else self._drawn_cases(self.only or usual)
        if self.suite == "fold" and not self.only and self.cell is None:  # no arm takes part in these
            self._verdict_cases = 2 * max(1, round(_VERDICT_CASES_PER_CASE * len(self._cases) / 2))

    def _ffn_cases(self) -> list[Callable[..., Case]]:
        if self.goals is None:
            raise BadInput("The ffn suite needs FabricFlowNet's goals: give their folder with --goals.")
        goals = list_ffn_goals(self.goals)
        self.reads = [*self.reads, *{cloth_folder for cloth_folder, _ in goals}]
        chosen = np.linspace(0, len(goals) - 1, min(self.cases or len(goals), len(goals))).round().astype(int)
        return [partial(ffn_case, *goals[k], self.world, self.seed) for k in map(int, chosen)]

    def _drawn_cases(self, names: Sequence[str]) -> list[Callable[..., Case]]:
        numbers = range(self.cases or _CASES[self.suite])
        if self.suite in ("flatten", "garments"):
            return [
                partial(flatten_case if self.suite == "flatten" else garment_case, k, self.world, self.seed)
                for k in numbers
            ]
        make = fold_case if self.suite == "fold" else crumpled_fold_case
        return [partial(make, k, self.world, self.seed, names[k % len(names)]) for k in numbers]

    @property
    def total(self) -> int:
        return len(self._cases) + self._verdict_cases

    def run(self, workers: Workers = None) -> Iterator[None]:
        """Yields after each of the `total` cases."""
        jobs: list[Callable[..., Any]] = [
            partial(
                play,
                case,
                arms=self.arms,
                gripper=self.gripper,
                cell=self.cell,
                speed_m_s=self.speed_m_s,
                printed=self.printed,
            )
            for case in self._cases
        ]
        jobs += [partial(judge_case, k, self.world, self.seed) for k in range(self._verdict_cases)]
        for result in in_parallel(partial(_with_policy, self.new_policy), jobs, workers, reads=self.reads):
            (self.outcomes if isinstance(result, CaseResult) else self.verdicts).append(result)
            yield

    def summary(self) -> dict[str, Row]:
        if self.suite == "fold":
            return fold_summary(self.outcomes, self.verdicts)
        return {"ffn": ffn_summary, "flatten": flatten_summary}.get(self.suite, fold_summary)(self.outcomes)


def _with_policy(new_policy: Callable[[], Policy], job: Callable[..., Any]) -> Any:
    return job(new_policy=new_policy)


def rehearsed_cell(spec: str | Path, speed_m_s: float | None = None) -> tuple[SimulatedCell, Site]:
    cell = build_cell(spec, rehearse=True, speed_m_s=speed_m_s)
    assert isinstance(cell, SimulatedCell)
    scene = cell.world.scene
    return cell, Site(cell.layout, scene.viewpoint, cell.cloth_centre_m, tuple(scene.solids))


def staged_case(
    make_case: Callable[..., Case], arms: int, spec: str | Path | None, speed_m_s: float | None
) -> tuple[Case, SimulatedCell]:
    if spec is None:
        case, layout = make_case(), open_table(arms)
        layout = layout.model_copy(update={"speed_m_s": speed_m_s or layout.speed_m_s})
        return case, simulated_cell(case.cloth, case.scene, layout, table_from_camera=case.believed_pose)
    cell, site = rehearsed_cell(spec, speed_m_s)
    case = make_case(site=site)
    cell.world.cloth, cell.world.scene = case.cloth, case.scene
    cell.wardrobe = cell.next_cloth = None  # or a goal for a garment would lay out another cloth
    return case, cell


def play(
    make_case: Callable[..., Case],
    new_policy: Callable[[], Policy],
    arms: int = 2,
    gripper: str | None = None,
    cell: str | Path | None = None,
    speed_m_s: float | None = None,
    printed: bool = False,
) -> CaseResult:
    """With a cell, `make_case` is given its `site`."""
    case, staged = staged_case(make_case, arms, cell, speed_m_s)
    cloth, idle = case.cloth, case.score(case.cloth.positions_m)
    if printed:
        decorate(case.scene, np.random.default_rng([*case.name.encode(), round(1e6 * cloth.mesh.size_m)]))
    if gripper:
        cloth.fingers = GRIPPERS[gripper].fingers(np.random.default_rng(list(case.name.encode())))
    options = Options(
        cell=staged, goal=case.goal, policy=new_policy(), fixed_goal=case.fixed_goal, flat=case.flat, record=False
    )
    problem: str | None
    try:
        result = run_goal(options)
    except BadInput as refusal:  # as of a fold that springs back. The case counts, and is not drawn again.
        told, problem, goal = {"reached": False, "actions": 0, "motion_s": 0.0}, str(refusal), None
    else:
        told = {"reached": result.reached, "actions": result.actions, "motion_s": result.motion_s}
        problem, goal = result.problem, result.state.goal
    scores = case.score(cloth.positions_m) | told
    if scores.get("success") is False:
        scores["actions"] = _action_limit(case, goal)
    return CaseResult(case.name, case.group, scores, idle, *_pictures(cloth, goal), problem)


def _action_limit(case: Case, aligned: Goal | None) -> int:
    """What a failure counts, however early it gave up."""
    from_heap = case.flat is not None
    if aligned:
        subgoals = len(aligned.subgoals)
    else:
        subgoals = len(case.goal.subgoals) + from_heap if isinstance(case.goal, Goal) else 1
    progress = Progress.through(subgoals, flattens=from_heap)
    return sum(progress.at(index).limit for index in range(subgoals))


def _pictures(cloth: Cloth, aligned: Goal | None) -> tuple[Heightmap | None, Heightmap]:
    """The last sub-goal, where the run came as far as having one, and the cloth."""
    points_m = cloth.positions_m[:, :2]
    if aligned is None:
        return None, Heightmap.of(cloth, window_around(points_m, points_m, cloth.mesh.size_m, _PICTURE_CELLS))
    wanted = aligned.subgoals[-1]
    grid = window_around(wanted.outline_m, points_m, wanted.size_m, _PICTURE_CELLS)
    return Heightmap.of(wanted, grid), Heightmap.of(cloth, grid)
