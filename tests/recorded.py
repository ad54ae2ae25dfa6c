"""Sessions to read: one that the first release wrote, and made-up ones of any length."""

import shutil
from contextlib import closing
from pathlib import Path

import numpy as np

from app.models.action import Move
from app.models.camera import Intrinsics, looking_down
from app.models.frame import Frame
from app.models.grid import Grid
from app.models.observation import Observation
from app.models.proposal import Call, Proposal, Verdict
from app.models.records.session import Session

MOVE = Move((0.1, -0.2, 0.003), (0.0, 0.0, 0.0), (1.0, 2.0), (3.0, 4.0))


def first_version(folder):
    """`run double-triangle` with a camera of 160×120: two steps, both reached."""
    return shutil.copytree(Path(__file__).parent / "models/records/session-v1", folder)


def patch(columns=8, with_color=True):
    """Cloth on the first columns of 16 by 16, in the picture and on the table."""
    mask, rng = np.tile(np.arange(16) < columns, (16, 1)), np.random.default_rng(columns)
    frame = Frame(
        intrinsics=Intrinsics.centred(16, 16, 20),
        color=rng.integers(0, 256, (16, 16, 3), np.uint8) if with_color else None,
        depth_m=rng.uniform(0.5, 6.0, (16, 16)),
        mask=mask,
        table_from_camera=looking_down(0.5),
    )
    return Observation(Grid.around((0, 0), 0.4, 16), mask, np.float32(0.002) * mask, frame.color, frame)


def look(seen=None):
    return "observation", {"observation": seen or patch(), "duration_s": 0.01}


def propose(call=Call.FOLD, moves=(MOVE,), subgoal=0):
    return "proposal", {"subgoal": subgoal, "proposal": Proposal(moves, (), Verdict(call, "")), "duration_s": 0.02}


def act(number, outcome="done", edited=False):
    intent = {"step": number, "subgoal": 0, "moves": (MOVE,), "arms": ("left",), "edited": edited}
    return ("intent", intent), ("outcome", {"step": number, "outcome": outcome, "duration_s": 3.0})


def record(folder, *events):
    """One event a second."""
    with closing(Session(folder)) as session:
        for time_s, (kind, data) in enumerate(events, start=1):
            session.append(kind, data, float(time_s))
    return folder
