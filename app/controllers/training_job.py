"""Training in a process of its own, at a low priority, so that the console neither stalls nor falls with it.

job = TrainingJob(config, listener=window.show_progress)
progress = await job.run()      # job.cancel() ends it sooner; running the same config again resumes it
"""

import asyncio
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from multiprocessing.connection import Connection
from typing import Any

from app.hardware.locks import give_way_to_armed_cells
from app.models.errors import FoldstationError
from app.models.learning.config import TrainingConfig

_LISTENING_PERIOD_S = 0.1
_NICENESS = 10


class JobStage(StrEnum):
    PREPARING = "Reading the data and scoring the network as it is."
    TRAINING = "Training. It pauses while a real cell is armed."
    SCORING = "Scoring the result."
    DONE = "Done."
    CANCELLED = "Cancelled. It can be resumed."
    FAILED = "Failed."


@dataclass(frozen=True)
class TrainingProgress:
    stage: JobStage = JobStage.PREPARING
    curve: tuple[float, ...] = ()
    """The loss of each step so far, those before a resumption included."""
    scores_before: Mapping[str, float] = field(default_factory=dict)
    card: Mapping[str, Any] | None = None
    error: str | None = None


class TrainingJob:
    def __init__(
        self, config: TrainingConfig, listener: Callable[[TrainingProgress], None] = lambda progress: None
    ) -> None:
        self.config, self.progress = config, TrainingProgress()
        self._listener = listener
        self._cancelled = False

    @property
    def running(self) -> bool:
        return self.progress.stage in (JobStage.PREPARING, JobStage.TRAINING, JobStage.SCORING)

    def cancel(self) -> None:
        self._cancelled = True

    async def run(self) -> TrainingProgress:
        context = multiprocessing.get_context("spawn")
        news, sender = context.Pipe(duplex=False)
        process = context.Process(target=_train, args=(self.config, _NICENESS, sender), name="training", daemon=True)
        try:
            with sender:
                await asyncio.to_thread(process.start)
            while self.running:
                await asyncio.sleep(_LISTENING_PERIOD_S)
                self._hear(news)
        finally:
            if process.pid:
                process.kill()  # files are written whole or not at all, so any moment will do
                await asyncio.to_thread(process.join)
            news.close()
        self._listener(self.progress)
        return self.progress

    def _hear(self, news: Connection) -> None:
        earlier = self.progress
        try:
            while self.running and news.poll():
                losses, changes = news.recv()
                self.progress = replace(self.progress, curve=(*self.progress.curve, *losses), **changes)
        except EOFError, OSError:
            error = "The training process died, perhaps for lack of memory. It can be resumed."
            self.progress = replace(self.progress, stage=JobStage.FAILED, error=error)
        if self.running and self._cancelled:
            self.progress = replace(self.progress, stage=JobStage.CANCELLED)
        elif self.running and self.progress is not earlier:
            self._listener(self.progress)


def _train(config: TrainingConfig, niceness: int, sender: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C in the terminal is for the console
    if sys.platform != "win32":
        os.nice(niceness)
    give_way_to_armed_cells()
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, (os.cpu_count() or 1) - 1)))  # a core stays the console's
    from app.controllers.training import sole_training

    def tell(*losses: float, **changes: Any) -> None:
        sender.send((losses, changes))

    with suppress(BrokenPipeError):  # the console has died, and this process goes with it
        try:
            with sole_training(config) as training:
                trainer = training.trainer
                tell(*trainer.curve, stage=JobStage.TRAINING, scores_before=trainer.scores_before)
                for _ in trainer.train(config.steps):
                    tell(trainer.curve[-1])
                tell(stage=JobStage.SCORING)
                tell(stage=JobStage.DONE, card=training.finish())
        except Exception as error:
            tell(stage=JobStage.FAILED, error=str(error) if isinstance(error, FoldstationError) else repr(error))
