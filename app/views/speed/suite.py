"""The speed suite's parts in order, and the figures that are drawn from their timings."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from app.views.speed import library, programs
from app.views.speed.inputs import LIVE, PHOTO, SMALL, Inputs, pixels
from app.views.speed.timing import Timing

ACTIONS = 100
PARTS = (
    library.folds,
    library.networks,
    library.pictures,
    library.garments,
    library.sessions,
    library.figures,
    programs.commands,
    programs.console,
    programs.long_run,
)
_GROWTH = "at most 1"


class Timed(NamedTuple):
    value: float | None
    target: str


def summary(timings: Sequence[Timing], inputs: Inputs) -> dict[str, Timed]:
    def every(job: str, input: str = "", interface: str = "python") -> list[Timing]:
        return [each for each in timings if (each.interface, each.job) == (interface, job) and input in each.input]

    def least_ms(job: str, input: str = "", interface: str = "python") -> float:
        return min(each.ms for each in every(job, input, interface))

    few, many = (f"{count} particles" for count in library.PARTICLES)
    working = [each for each in timings if each.fps is not None and each.job != "loading"]
    earlier, later = (each.peak_mb or 0 for each in every("an action of a long run"))
    mujoco = least_ms("fold in MuJoCo") / least_ms("fold", few) if library.HAS_MUJOCO else None
    paper = least_ms("flow-paper's networks") / least_ms("flow's networks", "batch of 1")
    figures = {
        "simulator_vs_mujoco": Timed(mujoco, "at least 50"),
        "network_vs_paper": Timed(paper, "at least 2"),
        "frame_to_proposal_ms": Timed(least_ms("frame to proposal", pixels(LIVE)), "at most 30"),
        "default_proposal_ms": Timed(least_ms("new cloth to proposal, with the twin"), "at most 100"),
        "keypoints_ms": Timed(least_ms("keypoints", "synthetic"), "at most 30"),
        "console_fps": Timed(min(each.fps or 0 for each in working), "30, the camera's"),
        "stall_ms": Timed(max(each.stall_ms or 0 for each in working), "at most 50"),
        "loading_stall_ms": Timed(every("loading", interface="console")[0].stall_ms, "at most 50"),
        "startup_s": Timed(least_ms("first live frame", interface="console") / 1000, "at most 1.5"),
        "help_s": Timed(least_ms("--help", interface="command line") / 1000, "at most 0.3"),
        "memory_mb": Timed(max(earlier, later), "under 1,500"),
        "memory_rise_mb": Timed(later - earlier, "near 0"),
    }
    for name, job, usual, large, factor in (
        ("pixels", "frame to proposal", pixels(SMALL), pixels(PHOTO), prod(PHOTO) / prod(SMALL)),
        ("particles", "fold", few, many, library.PARTICLES[1] / library.PARTICLES[0]),
        ("steps", "read", f"{inputs.steps[1]} steps", f"{inputs.steps[2]} steps", 10),
    ):
        one, other = (next(each for each in every(job) if each.input == input) for input in (usual, large))
        assert one.peak_mb and other.peak_mb
        figures[f"time_growth_{name}"] = Timed(other.ms / one.ms / factor, _GROWTH)
        figures[f"memory_growth_{name}"] = Timed(other.peak_mb / one.peak_mb / factor, _GROWTH)
    return figures
