"""What keeps a rehearsed set-up apart from a real one, and the simulated lab that it measures."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from app.controllers.calibration.guide import Guide
from app.hardware.calibration.measurements import Measurements
from app.hardware.cell_file import CellFile, read_cell_file
from app.models.errors import BadInput
from app.models.files.config import as_yaml, read_yaml, validated
from app.models.files.writing import write_whole

if TYPE_CHECKING:
    from app.hardware.simulated.lab import SimulatedLab

REHEARSED = "rehearsed"
"""The cell file's key."""
_TRUTH = "simulated-lab.yaml"
_OF_THE_REAL_TABLE = {"marker", "empty_table"}


def was_rehearsed(survey: Measurements) -> bool:
    return bool(survey.settings.get(REHEARSED))


def require_no_real_work(guide: Guide) -> None:
    """Only what another rehearsal wrote may be written over."""
    try:
        spare = (not guide.path.exists() or read_cell_file(guide.path).rehearsed) and (
            not guide.survey_path.exists() or was_rehearsed(Measurements.load(guide.survey_path))
        )
    except BadInput:
        spare = False
    if not spare:
        raise BadInput(f"A rehearsal never replaces {guide.path}, or the poses kept for it. Give another name.")


def lay_out_lab(guide: Guide, like: CellFile) -> None:
    """Its poses are kept beside the survey, so that a set-up that is taken up again measures the same lab."""
    content = like.model_dump(mode="json", exclude_unset=True, exclude=_OF_THE_REAL_TABLE)
    write_whole(guide.folder / _TRUTH, as_yaml(content | {"measured": False, REHEARSED: True}))


def open_lab(folder: Path, settings: dict[str, Any]) -> SimulatedLab:
    """With the devices that the person has named."""
    from app.hardware.simulated.lab import SimulatedLab

    truth = read_yaml(folder / _TRUTH, CellFile).model_dump(mode="json", exclude_unset=True)
    for name, section in truth["arms"].items():
        section |= {key: settings["arms"][name][key] for key in ("arm", "gripper")}
    return SimulatedLab(validated(truth, CellFile, folder))
