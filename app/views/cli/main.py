"""The `foldstation` command. Commands import what is heavy only when they run, so that `--help` is instant."""

import atexit
import gc
import io
import os
import sys
from typing import Annotated

import typer

from app.models.errors import FoldstationError
from app.views.cli import (
    bench,
    calibrate,
    demos,
    doctor,
    export,
    figure,
    generate,
    keypoints,
    predict,
    replay,
    run,
    serve,
    show,
    study,
    train,
)
from app.views.cli.options import (
    CellOption,
    FixedGoalOption,
    OutOption,
    PolicyOption,
    RecordFpsOption,
    RehearseOption,
    SeedOption,
    WeightsOption,
)
from app.views.cli.output import say

_OBJECTS_PER_COLLECTION = 20_000

cli = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
cli.command()(run.run)
cli.command()(predict.predict)
cli.command()(keypoints.keypoints)
cli.command()(show.show)
cli.command()(replay.replay)
cli.command()(export.export)
cli.command()(figure.figure)
cli.command()(calibrate.calibrate)
cli.command()(doctor.doctor)
cli.command()(bench.bench)
cli.command()(generate.generate)
cli.command()(train.train)
cli.command()(study.study)
cli.command()(study.report)
cli.command()(demos.demos)
cli.command()(serve.serve)


@cli.callback(invoke_without_command=True)
def console(
    context: typer.Context,
    cell: CellOption = "sim",
    rehearse: RehearseOption = False,
    goal: Annotated[
        str | None, typer.Option(metavar="G", help="A built-in name, a recipe, a picture, a frame or a folder.")
    ] = None,
    out: OutOption = None,
    policy: PolicyOption = "flow",
    weights: WeightsOption = None,
    seed: SeedOption = 0,
    fixed_goal: FixedGoalOption = False,
    record_fps: RecordFpsOption = None,
) -> None:
    """Fold cloth with robots. Without a command, opens the console."""
    if command := context.invoked_subcommand:
        # Left alone, `--cell C run GOAL` would quietly run on another cell.
        if any(context.params[option.name] != option.default for option in context.command.params if option.name):
            raise typer.BadParameter(f"Put options after the command: foldstation {command} ...")
        return
    from app.hardware.cell_file import read_cell_file
    from app.models.records.motion import Sampling
    from app.models.records.session import require_new_folder
    from app.views.console.launch import launch

    read_cell_file(cell).mode_when(rehearse)
    if out:
        require_new_folder(out)
    raise typer.Exit(
        launch(
            cell=cell,
            rehearse=rehearse,
            goal=goal,
            out=out,
            policy=policy,
            weights=weights,
            seed=seed,
            fixed_goal=fixed_goal,
            sampling=Sampling(record_fps) if record_fps else None,
        )
    )


def prepare() -> None:
    """Before any heavy import."""
    # By default, imports set off full collections that take a tenth of their time, and each stall a window for 100 ms.
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)  # or the last collection searches all of torch
    # Numeric threads that spin while they wait make a decision many times slower as soon as a core is busy.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def main() -> None:
    prepare()
    if sys.platform == "win32" and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a pipe would get a code page that lacks arrows
    try:
        cli()
    except FoldstationError as error:
        say(f"Error: {error}")
        sys.exit(2)


if __name__ == "__main__":
    main()
