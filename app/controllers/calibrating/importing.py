"""Taking a camera's pose from another program's file, and asking for what that file does not say."""

from pathlib import Path

import numpy as np
from numpy.linalg import inv

from app.controllers.calibrating.dialogue import Answer, Choice, Entry
from app.controllers.calibrating.guide import NEXT, Guide
from app.hardware.arms.robot import RobotSettings
from app.hardware.calibration.agreement import Slips
from app.hardware.calibration.formats import Imported, Mount, read_camera_pose
from app.hardware.calibration.survey import Solution
from app.hardware.cell_file import ArmSection
from app.models.arrays import Pose
from app.models.errors import BadInput
from app.models.layout import Placement

_FILE = Entry("Calibration file", is_file=True)
_CAMERA_IN_ROBOT, _MILLIMETRES, _BASE = "the camera's pose in the robot's frame", "millimetres", "the arm's base"
_DIRECTION = Entry("The matrix is", options=(_CAMERA_IN_ROBOT, "the robot's pose in the camera's frame"))
_UNIT = Entry("Its unit is", options=("metres", _MILLIMETRES))
_FRAME = "The robot's frame is"
_REFUSE = Choice("No, choose again")


async def import_pose(guide: Guide, arm: str) -> Solution | None:
    survey, section = guide.survey, guide.cell.layout.arms[arm]
    assert isinstance(section, ArmSection) and section.arm
    mount = Mount.WRIST if arm == survey.carrier else Mount.FIXED

    async def read(answer: Answer) -> tuple[Path, Imported]:
        imported = read_camera_pose(path := answer.path(_FILE))
        if imported.mount not in (None, mount):
            raise BadInput(f"{path} is for a {imported.mount} camera, but arm '{arm}' needs one for a {mount} camera.")
        return path, imported

    text = "Give an easy_handeye or easy_handeye2 file, an airo pose in JSON, or a 4×4 matrix as text or .npy."
    path, imported = await guide.insist(text, read, NEXT, entries=[_FILE])
    frames: dict[str, Pose] = _tool_frames(section) if mount is Mount.WRIST else {_BASE: np.eye(4)}
    mount_from_frame, given = await _as_meant(guide, imported, frames)
    has_base_link = mount is Mount.FIXED and section.arm.driver == "ur"
    readings = survey.evidence(arm).diagnose(given, survey.base_from_mount(arm) @ mount_from_frame, has_base_link)
    if not (slips := await _agreed(guide, path, readings)):
        return None
    method = " and ".join(slips.names)
    return Solution(
        pose=Placement.of(mount_from_frame @ slips.mended(given)),
        method=f"{path.name}, read as {method}" if method else path.name,
    )


async def _as_meant(guide: Guide, imported: Imported, frames: dict[str, Pose]) -> tuple[Pose, Pose]:
    """`mount_from_frame` and `frame_from_camera`, for the robot's frame that the file uses."""
    frame = Entry(_FRAME, options=list(frames))
    entries = [*([_DIRECTION, _UNIT] if imported.bare else []), *([] if imported.mount is Mount.FIXED else [frame])]
    if not entries:
        return frames[_BASE], imported.pose

    async def use(answer: Answer) -> tuple[Pose, Pose]:
        if unanswered := [each.label for each in entries if not answer.values[each.label]]:
            raise BadInput(f"Choose an answer to '{unanswered[0]}'.")
        said = answer.values
        slips = Slips(
            inverted=said.get(_DIRECTION.label, _CAMERA_IN_ROBOT) != _CAMERA_IN_ROBOT,
            millimetres=said.get(_UNIT.label) == _MILLIMETRES,
        )
        return frames[said[_FRAME]], slips.mended(imported.pose)

    notes = [f"It calls the robot's frame '{imported.tool_frame}'."] if imported.tool_frame else []
    return await guide.insist("The file does not say this.", use, NEXT, entries=entries, notes=notes)


async def _agreed(guide: Guide, path: Path, readings: list[Slips]) -> Slips | None:
    """A file is never mended unasked."""
    if not readings[0].names:
        return readings[0]
    ways = {Choice(f"Read it as {' and '.join(each.names)}"): each for each in readings}
    fits = ", or if it is ".join(" and ".join(each.names) for each in readings)
    text = f"As given, {path.name} does not agree with the table that the camera sees. It does if it is {fits}."
    notes = []
    if any(each.camera_link for each in readings):
        notes.append(
            "camera_link has x forward. On a D435 it is also 15 mm beside the lens, and that error would stay."
        )
    if any(each.base_link for each in readings):
        notes.append("ROS's base_link is a UR's base turned by 180°.")
    return ways.get((await guide.ask(text, *ways, _REFUSE, notes=notes)).choice)


def _tool_frames(section: ArmSection) -> dict[str, Pose]:
    """`tip_from_frame` for the frames in which a wrist camera is commonly given."""
    frames: dict[str, Pose] = {"the tip, between the fingers (TCP)": np.eye(4)}
    if isinstance(section.arm, RobotSettings):
        tip_from_flange = inv(section.arm.flange_from_tip)
        frames["the flange (tool0, link8)"] = tip_from_flange
        if section.arm.tip_turn_deg:
            tip_from_hand = np.eye(4)
            tip_from_hand[:3, 3] = tip_from_flange[:3, 3]
            frames["the flange, turned like the fingers (panda_hand)"] = tip_from_hand
    return frames
