"""Timing the command line and the console, each from the start of a process of its own."""

import time
from collections.abc import Iterator
from functools import partial
from importlib.resources import files
from pathlib import Path

import yaml

from app.models.files.images import write_picture
from app.views.speed.inputs import LARGE, PHOTO, SMALL, Inputs, pixels
from app.views.speed.timing import Timing, medians_ms

_DATA = "training"
"""What `generate` makes, and the console trains on."""


def commands(inputs: Inputs) -> Iterator[Timing]:
    """After `library.sessions`, whose sessions it reads."""

    def timed(input: str, *arguments: object, repeats: int = 1) -> Timing:
        command = partial(inputs.run, "app.views.cli.main", *arguments)
        return Timing("command line", str(arguments[0]), input, *medians_ms(command, repeats))

    yield timed("", "--help", repeats=inputs.repeats)
    for size_px in (SMALL, LARGE):
        folders = [inputs.scratch / f"{name}-{size_px[0]}" for name in ("flat", "goal")]
        for frame, folder in zip(inputs.frames(size_px), folders, strict=True):
            frame.save(folder)
        yield timed(pixels(size_px), "predict", *folders)
    color = inputs.frames(PHOTO)[0].color
    assert color is not None
    write_picture(photo := inputs.scratch / "photo.jpg", color)
    yield timed(pixels(PHOTO), "keypoints", photo)
    yield timed("double-triangle", "run", "double-triangle", "--seed", inputs.seed)
    yield timed("50 folds", "generate", "folds", "--episodes", 50, "--out", inputs.scratch / _DATA, "--json")
    for steps in inputs.steps[::2]:
        session = inputs.session(steps)
        yield timed(f"{steps} steps", "show", session)
        yield timed(f"{steps} steps", "export", session, "--format", "csv", "--out", session.with_suffix(".csv"))
        yield timed(f"{steps} steps", "figure", session, "--step", steps, "--out", session.with_suffix(".pdf"))


def console(inputs: Inputs) -> Iterator[Timing]:
    """After `commands`. It draws off the screen, so that no window takes the user's keys."""
    timings = partial(inputs.timings_of, "app.views.speed.console", QT_QPA_PLATFORM="offscreen")
    yield from timings("start", time.time(), "--seed", inputs.seed)
    work = inputs.repeats, inputs.steps[-1], inputs.scratch / _DATA
    yield from timings("work", *work, "--seed", inputs.seed, "--cell", _large_cell(inputs))


def long_run(inputs: Inputs) -> Iterator[Timing]:
    yield from inputs.timings_of("app.views.speed.long_run", inputs.actions, inputs.seed)


def _large_cell(inputs: Inputs) -> Path:
    cell = yaml.safe_load((files("app.resources") / "cells" / "sim.yaml").read_bytes())
    cell["simulated"]["resolution_px"] = list(LARGE)
    (path := inputs.scratch / "large.yaml").write_text(yaml.safe_dump(cell), encoding="utf-8")
    return path
