import asyncio
import json
import shutil

import numpy as np
import pytest
import yaml
from numpy.linalg import inv

from app.controllers.calibration.guide import Guide
from app.controllers.calibration.wizard import set_up
from app.hardware.building import build_cell
from app.hardware.cameras.realsense import RealSenseSettings
from app.hardware.cell_file import read_cell_file
from app.hardware.gate import Gate
from app.hardware.simulated.lab import MARKER_M
from app.models.errors import DeviceFault, UnsafeMotion
from app.models.frame import Frame
from tests.lab import Lab, Person
from tests.rigs.rig import wait_until
from tests.rigs.ur import UrRig
from tests.studio import errors, marker, pose


class Scripted(Person):
    """Departs from the usual answer once for each cue, in order. A deed gives the label to choose, or None to quit."""

    def __init__(self, *arguments, script=(), **options):
        super().__init__(*arguments, **options)
        self.script, self.guide = list(script), Guide(self)

    def respond(self, words):
        if self.script and self.script[0][0] in words:
            self.heard.append(words)
            deed = self.script.pop(0)[1]
            return deed() if callable(deed) else deed
        return super().respond(words)

    async def ask(self, question):
        if self.guide.connected and any(arm.guiding for arm in self.lab.arms.values()):
            assert not self.guide.gate.armed
        answer = await super().ask(question)
        await asyncio.sleep(0)
        return answer

    def run(self, start):
        outcome = asyncio.run(set_up(self.guide, str(start)))
        assert not self.script
        return outcome

    def was_told(self, text):
        return any(text in words for words in self.heard)


def assert_hovered(person, within_mm=2):
    assert list(person.misses_mm) == list(person.lab.arms)
    for miss_mm in person.misses_mm.values():
        assert np.linalg.norm(miss_mm - (0, 0, 20)) < within_mm


@pytest.fixture(scope="module")
def measured_ur5(tmp_path_factory):
    """The folder of a set-up that was left just before its hand-eye calibration."""
    folder = tmp_path_factory.mktemp("ur5")
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("FOLDSTATION_LOCKS", str(tmp_path_factory.mktemp("locks")))
        Scripted(Lab("ur5", monkeypatch), folder / "lab.yaml", script=[("Find where", None)]).run("ur5")
    return folder


@pytest.fixture
def path(tmp_path, measured_ur5):
    return shutil.copytree(measured_ur5, tmp_path / "Müller lab") / "lab.yaml"


@pytest.fixture
def lab(monkeypatch):
    return Lab("ur5", monkeypatch)


@pytest.mark.parametrize("way", ["Touch its corners", "Carry the board"])
def test_two_pandas_with_a_wrist_camera_end_over_the_same_point(tmp_path, monkeypatch, way):
    lab = Lab("two-pandas", monkeypatch)
    person = Scripted(lab, tmp_path / "lab.yaml", way)
    outcome = person.run("two-pandas")
    file = read_cell_file(outcome.cell)
    assert outcome.hovered and file.marker
    assert_hovered(person)
    error_mm, error_deg = errors(file.wrist_camera.tip_from_camera.matrix, lab.mount_from_camera)
    assert error_mm < 2 and error_deg < 0.3
    left, right = (arm.table_from_base.matrix for arm in file.arms.values())
    error_mm, error_deg = errors(inv(left) @ right, inv(lab.table_from_base["left"]) @ lab.table_from_base["right"])
    assert error_mm < 3 and error_deg < 0.3
    assert file.arms["left"].picture.joints_deg == lab.file.arms["left"].picture.joints_deg


def test_too_few_poses_are_refused_and_kept_for_the_next_run(lab, path):
    first = Scripted(lab, path, script=[("Recorded: 4", "Done"), ("Add 2 more", None)])
    assert first.run("ur5").cell is None and not path.exists()
    second = Scripted(lab, path, script=[("lay a coin", None)])
    assert second.run("ur5").arms["ur5"].method == "8 poses"
    assert lab.pictures == 8 and not second.was_told("to its home")


def test_a_new_calibration_keeps_the_old_file_and_the_labs_own_settings(lab, path):
    Scripted(lab, path, script=[("lay a coin", None)]).run("ur5")
    content = yaml.safe_load(path.read_text())
    assert list(content["obstacles"]) == ["camera"]
    post = {"low_m": [0.5, 0.3, 0], "high_m": [0.52, 0.32, 1]}
    path.write_text(old := "# Ours.\n" + yaml.safe_dump(content | {"speed_m_s": 0.07, "obstacles": {"post": post}}))
    before = read_cell_file(path)
    lab.mount_from_camera = pose((0.03, 0, 0)) @ lab.mount_from_camera
    person = Scripted(lab, path, script=[("Poses for this cell", "The camera has moved")])
    outcome = person.run(path)
    after = read_cell_file(path)
    assert outcome.old_cell.read_text() == old and before.empty_table.exists()
    assert after.speed_m_s == 0.07 and not person.was_told("just touch")
    from_base_m = [np.subtract(each.obstacles["post"].low_m[:2], each.arms["ur5"].base_m) for each in (before, after)]
    assert from_base_m[1] == pytest.approx(from_base_m[0], abs=0.003)
    assert_hovered(person)


def test_an_imported_inverse_is_named_and_mended_only_with_consent(lab, path):
    np.save(matrix := path.with_name("pose.npy"), inv(lab.mount_from_camera) @ lab.table_from_base["ur5"])
    script = [("It does if it is inverted", "No, choose again"), ("It does if it is inverted", "Read it as inverted")]
    person = Scripted(lab, path, "Import a file", script=script)
    person.typed |= {
        "Calibration file": str(matrix),
        "The matrix is": "the camera's pose in the robot's frame",
        "Its unit is": "metres",
        "The robot's frame is": "the arm's base",
    }
    assert person.run("ur5").arms["ur5"].method == "pose.npy, read as inverted"
    assert_hovered(person)


def test_a_wrist_camera_is_imported_from_the_frame_that_the_person_names(tmp_path, monkeypatch):
    lab = Lab("panda", monkeypatch)
    np.savetxt(matrix := tmp_path / "hand.txt", pose((0, 0, 0.1129)) @ lab.mount_from_camera)

    def name_the_hand():
        person.typed["The robot's frame is"] = "the flange, turned like the fingers (panda_hand)"
        return "Import a file"

    person = Scripted(lab, tmp_path / "lab.yaml", "Import a file", script=[("off the plane", name_the_hand)])
    person.typed |= {
        "Calibration file": str(matrix),
        "The matrix is": "the camera's pose in the robot's frame",
        "Its unit is": "metres",
        "The robot's frame is": "the tip, between the fingers (TCP)",
    }
    person.run("panda")
    assert_hovered(person)


def test_a_lens_from_ros_is_used_for_the_table_and_written_to_the_cell_file(lab, tmp_path):
    info = {"image_width": 1696, "image_height": 960, "distortion_coefficients": {"data": [0, 0, 0, 0, 0]}}
    info["camera_matrix"] = {"data": [1214, 0, 852.5, 0, 1212, 474.5, 0, 0, 1]}
    (tmp_path / "info.yaml").write_text(yaml.safe_dump(info))
    person = Scripted(lab, tmp_path / "lab.yaml", "Touch its corners", script=[("lay a coin", None)])
    person.typed["Lens file, if you calibrated the lens"] = str(tmp_path / "info.yaml")
    file = read_cell_file(person.run("ur5").cell)
    assert (file.lens.fx, Frame.load(file.empty_table).intrinsics.fx) == (1214, 607)


def test_no_arm_moves_without_consent_for_that_motion(lab, path):
    script = [
        ("emergency stop", "Not now"),
        ("not proven", "Try again"),
        ("Stand clear", "Not now"),
        ("not proven", "Finish"),
    ]
    outcome = Scripted(lab, path, script=script).run("ur5")
    assert outcome.cell == path and not outcome.hovered
    assert lab.arms["ur5"].commands == 0


def test_the_first_motion_follows_the_obstacles_is_slow_and_only_its_proof_lets_the_cell_be_armed(lab, path):
    def look_at_the_file():
        assert "measured: false" in read_cell_file(path).lacks_measurement() and lab.arms["ur5"].commands == 0
        return "Arm the cell"

    person = Scripted(lab, path, script=[("give a box around", "Add this box"), ("by themselves", look_at_the_file)])
    file = read_cell_file(person.run("ur5").cell)
    assert 0.02 < lab.arms["ur5"].fastest_m_s < 0.0301 and file.speed_m_s == 0.1
    assert file.obstacles["camera"].low_m[2] < file.table_from_camera.position_m[2] < file.obstacles["camera"].high_m[2]
    assert file.lacks_measurement() is None


def test_a_hover_that_misses_leaves_a_cell_that_cannot_be_armed(lab, path):
    Scripted(lab, path, script=[("over the point?", "It misses"), ("not proven", "Finish")]).run("ur5")
    with pytest.raises(UnsafeMotion, match="cannot be armed"):
        Gate(build_cell(path)).arm()


def test_an_arm_stays_stiff_until_the_person_agrees_and_no_floor_is_touched_with_open_fingers(lab, tmp_path):
    def record_where_it_stands():
        assert not lab.arms["ur5"].guiding
        return "Record"

    script = [("will go limp", "Leave it stiff"), ("to its home", record_where_it_stands)]
    script += [("fingers must be closed", "Not now"), ("Open fingers end short", "Arm the cell")]
    script += [("fingers will close", "Not now"), ("Open fingers end short", None)]
    person = Scripted(lab, tmp_path / "new.yaml", script=script)
    person.run("ur5")
    assert not person.was_told("just touch")


def test_a_stop_voids_the_open_question_and_latches(lab, path):
    def stop_then_agree():
        person.guide.stop()
        return "Move"

    person = Scripted(lab, path, script=[("Stand clear", stop_then_agree), ("Every arm is stopped", None)])
    person.run("ur5")
    assert lab.arms["ur5"].commands == 0


def test_a_fault_loses_no_pose(lab, path):
    def trip():
        lab.arms["ur5"].fault = "A protective stop."
        return "Record"

    script = [("Recorded: 3", trip), ("A protective stop.", "Release the stop"), ("Recorded: 3", None)]
    Scripted(lab, path, script=script).run("ur5")
    survey = json.loads(path.with_name("lab.calibration").joinpath("survey.json").read_text())
    assert len(survey["arms"]["ur5"]["shots"]) == 3


def test_a_picture_taken_while_the_arm_moves_is_not_recorded(lab, path, monkeypatch):
    async def shaky(capture=lab.capture):
        lab.arms["ur5"].put(lab.arms["ur5"].state().joints_rad + 0.003)
        return await capture()

    monkeypatch.setattr(lab, "capture", shaky)
    person = Scripted(lab, path, script=[("moved while the picture was taken", None)])
    person.run("ur5")
    assert "Recorded: 0" in person.heard[-1]


def test_a_home_over_the_table_is_pointed_out(lab, path):
    def teach_badly():
        lab.guide("ur5", lab.upright("ur5", (0, 0, 0.25)))
        return "Record"

    script = [("residuals", "Go back…"), ("to its home", teach_badly), ("hides part of the area", None)]
    person = Scripted(lab, path, script=script)
    person.typed["Do again"] = "The home of 'ur5'"
    person.run("ur5")
    assert sum("hides part" in words for words in person.heard) == 1


def test_a_device_that_does_not_connect_is_reported_and_tried_only_when_asked(lab, path, monkeypatch):
    attempts = []

    async def unplugged():
        attempts.append(1)
        raise DeviceFault("No camera is plugged in.")

    monkeypatch.setattr(lab, "connect", unplugged)
    Scripted(lab, path, script=[("No camera is plugged in", "Try again"), ("No camera is plugged in", None)]).run("ur5")
    assert len(attempts) == 2


@pytest.mark.parametrize(
    ("label", "text", "problem"),
    [
        ("Arm 'ur5': address", "", "give the robot's IP address"),
        ("Arm 'ur5': address", "robot", "arms.ur5.arm.address"),
        ("Arm 'ur5': fingertips from the flange (mm)", "0.16", "from 10 to 600, not '0.16'"),
        ("Arm 'ur5': payload (kg)", "11", "a ur5 carries at most 5 kg"),
        ("Lens file, if you calibrated the lens", "absent.yaml", "absent.yaml: No such file"),
        ("Width of the printed pattern (mm)", "22.4", "from 100 to 1000"),
    ],
)
def test_what_is_typed_wrongly_is_named_and_asked_again(lab, tmp_path, label, text, problem):
    person = Scripted(lab, tmp_path / "new.yaml", script=[(problem, None)])
    person.typed[label] = text
    assert person.run("ur5").cell is None


@pytest.mark.sdk
def test_a_real_ur_client_is_free_for_hands_and_closes_its_fingers_through_the_gate(tmp_path, monkeypatch):
    with pytest.MonkeyPatch.context() as stand_ins:
        camera = Lab("ur5", stand_ins)
    camera.sheets = [marker(*MARKER_M[:2])]
    monkeypatch.setattr(RealSenseSettings, "build", lambda _: camera)
    with UrRig("ur5") as rig:

        def once(guiding, label):
            return lambda: wait_until(lambda: rig.status()["guiding"] == guiding) and label

        script = [("its home", once(True, "Record")), ("Clear the table", "Record")]
        script += [("fingers will close", once(False, "Move")), ("just touch the table", once(True, None))]
        person = Scripted(camera, tmp_path / "lab.yaml", script=script)
        person.typed["Arm 'ur5': address"] = rig.address
        person.run("ur5")
        status = rig.status()
    assert status["opening_m"] < 0.002 and not (status["moves"] or status["guiding"])
