import asyncio
from importlib.resources import files

import numpy as np
import pytest
import yaml

from app.hardware.building import build_cell
from app.hardware.cell_file import read_cell_file
from app.models.errors import BadInput, DeviceFault
from app.models.geometry import transform
from app.models.layout import Mode, Placement

SIM = (files("app.resources") / "cells" / "sim.yaml").read_text()
UR = {"driver": "ur", "address": "127.0.0.9", "model": "ur5", "tip_m": [0, 0, 0.2], "payload_kg": 1}


@pytest.fixture
def write(tmp_path):
    def write(text):
        path = tmp_path / "my cell.YML"
        path.write_text(text)
        return path

    return write


def without_simulation(**more):
    cell = yaml.safe_load(SIM)
    del cell["simulated"], cell["speed_m_s"]
    return cell | more


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("speed_m_s: 0.25", "speed_m_s: 0.3", "speed_m_s: .*0.25, not 0.3"),
        ("separation_m", "seperation_m", "Did you mean 'separation_m'"),
        ("[-0.56, 0, 0]", "[-560, 0, 0]", "arms.left.table_from_base.position_m.0: .*millimetres"),
        ("[0.3, 0.3]", "[300, 300]", "simulated.towel_m.0: .*millimetres"),
        ("[0.15, 0.85]", "[0.85, 0.15]", "arms.left: reach_m"),
        ("[0.45, 0.4, 0.4]", "[0.45, -0.5, 0.4]", "workspace: low_m must lie below"),
        ("[-0.36, 0, 0.22]", "[-0.36, 0, 0.6]", "home.*'left' would leave the workspace"),
        ("simulated:", "camera: {driver: kinect}\nsimulated:", "'kinect' is not known.*realsense"),
        ("simulated:", "camera: {driver: realsense}\nsimulated:", "camera names a driver, but the cell is simulated"),
        ("simulated:", "empty_table: gone\nsimulated:", "empty_table: .*gone does not exist"),
        ("  right:", "  left:", "'left' is repeated"),
    ],
)
def test_a_fault_in_a_cell_file_is_named(write, old, new, words):
    with pytest.raises(BadInput, match=f"my cell.YML.*{words}"):
        read_cell_file(write(SIM.replace(old, new)))


def test_a_real_cell_names_every_driver(write):
    with pytest.raises(BadInput, match=r"arms\.left\.arm is missing"):
        read_cell_file(write(yaml.dump(without_simulation(camera={"driver": "realsense"}))))


def test_a_real_cell_is_built_from_its_drivers_and_locks_them_by_address(write):
    file = without_simulation(camera={"driver": "realsense"})
    for arm in file["arms"].values():
        arm |= {"arm": dict(UR), "gripper": {"driver": "robotiq"}}
    with pytest.raises(BadInput, match=r"both arms are the device .*127\.0\.0\.9"):
        read_cell_file(write(yaml.dump(file)))
    del file["arms"]["right"]
    cell = build_cell(write(yaml.dump(file)))
    assert cell.mode is Mode.LIVE
    assert any(UR["address"] in name for name in cell.lock_names)


def test_an_unknown_cell_lists_the_shipped_ones():
    with pytest.raises(BadInput, match="Did you mean 'sim-one-arm'"):
        read_cell_file("sim-onearm")


def test_frames_beside_the_cell_file_replay_at_the_default_speed_without_any_real_arm(write, tmp_path):
    frame = build_cell("sim").world.picture()
    frame.save(tmp_path / "frames" / "1")
    cell = without_simulation(camera={"driver": "frames", "path": "frames"}, empty_table="frames/1")
    cell["table_from_camera"] = {"position_m": [0, 0, 0.7], "rotation_deg": [180, 0, 0]}
    cell["arms"]["left"]["arm"] = UR
    cell = build_cell(write(yaml.dump(cell)))
    asyncio.run(cell.connect())
    captured = asyncio.run(cell.capture())
    assert (cell.mode, cell.layout.speed_m_s, cell.lock_names) == (Mode.REPLAY, 0.1, ())
    assert (captured.color == frame.color).all()
    assert (cell.empty_table.color == frame.color).all()
    np.testing.assert_allclose(transform(captured.table_from_camera, (0, 0.1, 0.7)), (0, -0.1, 0), atol=1e-9)


def test_a_placement_turns_about_x_then_y_then_z():
    matrix = Placement(position_m=(1, 0, 0), rotation_deg=(90, 0, 90)).matrix
    np.testing.assert_allclose(transform(matrix, np.eye(3)), [(1, 1, 0), (1, 0, 1), (2, 0, 0)], atol=1e-9)


def test_a_device_is_locked_until_it_is_let_go():
    first, second = build_cell("sim"), build_cell("sim")
    first.lock_names = second.lock_names = ("serial 1/2",)
    asyncio.run(first.connect())
    with pytest.raises(DeviceFault, match="serial 1/2 is in use"):
        asyncio.run(second.connect())
    assert second.latest() is None
    asyncio.run(first.disconnect())
    asyncio.run(second.connect())
    assert second.latest() is not None


def test_a_device_that_fails_to_connect_lets_go_of_the_rest():
    cell, other = build_cell("sim", paced=True), build_cell("sim")
    cell.lock_names = other.lock_names = ("serial",)

    async def fail():
        raise DeviceFault("No answer.")

    cell.manipulators[1].arm.connect = fail
    with pytest.raises(DeviceFault, match="No answer"):
        asyncio.run(cell.connect())
    asyncio.run(other.connect())
    assert not cell.camera._drawing.is_alive()
