"""The commands, with a policy at an address."""

import hashlib

import pytest

from app.controllers.studies.inputs import named_files, with_files
from app.hardware.building import build_cell
from app.models.errors import BadInput
from app.models.studies.store import StudyStore
from tests.command_line import command
from tests.policy_servers import answering, example_server


@pytest.fixture(scope="module")
def address():
    with example_server() as address:
        yield address


def test_predict_and_bench_ask_the_server(address, tmp_path):
    build_cell("sim").world.picture().save(tmp_path / "frame")
    assert len(command("predict", tmp_path / "frame", "half", "--policy", address)["moves"]) == 2
    (case,) = command("bench", "fold", "--policy", address, "--only", "diagonal", "--cases", 1)["cases"]
    assert case["success"]


def test_a_run_ends_with_the_servers_fault_and_moves_nothing(caplog):
    with answering(lambda *_: {"actions": [[0.0] * 10]}) as address:
        result = command("run", "half", "--policy", address, "--yes")
    assert (result["reached"], result["actions"]) == (False, 0)
    assert "'path'" in caplog.text


def test_a_study_names_a_server_by_its_address_and_freezes_its_mapping(address, tmp_path):
    (mapping := tmp_path / "small.yaml").write_text("pictures: {width_px: 320, height_px: 240}")
    (study := tmp_path / "study.yaml").write_text(
        f"name: Remote\ngoals: [half]\nrepeats: 1\npolicies:\n- policy: {address}\n  weights: small.yaml"
    )
    command("study", study, "--out", tmp_path / "out", "--workers", 1)
    result = command("report", tmp_path / "out")
    name, protocol = f"{address.removeprefix('ws://')} small", StudyStore.open(tmp_path / "out").protocol
    assert {row["policy"]: row["success"] for row in result["tables"]["folding"]} == {name: 1}
    assert protocol.sha256[name]["mapping"] == hashlib.sha256(mapping.read_bytes()).hexdigest()
    (entry,) = with_files(protocol, dict.fromkeys(named_files(protocol), tmp_path / "on a node.yaml")).study.policies
    assert (entry.policy, entry.weights) == (address, str(tmp_path / "on a node.yaml"))


def test_a_server_that_is_not_there_is_named_before_a_bench_or_a_study_begins(tmp_path):
    with answering(lambda *_: None, metadata="still loading") as address:
        (study := tmp_path / "study.yaml").write_text(f"name: Remote\ngoals: [half]\npolicies: ['{address}']")
        for arguments in (("bench", "fold", "--policy", address), ("study", study)):
            with pytest.raises(BadInput, match=f"{address} cannot be used: it reported an error: still loading"):
                command(*arguments, "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()
