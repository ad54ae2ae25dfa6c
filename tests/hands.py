"""Made-up hands and paper folds, so that tests know where each pinch was."""

import json
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from app.models.camera import Viewpoint, looking_down
from app.models.demonstrations.hand import Hand
from app.models.files.episodes import SSFOLD_LENS as LENS
from app.models.geometry import lifted, similarity, transform
from tests.paper_cloth import folded, picture, towel

RATE_HZ = 30
VIEW = Viewpoint(LENS.resized(320, 240), looking_down(0.8))
FLAT = towel()
PICK_M, PLACE_M = FLAT[0] * 0.98, np.array([0.03, 0.03])
PICK_PX, PLACE_PX = VIEW.to_pixels(lifted([PICK_M, PLACE_M]))


@cache
def frame(state):
    layers = {"flat": [FLAT], "folded": folded(FLAT, FLAT[0], PLACE_M), "heap": [towel(0.2, 0.15)] * 3}[state]
    return picture(layers, VIEW)[0]


def hand(grip_px, opening, size_px=40.0, turn_rad=0.0):
    """Its wrist is one size from each knuckle, and its two tips are `opening` sizes apart."""
    points = np.tile([0.0, 0.5], (21, 1))
    points[0], points[4], points[8] = (0, 1.5), (-opening / 2, 0), (opening / 2, 0)
    points[[5, 9, 13, 17]] = [(np.sin(angle), 1.5 - np.cos(angle)) for angle in (-0.3, -0.1, 0.1, 0.3)]
    return Hand(lifted(transform(similarity(turn_rad, grip_px, size_px), points)))


def carrying(pick_px, place_px, **shape):
    """Three seconds: it comes open, closes at frame 15, carries from 27 to 63, opens at 75 and leaves."""
    way = np.interp(np.arange(90), [0, 10, 27, 63, 80, 90], [-0.3, 0, 0, 1, 1, 1.3])
    openings = np.interp(np.arange(90), [11, 16, 74, 79], [0.9, 0.12, 0.12, 0.9])
    grips_px = np.asarray(pick_px) + way[:, None] * np.subtract(place_px, pick_px)
    return [[hand(grip_px, opening, **shape)] for grip_px, opening in zip(grips_px, openings, strict=True)]


def together(*tracks):
    return [[each for hands in moment for each in hands] for moment in zip(*tracks, strict=True)]


def script(*visits):
    """The cloth's state and the hands, frame by frame. A visit is a track of hands and the state that it leaves."""
    moments = [("flat", [])] * 15
    for track, state in visits:
        moments += [(moments[-1][0], hands) for hands in track] + [(state, [])] * 30
    return moments


def follow_script(monkeypatch, moments):
    """Stands in for the tracker, since no real footage of a pinch on cloth is at hand."""

    class Tracker:
        def __init__(self):
            self._hands = (hands for _, hands in moments)

        def find(self, color):
            return next(self._hands, [])

    monkeypatch.setattr("app.controllers.hand_watch.HandTracker", Tracker)


def write_video(path, moments):
    video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), RATE_HZ, (320, 240))
    for state, _ in moments:
        video.write(cv2.cvtColor(frame(state).color, cv2.COLOR_RGB2BGR))
    video.release()
    return path


def write_episode(folder: Path, pick_px=PICK_PX):
    """As SSFold keeps one."""
    folder.mkdir(parents=True)
    for time, state in enumerate(["flat", "folded"]):
        color = frame(state).color
        cv2.imwrite(str(folder / f"{time}_rgb.png"), color[..., ::-1])
        cv2.imwrite(str(folder / f"{time}_ir.png"), np.uint8(200) * (np.ptp(color, axis=2) > 40))
        np.save(folder / f"{time}_depth.npy", frame(state).depth_m)
    action = {"pick": np.rint(pick_px).tolist(), "place": np.rint(PLACE_PX).tolist()}
    (folder / "1_action.json").write_text(json.dumps(action))
    return folder
