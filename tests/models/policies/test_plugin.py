import hashlib
import time
from contextlib import closing, suppress
from dataclasses import replace

import numpy as np
import psutil
import pytest

from app import HeatLayer, KeypointLayer, Proposal, observe
from app.hardware.building import build_cell
from app.models.errors import BadInput
from app.models.layers import FlowLayer
from app.models.policies.plugin.client import PluginPolicy, PolicyFault
from app.models.policies.plugin.server import checked
from app.models.policies.plugin.source import Source
from app.models.policies.registry import policy_names
from tests.own_policies import NUDGE, policy_file


@pytest.fixture(scope="module")
def seen():
    return observe(build_cell("sim").world.picture())


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("1 / 0", "ZeroDivisionError: division by zero"),
        ("time.sleep(60)", "no answer within 0.3 s"),
        ("os._exit(3)", "its process ended"),
    ],
)
def test_a_fault_is_named_in_a_line(tmp_path, seen, body, cause):
    policy = PluginPolicy(str(policy_file(tmp_path, body, patience_s=0.3 if "sleep" in body else 30)))
    with pytest.raises(PolicyFault, match=f"theirs.py failed: .*{cause}"):
        policy.propose(seen, seen)


def test_after_a_fault_a_new_process_hears_what_was_done_and_reads_the_raw_frame(tmp_path, seen, capfd):
    body = f"print('chatter'); assert goal and self.done == 2 and seen.frame.depth_m.shape == (480, 640); {NUDGE}"
    with closing(PluginPolicy(str(policy_file(tmp_path, body, "Ma méthode.PY")))) as policy:
        policy.reset(seen)
        policy.executed(())
        policy.executed(())
        with pytest.raises(PolicyFault):
            policy.propose(seen, None)
        assert len(policy.propose(seen, seen).moves) == 1
    printed = capfd.readouterr()
    assert "chatter" in printed.err and not printed.out


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda seen, move: None, "returned None, not a Proposal"),
        (lambda seen, move: Proposal(move), "moves are a list"),
        (lambda seen, move: Proposal([move] * 3), "at most 2"),
        (lambda seen, move: Proposal([((1, 2), (3, 4))]), "not a Move"),
        (lambda seen, move: Proposal([replace(move, place_m=(np.nan, 0, 0))]), "not a finite number"),
        (lambda seen, move: Proposal([replace(move, lift_m=np.inf)]), "not a finite number"),
        (lambda seen, move: Proposal([move], [seen.mask]), "is not one of"),
        (lambda seen, move: Proposal([move], [HeatLayer("h", "pick", seen.grid, np.ones((3, 3)))]), r"\(3, 3\)"),
        (lambda seen, move: Proposal([move], [HeatLayer("h", "grab", seen.grid, seen.mask)]), "'pick' or 'place'"),
        (lambda seen, move: Proposal([move], [FlowLayer("f", seen.grid, seen.mask, seen.mask)]), "256, 256, 2"),
        (lambda seen, move: Proposal([move], [KeypointLayer("k", ("a", "b"), np.zeros((1, 3)))]), r"\(2, 3\)"),
    ],
)
def test_nonsense_is_refused(seen, answer, cause):
    with pytest.raises(BadInput, match=cause):
        checked(answer(seen, seen.move((0, 0), (0.1, 0))), seen)


def test_the_arrow_that_is_shown_is_the_motion_that_is_made(seen):
    move = seen.move((0, 0), (0.1, 0))
    assert checked(Proposal((replace(move, place_px=(5, 5)),)), seen).moves == (move,)


def test_a_file_that_does_not_load_is_bad_input(tmp_path):
    with pytest.raises(BadInput, match=r"theirs\.py does not load: SyntaxError"):
        PluginPolicy(str(policy_file(tmp_path, "return (")))
    with pytest.raises(BadInput, match="There is no file"):
        PluginPolicy(str(tmp_path / "absent.py"))


def test_an_entry_point_is_listed_and_gets_its_arms_and_weights(tmp_path, monkeypatch):
    source = b"from app import Policy\nclass Lab(Policy):\n  propose = None\n  def __init__(self, arms, weights): self.given = arms, weights"  # noqa: E501
    (tmp_path / "lab_policy.py").write_bytes(source)
    (info := tmp_path / "lab-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: lab\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[foldstation.policies]\nlab = lab_policy:Lab\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert "lab" in policy_names()
    assert Source("lab", 1, info / "METADATA").build().given == (1, info / "METADATA")
    with closing(PluginPolicy("lab", 1, info / "METADATA")) as policy:
        assert policy.sha256["source"] == hashlib.sha256(source).hexdigest()


def test_a_policy_that_times_out_takes_its_children_with_it(tmp_path, seen):
    pid_file = tmp_path / "pid"
    body = (
        "import subprocess, sys, pathlib; "
        "child = subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(60)']); "
        f"pathlib.Path({str(pid_file)!r}).write_text(str(child.pid)); time.sleep(60)"
    )
    with pytest.raises(PolicyFault, match="no answer"):
        PluginPolicy(str(policy_file(tmp_path, body, patience_s=2))).propose(seen, seen)
    with suppress(psutil.NoSuchProcess):
        child, until_s = psutil.Process(int(pid_file.read_text())), time.monotonic() + 5
        while child.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < until_s
            time.sleep(0.02)


def test_a_constructor_may_be_annotated_with_types_that_are_not_imported(tmp_path):
    source = "from app import Policy\nclass Lab(Policy):\n  propose = None\n  def __init__(self, arms: Count): pass"
    (file := tmp_path / "lab.py").write_text(source)
    PluginPolicy(str(file)).close()
