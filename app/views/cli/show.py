"""`foldstation show`: what a session holds."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.views.cli.output import JsonOption, print_result

if TYPE_CHECKING:
    from app.models.records.summary import RecordedStep


def show(session: Annotated[Path, typer.Argument(help="A session's folder.")], as_json: JsonOption = False) -> None:
    """List what a session holds, also while it runs."""
    from app.models.records.summary import summarise

    summary = summarise(session)
    about = {"mode": summary.mode, "cell": summary.cell, "policy": summary.policy, "goal": summary.goal}
    ending = "Goal reached." if summary.reached else "Goal not reached."
    lines = [
        f"{session}: " + ", ".join(f"{key} {value}" for key, value in about.items() if value),
        *map(_line, summary.steps),
        ending if summary.complete else "Not complete: still running, or interrupted.",
    ]
    print_result(asdict(summary), as_json, "\n".join(lines))


def _line(step: RecordedStep) -> str:
    parts = [f"step {step.number}", f"sub-goal {step.subgoal + 1}", " and ".join(step.arms), step.outcome]
    if step.verdict:
        iou = step.verdict["iou"]
        parts.append(step.verdict["call"] + ("" if iou is None else f" at IoU {iou:.3f}"))
    if step.operator_call:
        parts.append(f"operator: {step.operator_call}")
    return " · ".join(parts)
