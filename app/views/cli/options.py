"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from app.models.errors import BadInput

CellOption = Annotated[
    str,
    Option("--cell", metavar="C", help="sim, sim-one-arm, a cell file, or a frame or a folder of frames to replay."),
]
RehearseOption = Annotated[
    bool, Option("--rehearse", help="Run a real cell's file, or an example such as ur5, with simulated devices.")
]
PolicyOption = Annotated[str, Option("--policy", metavar="P", help="A name, a Python file, or ws://HOST:PORT.")]
SeedOption = Annotated[int, Option("--seed", metavar="N", min=0, help="Draws the simulated towel's pose.")]
FixedGoalOption = Annotated[
    bool, Option("--fixed-goal", help="Keep the goal's table positions instead of aligning it to the cloth.")
]
IsClothOption = Annotated[
    bool, Option("--is-cloth", help="The first picture shows only cloth, however thick or rigid it looks.")
]
OutOption = Annotated[
    Path | None, Option("--out", metavar="DIR", help="A new folder for the session; else one in your data folder.")
]
RecordFpsOption = Annotated[
    int | None,
    Option("--record-fps", metavar="N", min=1, max=30, help="Record video and the arms' states during each action."),
]
WeightsOption = Annotated[
    Path | None, Option("--weights", metavar="FILE", help="From `foldstation train`, or an address's mapping file.")
]
WorkersOption = Annotated[
    int | None, Option("--workers", metavar="N", min=1, help="Processes to use; else one for each core.")
]
RayOption = Annotated[
    str | None, Option("--ray", metavar="ADDRESS", help="Use every core of the Ray cluster at this HOST:PORT.")
]


def chosen_workers(workers: int | None, ray: str | None) -> int | str | None:
    if workers and ray is not None:
        raise BadInput("--workers counts this machine's processes, and --ray uses a cluster's. Give only one.")
    return workers or ray
