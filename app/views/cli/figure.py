"""`foldstation figure`: a session's steps as a figure for print."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from app.views.cli.output import JsonOption, print_result

_PANELS = "camera, depth, goal, flow, pick, place, samples, graph, expected and result"


def figure(
    session: Annotated[Path, Argument(metavar="SESSION", help="A session's folder.")],
    out: Annotated[Path, Option(metavar="FILE", help="A new .pdf, .svg or .png.")],
    steps: Annotated[
        list[int] | None, Option("--step", metavar="N", help="A step to draw, from 1. Repeat it for more; else all.")
    ] = None,
    panels: Annotated[str | None, Option(metavar="A,B", help=f"Any of {_PANELS}, in their order.")] = None,
    width_mm: Annotated[float, Option(metavar="MM", help="88 fits a column, and 180 a page.")] = 88,
    as_json: JsonOption = False,
) -> None:
    """Draw a session's steps as a figure for a paper."""
    from app.models.records.recording import read_recording
    from app.views.reports.paper_figure import save_figure, usual_panels
    from app.views.reports.scenes import scenes_of_steps

    scenes = scenes_of_steps(read_recording(session), steps or ())
    names = usual_panels(scenes) if panels is None else panels.lower().replace(",", " ").split()
    save_figure(scenes, names, width_mm, out)
    print_result({"out": out, "panels": names}, as_json, f"Wrote {out}.")
