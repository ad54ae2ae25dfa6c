"""What is known of the episode folders of SSFold's and DRAPER's robot code, which have no camera file.

SSFold: `{t}_rgb.png`, `{t}_ir.png` and `{t}_depth.npy`. DRAPER: `step_{t}/` with `rgb.png`, `mask.png` and a
`depth.png` stretched over 8 bits, and the same below `goals/`.
"""

import re
from pathlib import Path

from app.models.camera import Intrinsics
from app.models.files.frame_files import COLOR, INFRARED, FrameFiles

SSFOLD_LENS = Intrinsics(640, 480, 605.0, 605.0, 329.1, 243.4)
"""Of the authors' camera."""


def is_ssfold(files: FrameFiles) -> bool:
    color = files.first(COLOR)
    return bool(color and re.fullmatch(r"\d+_rgb", color.stem.lower())) and INFRARED in files.parts


def is_draper(folder: Path) -> bool:
    return bool(re.fullmatch(r"step_\d+", folder.name)) and (folder / "rgb.png").exists()


def opens_episode(frame: Path) -> bool:
    return frame.stem.lower() == "0_rgb" or (frame.name == "step_0" and is_draper(frame))


def flat_picture(frame: Path) -> Path | None:
    """DRAPER pictures the flat cloth before each trial."""
    step = frame.absolute() if frame.is_dir() else frame.absolute().parent
    found = (folder / "goals" / "step_0" for folder in step.parents[:2] if is_draper(step))
    return next(filter(is_draper, found), None)
