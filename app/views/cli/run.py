"""`foldstation run`: a session without a window."""

import sys
from dataclasses import asdict
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from app.models.errors import BadInput
from app.views.cli.options import (
    CellOption,
    FixedGoalOption,
    IsClothOption,
    OutOption,
    PolicyOption,
    RecordFpsOption,
    RehearseOption,
    SeedOption,
    WeightsOption,
)
from app.views.cli.output import JsonOption, print_result, say

if TYPE_CHECKING:
    from app.controllers.loop.state import ConfirmedAction


class Start(StrEnum):
    FLAT = "flat"
    CRUMPLED = "crumpled"


def run(
    goal: Annotated[str, typer.Argument(help="A built-in name, a recipe, a picture, a frame or a folder of them.")],
    cell: CellOption = "sim",
    rehearse: RehearseOption = False,
    policy: PolicyOption = "flow",
    weights: WeightsOption = None,
    seed: SeedOption = 0,
    start: Annotated[Start, typer.Option(help="How the cloth lies at first.")] = Start.FLAT,
    cloth_size: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="M M", help="A towel's sides in metres, in place of a first picture of it lying flat."),
    ] = None,
    yes: Annotated[
        bool, typer.Option("--yes", help="Do not ask before each action. A real cell still asks once.")
    ] = False,
    out: OutOption = None,
    record_fps: RecordFpsOption = None,
    fixed_goal: FixedGoalOption = False,
    is_cloth: IsClothOption = False,
    depth_scale_m: Annotated[
        float | None, typer.Option(metavar="M", help="The depth unit of stored frames that do not give one.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Flatten or fold to a goal without a window, and record the session."""
    if policy == "human":
        raise BadInput("The human policy takes clicks: open the console with `foldstation --policy human`.")
    from app.controllers.options import Options
    from app.controllers.running import run_goal
    from app.models.layout import Mode
    from app.models.records.motion import Sampling

    options = Options(
        cell=cell,
        rehearse=rehearse,
        goal=goal,
        policy=policy,
        weights=weights,
        seed=seed,
        start=start,
        towel_m=cloth_size,
        fixed_goal=fixed_goal,
        is_cloth=is_cloth,
        depth_scale_m=depth_scale_m,
        out=out,
        sampling=Sampling(record_fps) if record_fps else None,
    )
    result = run_goal(
        options,
        ask=_ask if sys.stdin and sys.stdin.isatty() else None,
        ask_each=not yes,
        on_step=_tell,
    )
    if result.problem:
        say(result.problem)
    elif result.live_end:
        say(str(result.live_end))
    where = " in REHEARSAL" if result.mode is Mode.REHEARSAL else ""
    rehearsal = {"mode": result.mode, "live_end": result.live_end and asdict(result.live_end)} if rehearse else {}
    ending = "Reached" if result.reached else "Did not reach"
    overlap = "" if result.iou is None else f", IoU {result.iou:.3f}"
    print_result(
        {"reached": result.reached, "actions": result.actions, "iou": result.iou, "session": result.session}
        | {"given_up": list(result.given_up), "motion_s": result.motion_s}
        | rehearsal,
        as_json,
        f"{ending} {goal}{where}. Actions: {result.actions}{overlap}. Session: {result.session}",
    )
    raise typer.Exit(0 if result.reached else 1)


def _tell(step: ConfirmedAction) -> None:
    if step.before and step.before.doubt:
        say(step.before.doubt)
    say(f"step {step.number} done")


def _ask(question: str) -> bool:
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    # Unbuffered: after Ctrl-C, a thread that still held the lock of sys.stdin would abort the interpreter's exit.
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as terminal:
        return terminal.readline().strip().lower() in (b"y", b"yes")
