"""From a cell file to the cell, not yet connected."""

from pathlib import Path

from app.hardware.calibration.intrinsics import CameraWithLens
from app.hardware.calibration.marker import MarkerWatch
from app.hardware.cell import Cell, WallClock
from app.hardware.cell_file import DEFAULT_CELL, CellFile, read_cell_file
from app.hardware.manipulator import Manipulator
from app.hardware.simulated.arms import simulated_manipulators
from app.models.errors import BadInput
from app.models.frame import load_with_spare_unit
from app.models.layout import MIN_SPEED_M_S, Mode
from app.models.motion.plan import MAX_SPEED_M_S


def build_cell(
    spec: str | Path | None,
    seed: int = 0,
    paced: bool = False,
    depth_scale_m: float | None = None,
    rehearse: bool = False,
    speed_m_s: float | None = None,
) -> Cell:
    """`spec` is what `read_cell_file` takes. This imports drivers or the simulator, which is slow.

    With `rehearse` it is a `SimulatedCell`, whatever the file names. `speed_m_s` replaces the file's.
    """
    file = read_cell_file(spec, depth_scale_m)
    if speed_m_s is not None:
        if not MIN_SPEED_M_S <= speed_m_s <= MAX_SPEED_M_S:
            raise BadInput(f"The speed must be from {MIN_SPEED_M_S} to {MAX_SPEED_M_S} m/s, not {speed_m_s:g}.")
        file = file.model_copy(update={"speed_m_s": speed_m_s})
    return cell_from(Path(spec or DEFAULT_CELL).stem, file, seed, paced, depth_scale_m, rehearse)


def cell_from(
    name: str,
    file: CellFile,
    seed: int = 0,
    paced: bool = False,
    depth_scale_m: float | None = None,
    rehearse: bool = False,
) -> Cell:
    mode = file.mode_when(rehearse)
    if not mode.is_simulated:
        return calibrated(cell_with_camera(name, file), file, depth_scale_m)
    from app.hardware.simulated.cell import cell_with_towel

    cell = cell_with_towel(name, file, seed, paced)
    # A rehearsal has its camera where the file has it. The marker and the empty table's picture are the real table's.
    return cell if mode is Mode.REHEARSAL else calibrated(cell, file, depth_scale_m)


def calibrated(cell: Cell, file: CellFile, depth_scale_m: float | None = None) -> Cell:
    """The cell, with all that its file says of the camera's place and of the table."""
    if file.table_from_camera:
        cell.table_from_camera = file.table_from_camera.matrix
    if file.wrist_camera:
        carrier = cell.manipulators[list(file.arms).index(file.wrist_camera.arm)]
        carrier.tip_from_camera = file.wrist_camera.tip_from_camera.matrix
    if file.marker:
        cell.check_picture = MarkerWatch(file.marker).check
    if file.empty_table:
        cell.empty_table = load_with_spare_unit(file.empty_table, depth_scale_m)
    return cell


def cell_with_camera(name: str, file: CellFile) -> Cell:
    assert file.camera
    clock, live = WallClock(), file.mode is Mode.LIVE
    locks = {device.lock_name for device in file.devices.values() if live and device and device.lock_name}
    return Cell(
        name=name,
        mode=file.mode,
        layout=file,
        clock=clock,
        camera=CameraWithLens(file.camera.build(), file.lens) if live and file.lens else file.camera.build(),
        # A replay plans for stand-ins, so that no real arm is so much as connected.
        manipulators=_real_manipulators(file) if live else simulated_manipulators(file, clock),
        unmeasured=file.lacks_measurement() if live else None,
        arming_notes=tuple(
            f"Arm '{name}' is guarded by {note}."
            for name, section in file.arms.items()
            if live and section.arm and (note := section.arm.arming_note())
        ),
        lock_names=tuple(sorted(locks)),
    )


def _real_manipulators(file: CellFile) -> tuple[Manipulator, ...]:
    manipulators = {}
    for name, section in file.arms.items():
        assert section.arm and section.gripper
        arm, kinematics = section.arm.build(), section.checked_kinematics(name)
        manipulators[name] = Manipulator(name, section, arm, section.gripper.build(arm), kinematics)
    return tuple(manipulators.values())
