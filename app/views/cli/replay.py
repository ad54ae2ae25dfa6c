"""`foldstation replay`: the session browser, with no cell."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from app.views.cli.export import write_out


def replay(
    folder: Annotated[
        Path | None, Argument(metavar="[FOLDER]", help="A session, or a folder of them; else your data folder's.")
    ] = None,
    video: Annotated[
        Path | None, Option(metavar="FILE", help="Save the session as a new .mp4 or .webm, and open no window.")
    ] = None,
) -> None:
    """Look through recorded sessions. Nothing moves."""
    if folder and not folder.is_dir():
        raise BadParameter(f"{folder} is not a folder.")
    if video is None:
        from app.views.console.replay.alone import launch_replay

        launch_replay(folder)
    elif folder is None:
        raise BadParameter("Name the session to make a video of.")
    else:
        from app.views.reports.video import write_video

        write_out([folder], write_video, video)
