"""Hand-eye calibration of one arm: measured as the person chooses, or taken from another program's file."""

from functools import partial
from pathlib import Path

import numpy as np
from numpy.linalg import inv

from app.controllers.calibration.freedrive import by_hand, shoot_board, touch
from app.controllers.calibration.guide import NEXT, RECORD, Guide
from app.controllers.calibration.prompts import Answer, Choice, Entry
from app.controllers.calibration.touch_off import close_fingers
from app.hardware.arms.base import RobotSettings
from app.hardware.calibration.board import TARGETS
from app.hardware.calibration.hand_eye import (
    ADVISED_POSES,
    FEWEST_POSES,
    Fit,
    board_on_wrist,
    camera_on_wrist,
    require_variety,
)
from app.hardware.calibration.importers import Imported, Mount, SeveralPoses, read_camera_pose
from app.hardware.calibration.measurements import Measurements, Solution
from app.hardware.calibration.touches import touched_board
from app.hardware.calibration.validation import Slips
from app.hardware.cell_file import ArmSection
from app.models.arrays import Pose
from app.models.errors import BadInput
from app.models.layout import Placement

_LOOK, _CARRY, _TOUCH = Choice("Look at the board"), Choice("Carry the board"), Choice("Touch its corners")
_IMPORT = Choice("Import a file")
_VARIETY = f"Record about {ADVISED_POSES} poses: tilted by 20° to 30° to each side, and turned about the tool."


async def find_arm(guide: Guide, arm: str) -> None:
    if arm == guide.survey.carrier:
        text, ways = f"Find where the camera sits on the wrist of '{arm}'.", [_LOOK]
    else:
        text = f"Find where arm '{arm}' stands. Carrying the board is more exact, and touching its corners is quicker."
        ways = [_CARRY, _TOUCH]
    way = {_IMPORT: import_pose, _TOUCH: _touch_corners}.get(
        (await guide.ask(text, *ways, _IMPORT)).choice, _show_board
    )
    guide.survey.arms[arm].solution = await way(guide, arm)


async def _show_board(guide: Guide, arm: str) -> Solution:
    survey = guide.survey
    shots, carries_camera = survey.arms[arm].shots, arm == survey.carrier

    def solve() -> Solution:
        assert survey.board
        fit = (camera_on_wrist if carries_camera else board_on_wrist)(
            survey.board, [survey.view(arm, each) for each in shots]
        )
        return _agreeing(survey, arm, fit, f"{len(fit.residuals_mm)} poses")

    def advice() -> str:
        try:
            require_variety([each.base_from_tips[arm].matrix for each in shots])
        except BadInput as lack:
            return str(lack) if len(shots) >= FEWEST_POSES else ""
        return "These poses can determine the answer."

    if carries_camera:
        text = f"Lay the board on the table where it cannot slide. Guide arm '{arm}' to look at it from about 400 mm."
    else:
        text = f"Clamp or tape the board to the gripper of '{arm}', so that it cannot slip. Show it to the camera."
    async with by_hand(guide, arm, *(survey.arms.keys() - {arm})):
        return await guide.collect(
            f"{text} {_VARIETY}",
            shots,
            partial(shoot_board, guide),
            solve,
            advice,
            handwork=lambda lab: lab.show_board(arm, len(shots)),
        )


async def _touch_corners(guide: Guide, arm: str) -> Solution:
    survey, measured = guide.survey, guide.survey.arms[arm]

    def solve() -> Solution:
        assert survey.board and measured.board_at_rest
        if len(measured.corners_m) != len(TARGETS):
            raise BadInput(
                f"Record each of the {len(TARGETS)} numbered corners once; there are {len(measured.corners_m)}."
            )
        view = survey.view(arm, measured.board_at_rest)
        anchor_from_board = view.anchor_from_camera @ survey.board.locate(view.sighting)
        fit = touched_board(survey.board, anchor_from_board, np.array(measured.corners_m))
        return _agreeing(survey, arm, fit, "the board's corners")

    await close_fingers(guide)
    async with by_hand(guide, arm, *(survey.arms.keys() - {arm})):
        # Touches hold only for the board as it lay in their picture, so they are kept and dropped together.
        if not measured.corners_m:
            text = f"Lay the board on the table where it cannot slide, in full view and within reach of '{arm}'."
            measured.board_at_rest = await guide.insist(
                text, lambda answer: shoot_board(guide), RECORD, handwork=lambda lab: lab.lay_board()
            )
        text = (
            f"Touch the pattern's corners 1 to {len(TARGETS)} in order with the fingertips of '{arm}', recording each."
        )
        advice = "If the board has shifted, clear all and go back."
        return await guide.collect(
            text,
            measured.corners_m,
            partial(touch, guide, arm),
            solve,
            lambda: advice,
            handwork=lambda lab: lab.touch_corner(arm, len(measured.corners_m)),
        )


def _agreeing(survey: Measurements, arm: str, fit: Fit, method: str) -> Solution:
    pose = fit.pose if arm == survey.carrier else inv(fit.pose)
    survey.evidence(arm).require_agreement(survey.base_from_mount(arm) @ pose)
    return Solution(
        pose=Placement.of(pose), method=method, residuals_mm=fit.residuals_mm.tolist(), left_out=fit.left_out
    )


_FILE = Entry("Calibration file", is_file=True)
_CAMERA_IN_ROBOT, _MILLIMETRES, _BASE = "the camera's pose in the robot's frame", "millimetres", "the arm's base"
_DIRECTION = Entry("The matrix is", options=(_CAMERA_IN_ROBOT, "the robot's pose in the camera's frame"))
_UNIT = Entry("Its unit is", options=("metres", _MILLIMETRES))
_FRAME, _MATRIX = "The robot's frame is", "The camera's pose is"
_REFUSE = Choice("No, choose again")


async def import_pose(guide: Guide, arm: str) -> Solution | None:
    survey, section = guide.survey, guide.cell.layout.arms[arm]
    assert isinstance(section, ArmSection) and section.arm
    mount = Mount.WRIST if arm == survey.carrier else Mount.FIXED

    async def read(answer: Answer) -> tuple[Path, Imported]:
        path = answer.path(_FILE)
        try:
            imported = read_camera_pose(path)
        except SeveralPoses as several:
            which = Entry(_MATRIX, options=several.keys)
            said = await guide.ask(f"{several} Which is for arm '{arm}'?", NEXT, entries=[which])
            imported = read_camera_pose(path, said.values[_MATRIX] or None)
        if imported.mount not in (None, mount):
            raise BadInput(f"{path} is for a {imported.mount} camera, but arm '{arm}' needs one for a {mount} camera.")
        return path, imported

    text = "Give a file of easy_handeye's or airo's, or a 4×4 matrix in YAML, JSON, OpenCV's XML, text or .npy."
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
