import csv
import json
import re
import shutil
from html.parser import HTMLParser
from pathlib import Path

import pytest

from app.controllers.loop import station
from app.controllers.studies import protocol
from app.models.errors import BadInput
from app.models.records.tags import set_tag
from app.models.studies.store import StudyStore
from tests.command_line import command
from tests.mirror_policy import MirrorPolicy
from tests.own_policies import policy_file

STORED = Path(__file__).parents[2] / "models/studies/study-v1"
TYPED = r'=cmd|<script src="x">& 100%_é \input{a}'


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(STORED, tmp_path / "une étude")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.texts = set(), [], []
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.texts.append(text)


def test_a_study_of_the_first_version_is_reported_with_its_tags(stored):
    set_tag(stored / "trials/00002-001", "pick")
    result = command("report", stored)
    assert {row["policy"]: row["success"] for row in result["tables"]["folding"]} == {"mirror": 1, "idle": 0}
    assert result["tables"]["failures"] == [{"policy": "idle", "failures": 1, "pick": 1}]
    page = Page(result["report"])
    assert {"img", "polyline"} <= page.tags and all(each.startswith("data:") for each in page.addresses)
    with pytest.raises(BadInput, match="exists already"):
        command("report", stored, "--out", result["report"])


@pytest.mark.parametrize("name", ["study", "report"])
def test_a_newer_version_is_refused_by_name_and_left_untouched(stored, name):
    (stored / "protocol.json").write_text(json.dumps({"version": 2, "arms": "many"}))
    before = contents(stored)
    with pytest.raises(BadInput, match=r"protocol\.json.*version 2"):
        command(name, stored)
    assert contents(stored) == before


def test_what_users_typed_stays_text(stored, tmp_path):
    protocol = stored / "protocol.json"
    protocol.write_text(protocol.read_text().replace('"idle"', json.dumps(TYPED)))
    page = Page(command("report", stored, "--out", tmp_path / "out")["report"])
    assert TYPED in page.texts and "script" not in page.tags
    with (tmp_path / "out/folding.csv").open(encoding="utf-8-sig") as file:
        assert [row["policy"] for row in csv.DictReader(file)] == ["mirror", f"'{TYPED}"]
    _, _, line = (each for each in (tmp_path / "out/folding.tex").read_text().splitlines() if each.endswith(r"\\"))
    assert r"\input" not in line and not re.search(r"(?<!\\)[%_]", line) and r"\&" in line


def test_the_command_runs_the_policies_and_leaves_the_people(tmp_path, monkeypatch):
    monkeypatch.setattr(station, "load_policy", lambda *_, **__: MirrorPolicy())
    monkeypatch.setattr(protocol, "_sha256", lambda *_: {})
    (study := tmp_path / "a.yaml").write_text("{name: A, policies: [flow, human], goals: [diagonal], repeats: 1}")
    arguments = "study", study, "--out", (out := tmp_path / "out"), "--workers", 1
    assert "at most 3 actions" in command(*arguments, "--check")["protocol"]["Goal diagonal"] and not out.exists()
    first, before = command(*arguments), contents(out)
    assert (first["trials"], first["done"], first["complete"]) == (3, 1, False)
    assert command(*arguments) == first and contents(out) == before
    with pytest.raises(BadInput, match="hidden until the end"):
        command("report", out)
    assert command("study", out, "--end")["complete"]
    texts = Page(command("report", out, "--out", tmp_path / "page.HTML")["report"]).texts
    assert "The study was ended early, after 1 of its 2 trials." in texts


def test_a_run_whose_policy_raises_has_not_reached_its_goal(tmp_path):
    result = command("run", "diagonal", "--yes", "--policy", policy_file(tmp_path, "1 / 0"))
    assert (result["reached"], result["actions"]) == (False, 0)


def test_a_study_is_frozen_as_a_rehearsal_and_leaves_the_live_study_its_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(station, "load_policy", lambda *_, **__: MirrorPolicy())
    monkeypatch.setattr(protocol, "_sha256", lambda *_: {})
    (study := tmp_path / "a.yaml").write_text("{name: A, cell: ur5, policies: [flow], goals: [diagonal], repeats: 1}")
    done = command("study", study, "--rehearse", "--workers", 1)
    folder = Path(done["study"])
    assert (done["done"], done["complete"], folder.name) == (1, True, "a-rehearsal")
    assert json.loads((folder / "protocol.json").read_text())["mode"] == "REHEARSAL"
    assert command("study", folder) == done
    report = command("report", folder)
    assert any("This is a rehearsal" in text for text in Page(report["report"]).texts)
    [attempt] = StudyStore.open(folder).attempts.values()
    assert attempt.passed and attempt.gap_mm < 45 < attempt.idle_mm and attempt.measures.motion_s > 10
    with pytest.raises(BadInput, match="frozen as a rehearsal"):
        command("study", study, "--out", folder)
    live = command("study", study)
    assert (live["done"], live["left"]) == (0, 1)
    with pytest.raises(BadInput, match="frozen as live"):
        command("study", live["study"], "--rehearse")


def test_a_report_counts_the_actions_that_another_network_made(tmp_path):
    (tmp_path / "heap.yaml").write_text(
        "name: Heap\npolicies: [flow]\ngoals: [{goal: flatten, actions: 2}]\nrepeats: 1"
    )
    command("study", tmp_path / "heap.yaml", "--out", tmp_path / "study", "--workers", 1)
    [row] = command("report", tmp_path / "study")["tables"]["stand-ins"]
    assert row == {"policy": "flow", "acted_by": "transporter", "made": 2, "of": 2}
