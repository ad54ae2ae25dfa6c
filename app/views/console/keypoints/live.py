"""The detector's answer for the newest frame, a few times a second."""

import asyncio
import time
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from app.controllers.loop.state import State
from app.models.arrays import ColorImage
from app.models.errors import FoldstationError
from app.models.frame import Frame
from app.models.garments.garment import GARMENT_GOALS, title_of
from app.models.keypoints.weights import POLICY
from app.models.networks.model_registry import policy_of
from app.views.console.canvas.overlays import BOTTOM_LEFT, Caption, NamedPoints, Overlay

if TYPE_CHECKING:
    from app.models.keypoints.detector import Detector

_REST_S, _LONGEST_REST_S = 0.12, 0.5
"""Between two frames, so that the console keeps most of a core. It is longer after a picture that took many looks."""
_LEAST_SCORE = 0.15


@lru_cache(maxsize=1)
def detector_from(weights: Path | None) -> Detector:
    """Imports torch, which takes seconds."""
    from app.models.keypoints.detector import load_detector

    return load_detector(weights)


class LiveKeypoints:
    """On by itself while keypoints matter to the policy or the goal, until the operator chooses."""

    def __init__(self, weights: Callable[[], Path | None], changed: Callable[[], None]) -> None:
        self.chosen: bool | None = None
        self._weights, self._changed = weights, changed
        self._marks: list[Overlay] = []
        self._seen: Frame | None = None
        self._looking: asyncio.Future[None] | None = None

    def is_on(self, state: State) -> bool:
        matter = policy_of(state.policy_name) == POLICY or bool(state.goal and state.goal.name in GARMENT_GOALS)
        return matter if self.chosen is None else self.chosen

    def marks(self, state: State) -> list[Overlay]:
        return self._marks if self.is_on(state) and _lies_open(state) else []

    def offer(self, frame: Frame | None, state: State) -> None:
        wanted = self.is_on(state) and _lies_open(state) and frame is not self._seen and not state.draft.dragging
        if wanted and frame and frame.color is not None and (self._looking is None or self._looking.done()):
            self._seen, self._looking = frame, asyncio.ensure_future(self._look(frame.color))

    def stop(self) -> None:
        self.chosen = False
        if self._looking:
            self._looking.cancel()

    async def _look(self, color: ColorImage) -> None:
        began_s = time.monotonic()
        try:
            found = await asyncio.to_thread(lambda: detector_from(self._weights()).detect(color))
        except FoldstationError as error:
            self._marks = [Caption(str(error), BOTTOM_LEFT)]
        else:
            title = f"{title_of(found.kind)} · {found.belief:.0%}" if found.kind else "no cloth"
            points = NamedPoints(found.points[:, :2], found.names, found.points[:, 2] < _LEAST_SCORE)
            self._marks = [points, Caption(title, BOTTOM_LEFT)]
        self._changed()
        await asyncio.sleep(min(max(_REST_S, 3 * (time.monotonic() - began_s)), _LONGEST_REST_S))


def _lies_open(state: State) -> bool:
    """Once folds hide the points, the policy carries them, and its proposal shows them."""
    return not (
        state.moving or state.design or state.subgoal_index or state.progress.actions or state.progress.finished
    )
