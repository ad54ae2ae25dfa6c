import os
import shutil
import sqlite3
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from app.models.action import Move
from app.models.camera import Intrinsics
from app.models.errors import BadInput, StorageFault
from app.models.frame import Frame
from app.models.grid import Grid
from app.models.layers import HeatLayer
from app.models.proposal import Call, Proposal, Verdict
from app.models.records.encoding import decode, encode
from app.models.records.reading import read_events
from app.models.records.session import DATABASE, Session
from app.models.records.summary import summarise

FRAME = Frame(intrinsics=Intrinsics.centred(16, 16, 20), depth_m=np.full((16, 16), 0.5))
MOVE = Move((0.1, 0.2, 0.003), (0.0, 0.0, 0.0), (1.0, 2.0), (3.0, 4.0))


@pytest.fixture
def session(tmp_path):
    """Running, with the intent of one step on record."""
    with closing(Session(tmp_path / "séance #1?")) as session:
        intent = {"step": 1, "subgoal": 0, "moves": (MOVE,), "arms": ("left",), "edited": False, "frame": FRAME}
        session.append("intent", intent, 1.0)
        yield session


@contextmanager
def bound_by_permissions():
    """Root is not, so where the tests run as root this process is nobody for a while."""
    user = os.getuid()
    os.setresuid(user or 65534, user or 65534, user)
    try:
        yield
    finally:
        os.setresuid(user, user, user)


def change(folder, statement):
    with closing(sqlite3.connect(folder / DATABASE, isolation_level=None)) as database:
        database.execute(statement)


@given(arrays(np.float32, (4, 4)), st.text(), st.sampled_from(Call))
def test_a_proposal_reads_back_as_it_was_written(heat, text, call):
    layer = HeatLayer(text, "pick", Grid.around((0, 0), 0.4, 4), heat)
    proposal = Proposal((MOVE,), (layer,), Verdict(call, text, np.float32(0.5)))
    read = decode(*encode({"proposal": proposal}, store_frame=None), folder=None)["proposal"]
    assert (read.moves, read.verdict, read.reached) == (proposal.moves, proposal.verdict, proposal.reached)
    assert (read.layers[0].name, read.layers[0].grid.cell_m) == (text, pytest.approx(0.1))
    np.testing.assert_array_equal(read.layers[0].heat, heat, strict=True)


def test_a_step_reads_outcome_unknown_until_its_end_is_written(session):
    (step,) = summarise(session.folder).steps
    assert (step.executed, step.outcome) == (None, "outcome unknown")
    session.append("outcome", {"step": 1, "outcome": "done", "duration_s": 2.0}, 3.0)
    summary = summarise(session.folder)
    assert summary.steps[0].executed
    assert not summary.complete


def test_a_frame_is_stored_once_and_opens_by_itself(session):
    session.append("again", {"frame": FRAME}, 2.0)
    assert len(list((session.folder / "frames").iterdir())) == 1
    assert Frame.load(summarise(session.folder).steps[0].frame).depth_m[0, 0] == pytest.approx(0.5)


@pytest.mark.parametrize("statement", ["UPDATE events SET kind = 'x'", "DELETE FROM events"])
def test_nothing_is_overwritten(session, statement):
    with pytest.raises(sqlite3.IntegrityError, match="only grows"):
        change(session.folder, statement)
    with pytest.raises(BadInput, match="already exists"):
        Session(session.folder).append("start", {}, 0.0)


def test_a_reader_part_way_through_does_not_hold_up_the_writer(session):
    session.append("second", {}, 2.0)
    with closing(read_events(session.folder)) as events:
        next(events)
        session.append("third", {}, 3.0)
    assert [event.kind for event in read_events(session.folder)] == ["intent", "second", "third"]


@pytest.mark.parametrize("ending", ["closed", "killed", "closed after a reader"])
def test_a_session_reads_from_a_read_only_folder(session, ending):
    if ending != "killed":
        session.close()
    if ending == "closed after a reader":
        change(session.folder, "PRAGMA journal_mode = WAL")
    with tempfile.TemporaryDirectory() as name:  # not under tmp_path, which only its owner can enter
        copy = shutil.copytree(session.folder, Path(name), dirs_exist_ok=True)
        for path in (*copy.glob(f"{DATABASE}*"), copy):
            path.chmod(0o555)
        with bound_by_permissions():
            assert not os.access(copy, os.W_OK)
            assert len(summarise(copy).steps) == 1


def test_a_newer_version_is_refused_by_name_and_left_untouched(session):
    session.close()
    change(session.folder, "PRAGMA user_version = 7")
    before = (session.folder / DATABASE).read_bytes()
    with pytest.raises(BadInput, match="version 7"):
        summarise(session.folder)
    assert (session.folder / DATABASE).read_bytes() == before


def test_a_full_database_is_a_storage_fault_and_can_be_tried_again(session):
    data = {"heat": np.random.default_rng(0).random(10_000)}
    session._database.execute("PRAGMA max_page_count = 1")
    with pytest.raises(StorageFault, match="disk is full"):
        session.append("big", data, 2.0)
    session._database.execute("PRAGMA max_page_count = 10000")
    session.append("big", data, 2.0)
    assert [event.kind for event in read_events(session.folder)] == ["intent", "big"]


@pytest.mark.parametrize(("content", "words"), [(None, "not a session"), (b"text" * 100, "cannot be read")])
def test_what_is_no_session_is_named(tmp_path, content, words):
    if content:
        (tmp_path / DATABASE).write_bytes(content)
    with pytest.raises(BadInput, match=words):
        summarise(tmp_path)


def test_a_session_killed_at_birth_is_empty(tmp_path):
    (tmp_path / DATABASE).touch()
    assert summarise(tmp_path).steps == []


def test_a_write_that_was_killed_after_the_sessions_end_is_rolled_back(session, tmp_path_factory):
    session.close()
    kinds = [event.kind for event in read_events(session.folder)]
    with closing(sqlite3.connect(session.folder / DATABASE)) as database:
        database.execute("PRAGMA cache_size = 1")  # so that the unfinished write reaches the file
        database.execute("INSERT INTO events VALUES (NULL, 0, 'tag', '{}', zeroblob(200000))")
        killed = shutil.copytree(session.folder, tmp_path_factory.mktemp("killed") / "session")
    assert kinds and [event.kind for event in read_events(killed)] == kinds
