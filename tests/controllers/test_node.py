"""The commands on a cluster, with Ray left out: each job runs here, while the caller's folder is out of sight."""

import shutil
import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from app.controllers.benchmark import policy_maker
from app.controllers.cluster import node
from app.controllers.cluster.file_transfer import pack
from app.controllers.loop import station
from app.controllers.studies import protocol
from app.controllers.studies.inputs import further_files, named_files, with_files
from app.controllers.workers import in_parallel
from app.models.errors import BadInput
from app.models.files.images import write_picture
from app.models.networks.model_registry import user_weights_path
from app.models.policies.plugin.source import modules_beside
from app.models.studies.attempt import Attempt
from app.models.studies.store import StudyStore
from tests.command_line import command
from tests.mirror_policy import MirrorPolicy
from tests.own_policies import NUDGE, policy_file


@pytest.fixture
def lab(tmp_path, monkeypatch):
    """The caller's folder."""

    def on_cluster(address, work, jobs, reads, writes):
        shared = pack((work, writes), reads)
        for own in map(pack, jobs):
            hidden = lab.rename(tmp_path / "hidden")
            answer = node.run_job(shared, own, tmp_path.name, node.fingerprint())
            hidden.rename(lab)
            yield node.received(answer)

    (lab := tmp_path / "le labo").mkdir()
    monkeypatch.setenv("XDG_DATA_HOME", str(lab / "data"))
    monkeypatch.setitem(sys.modules, "app.controllers.cluster.ray_jobs", SimpleNamespace(on_cluster=on_cluster))
    monkeypatch.setattr(node, "_give_way", lambda: None)
    return lab


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


def test_pictures_are_the_same_as_at_home_and_are_scored_the_same(lab, monkeypatch):
    monkeypatch.setattr("app.models.learning.synthetic.shards.PICTURES_PER_SHARD", 1)
    made, scored = [], []
    for name, workers in {"home": ("--workers", 1), "away": ("--ray", "auto")}.items():
        labels = command("generate", "keypoints", "--pictures", 2, "--out", lab / name, *workers)["labels"]
        made.append(contents(lab / name))
        scored.append(command("bench", "keypoints", "--goals", labels, *workers)["cases"])
    assert made[0] == made[1] and len(made[0]) == 5
    assert scored[0] == scored[1]


def test_a_study_takes_its_files_along_and_keeps_an_earlier_attempt(lab, monkeypatch):
    monkeypatch.setattr(station, "load_policy", lambda *_, **__: MirrorPolicy())
    monkeypatch.setattr(protocol, "_sha256", lambda *_: {})
    (lab / "fold.yaml").write_text("steps: [{pick: [0, 0], place: [1, 1]}]")
    shutil.copy(Path(__file__).parents[2] / "resources/cells/sim.yaml", lab / "cell.yaml")
    (study := lab / "a.yaml").write_text("{name: A, cell: cell.yaml, policies: [flow], goals: [fold.yaml], repeats: 1}")
    ledger = protocol.find_study(study, lab / "away").freeze()
    ledger.record(void := Attempt(trial=1, session="00001-001"))
    assert command("study", ledger.folder, "--ray", "auto")["complete"]
    command("study", study, "--out", lab / "home", "--workers", 1)
    (earlier, away), (home,) = (StudyStore.open(lab / name).attempts.values() for name in ("away", "home"))
    assert earlier == void and (away.gap_mm, away.measures.iou) == (home.gap_mm, home.measures.iou)
    assert command("show", ledger.session_of(away))["complete"]


def _found(terms, files, _):
    frozen = with_files(terms, files)
    own, user_weights = frozen.study.policies
    return sorted(path.name for path in Path(own.policy).parent.iterdir()), Path(user_weights.weights).read_text()


def test_a_study_sends_modules_shelved_weights_and_a_pictures_twin_but_nothing_else(lab, monkeypatch):
    monkeypatch.setattr(protocol, "_sha256", lambda *_: {})
    monkeypatch.setattr(protocol, "_try_goal", lambda *_: None)
    policy_file(lab, NUDGE)
    for name in ("goal.png", "goal_depth.png", "holiday.png"):
        write_picture(lab / name, np.zeros((4, 4), np.uint8))
    (lab / "sibling.py").touch()
    (weights := user_weights_path("flow", "hem")).parent.mkdir(parents=True)
    weights.write_text("tensors")
    (study := lab / "a.yaml").write_text("{name: A, policies: [theirs.py, flow@hem], goals: [goal.png]}")
    frozen = protocol.find_study(study).protocol
    (found,) = in_parallel(partial(_found, frozen, named_files(frozen)), [0], "auto", reads=further_files(frozen))
    assert found == (["data", "goal.png", "goal_depth.png", "sibling.py", "theirs.py"], "tensors")


def _hashes(new_policy):
    (policy := new_policy()).close()
    return policy.weights_sha256


def test_a_benchmarks_own_policy_loads_with_the_modules_beside_it(lab):
    (lab / "parts").mkdir()
    (lab / "parts/__init__.py").touch()
    (path := policy_file(lab, NUDGE)).write_text(f"import parts\n{path.read_text()}")
    (hashes,) = in_parallel(_hashes, [policy_maker(str(path), 2, None)], "auto", reads=modules_beside(str(path)))
    assert "source" in hashes


def _refuse(path):
    raise BadInput(f"{path} is damaged.")


def test_an_error_names_the_callers_file(lab):
    (path := lab / "é.png").touch()
    with pytest.raises(BadInput) as raised:
        list(in_parallel(_refuse, [path], "auto"))
    assert str(raised.value) == f"{path} is damaged."


def test_a_node_with_another_foldstation_is_refused(lab):
    with pytest.raises(BadInput, match="has another Foldstation"):
        node.received(node.run_job(pack((abs, None)), pack(1), lab.parent.name, "of other code"))
