"""A session as a video: the figure of each turn, for two seconds."""

from collections.abc import Generator, Sequence
from pathlib import Path

import cv2
import numpy as np

from app.models.arrays import ColorImage
from app.models.errors import BadInput, StorageFault
from app.models.proposal import Proposal
from app.models.records.recording import Recording
from app.models.records.steps import Turn
from app.views.reports import drawing
from app.views.reports.figure import draw_proposal
from app.views.reports.scenes import scene_of

_CODECS = {".mp4": "mp4v", ".webm": "VP90"}
_WIDTH_PX, _HEIGHT_PX = 1920, 768
_FRAMES_PER_S, _FRAMES_PER_TURN = 2, 4


def write_video(recordings: Sequence[Recording], path: Path) -> Generator[int]:
    if path.suffix.lower() not in _CODECS:
        raise BadInput(f"{path.name} is no name for a video; end it in {' or '.join(_CODECS)}.")
    turns = [turn for recording in recordings for turn in recording.turns]
    if not any(turn.usable for turn in turns):
        raise BadInput("The session holds no picture of a cloth to make a video of.")
    codec = cv2.VideoWriter.fourcc(*_CODECS[path.suffix.lower()])
    video = cv2.VideoWriter(str(path), codec, _FRAMES_PER_S, (_WIDTH_PX, _HEIGHT_PX))
    try:
        for turn in turns:
            if turn.usable:
                page = cv2.cvtColor(_page(turn), cv2.COLOR_RGB2BGR)
                if not all(video.write(page) for _ in range(_FRAMES_PER_TURN)):
                    raise StorageFault(f"Cannot write {path.name}. Check that the disk has room.")
            yield 1
    finally:
        video.release()


def _page(turn: Turn) -> ColorImage:
    scene, verdict = scene_of(turn), turn.verdict or Proposal().verdict
    shown = Proposal(scene.moves, scene.layers, verdict)
    figure = drawing.titled(draw_proposal(scene.observation, turn.asked, shown), turn.title)
    zoom = min(1.0, _WIDTH_PX / figure.shape[1], _HEIGHT_PX / figure.shape[0])
    figure = cv2.resize(figure, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    page = np.full((_HEIGHT_PX, _WIDTH_PX, 3), 255, np.uint8)
    page[: figure.shape[0], : figure.shape[1]] = figure
    return page
