"""`foldstation bench`: the suites of docs/results.md."""

from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from app.hardware.locks import giving_way_to_armed_cells
from app.views.cli.options import RayOption, WeightsOption, WorkersOption, chosen_workers
from app.views.cli.output import JsonOption, print_result, progress_bar, say


class Suite(StrEnum):
    FFN = "ffn"
    FOLD = "fold"
    FLATTEN = "flatten"
    CRUMPLED_FOLD = "crumpled-fold"
    GARMENTS = "garments"
    TABLES = "tables"
    KEYPOINTS = "keypoints"
    SPEED = "speed"


class GripperChoice(StrEnum):
    PERFECT = "perfect"
    TWEEZERS = "tweezers"
    PARALLEL = "parallel"


class Engine(StrEnum):
    BUILTIN = "builtin"
    MUJOCO = "mujoco"


@giving_way_to_armed_cells()
def bench(
    suite: Annotated[Suite, Argument()],
    policy: Annotated[str | None, Option(metavar="P", help="Else keypoints for garments, and auto.")] = None,
    goals: Annotated[
        Path | None,
        Option(
            metavar="PATH",
            help="FabricFlowNet's folder for ffn; a COCO file for keypoints; labelled frames for tables.",
        ),
    ] = None,
    world: Annotated[Engine, Option(help="The engine that moves the cloth.")] = Engine.BUILTIN,
    cases: Annotated[int | None, Option(metavar="N", min=1, max=100_000, help="Spread evenly over the goals.")] = None,
    seed: Annotated[int, Option(metavar="N", min=0)] = 0,
    arms: Annotated[int | None, Option(metavar="N", min=1, max=2, help="Else one for heaps, and two.")] = None,
    cell: Annotated[
        str | None, Option(metavar="C", help="Rehearse this cell's file, or an example such as ur5. Else ideal arms.")
    ] = None,
    speed: Annotated[float | None, Option(metavar="M_S", help="Of the grippers, in place of the cell's own.")] = None,
    only: Annotated[list[str] | None, Option(metavar="GOAL", help="Keep to this goal. May be repeated.")] = None,
    gripper: Annotated[GripperChoice | None, Option(help="Its faults, in place of one missed grasp in ten.")] = None,
    printed: Annotated[
        bool, Option("--printed", help="Printed cloths on patterned, shadowed and glaring tables.")
    ] = False,
    weights: WeightsOption = None,
    workers: WorkersOption = None,
    ray: RayOption = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="A new folder for the table and the worst cases.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Measure a policy in simulation, or Foldstation's speed."""
    from platformdirs import user_data_path

    from app.controllers.benchmark import Benchmark, policy_maker, rehearsed_cell
    from app.controllers.keypoint_benchmark import KeypointBenchmark
    from app.controllers.table_benchmark import TableBenchmark
    from app.models.errors import BadInput, choices
    from app.models.files.config import is_yaml
    from app.models.files.images import write_picture
    from app.models.files.writing import write_whole
    from app.models.keypoints.weights import detector_weights
    from app.models.layout import MIN_SPEED_M_S
    from app.models.motion.plan import MAX_SPEED_M_S
    from app.models.networks.model_registry import policy_of
    from app.models.policies.plugin.source import modules_beside
    from app.models.policies.registry import policy_names, require_servers
    from app.models.records.session import require_new_folder
    from app.views.reports.benchmark import contact_sheet, failures, table
    from app.views.reports.keypoints import keypoint_sheet, table_sheet

    if suite is Suite.SPEED:
        from app.views.cli.speed import bench_speed

        if (
            any((policy, goals, arms, only, gripper, weights, workers, ray, cell, printed))
            or speed is not None
            or world is not Engine.BUILTIN
        ):
            raise BadInput("The speed suite takes only --cases, --seed, --out and --json.")
        if out:
            require_new_folder(out)
        bench_speed(cases, seed, out, as_json)
        return
    policy = policy or ("keypoints" if suite is Suite.GARMENTS else "auto")
    if policy == "human":
        raise BadInput("The human policy takes clicks, so it cannot run a benchmark.")
    out = out or user_data_path("foldstation") / "benchmarks" / f"{datetime.now():%Y-%m-%d_%H-%M-%S_%f}_{suite}"
    require_new_folder(out)
    sheets: dict[Suite, Any] = {Suite.KEYPOINTS: keypoint_sheet, Suite.TABLES: table_sheet}
    acts = suite not in sheets
    if not acts and (cell is not None or speed is not None):
        raise BadInput(f"No arm moves in the {suite} suite; leave out --cell and --speed.")
    if speed is not None and not MIN_SPEED_M_S <= speed <= MAX_SPEED_M_S:
        raise BadInput(f"--speed must be from {MIN_SPEED_M_S} to {MAX_SPEED_M_S} m/s, not {speed:g}.")
    spec: str | Path | None = cell
    if cell is not None:
        # A file goes by `Path`, so that it reaches a cluster's nodes.
        spec = Path(cell).expanduser() if is_yaml(cell) else cell
        own = len(rehearsed_cell(spec)[0].manipulators)
        if arms not in (None, own):
            raise BadInput(f"The cell {cell} has {'one arm' if own == 1 else 'two arms'}; leave out --arms.")
        arms = own
    arms = arms or (1 if suite in (Suite.FLATTEN, Suite.CRUMPLED_FOLD) else 2)
    benchmark: Any
    if suite is Suite.KEYPOINTS:
        if policy not in (detectors := [name for name in policy_names() if policy_of(name) in ("auto", "keypoints")]):
            raise BadInput(f"The keypoints suite has no detector {policy!r}. {choices(policy, detectors)}")
        benchmark = KeypointBenchmark(goals, cases, seed, weights or detector_weights(policy, None))
    elif suite is Suite.TABLES:
        if weights or policy != "auto":
            raise BadInput(
                "The tables suite scores the perception that every policy shares; leave out --policy and --weights."
            )
        benchmark = TableBenchmark(goals, cases, seed)
    else:
        new_policy = policy_maker(policy, arms, weights)
        benchmark = Benchmark(
            suite,
            new_policy,
            goals,
            world,
            cases,
            seed,
            arms,
            only or (),
            gripper,
            modules_beside(policy),
            spec,
            speed,
            printed,
        )
        new_policy()  # so that a wrong name or file is reported before any work
        require_servers([policy])
    with progress_bar(suite, benchmark.total) as advance:
        for _ in benchmark.run(chosen_workers(workers, ray)):
            advance()
    summary = benchmark.summary()
    write_whole(out / "table.md", table(summary).encode())
    write_picture(out / "worst.png", sheets.get(suite, contact_sheet)(benchmark.outcomes))
    if acts:
        write_whole(out / "failures.md", failures(benchmark.outcomes).encode())
    say(f"The table and the worst cases are in {out}")
    result = {
        "summary": _nested({key: row.measured and row.measured.mean for key, row in summary.items()}),
        "intervals": _nested({key: row.measured and row.measured[1:] for key, row in summary.items()}),
        "do_nothing": _nested({key: row.idle for key, row in summary.items()}),
        "cases": [
            {"name": outcome.name, "group": outcome.group, **outcome.scores}
            | ({"problem": outcome.problem} if acts else {})
            for outcome in benchmark.outcomes
        ],
        "out": out,
    }
    print_result(result, as_json, table(summary))


def _nested(figures: dict[str, Any]) -> dict[str, Any]:
    nested: dict[str, Any] = {}
    for name, figure in figures.items():
        group, _, key = name.rpartition("/")
        (nested.setdefault(group, {}) if group else nested)[key] = figure
    return nested
