"""`foldstation export`: sessions as data for other tools."""

import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from app.views.cli.output import JsonOption, print_result, progress_bar

if TYPE_CHECKING:
    from app.controllers.export import Writer


def export(
    sessions: Annotated[list[Path], Argument(metavar="SESSION...", help="Sessions, or folders of them.")],
    format_name: Annotated[str, Option("--format", metavar="F", help="mcap, lerobot, coco or csv.")],
    out: Annotated[Path, Option(metavar="PATH", help="A new file for mcap and csv; else a new or empty folder.")],
    fps: Annotated[
        int | None, Option(metavar="N", min=1, help="For lerobot: video and arm states, of sessions with --record-fps.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Write sessions in another tool's format."""
    from app.controllers.export import writer_of

    write_out(sessions, writer_of(format_name.lower(), fps), out, as_json)


def write_out(sessions: list[Path], write: Writer, out: Path, as_json: bool = False) -> None:
    from app.controllers import export
    from app.models.records.recording import read_recording

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a `kill` leaves as little as Ctrl-C does
    folders = (folder.resolve() for given in sessions for folder in export.sessions_in(given))
    recordings = [read_recording(folder) for folder in dict.fromkeys(folders)]
    with progress_bar("Turns", sum(len(each.turns) for each in recordings)) as advance:
        export.export(recordings, write, out, advance)
    print_result({"out": out, "sessions": len(recordings)}, as_json, f"Wrote {out}.")
