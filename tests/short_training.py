"""Fine-tuning cut down to a few seconds."""

import asyncio
from functools import cache

from app.controllers.demonstration import Camera, Demonstration
from app.controllers.training import Training, plan_course
from app.models.learning.making import episode_maker
from tests.hands import write_episode


@cache
def _episode(kind, index):
    return episode_maker(kind)(0, index)


def shorten(monkeypatch):
    learning = "app.models.learning"
    monkeypatch.setattr(f"{learning}.session_lessons.episode_maker", lambda kind: lambda seed, k: _episode(kind, k % 2))
    monkeypatch.setattr(f"{learning}.samples.BATCH", 3)
    monkeypatch.setattr(f"{learning}.trainer._SCORED_BATCHES", 2)
    monkeypatch.setattr("app.controllers.training_job._NICENESS", 1)  # or busy cores would starve it


def two_shown_folds(folder):
    async def save():
        shown = Demonstration()
        for name in "12":
            await shown.read(write_episode(folder / "episodes" / name), Camera())
        return await shown.save_session()

    return asyncio.run(save())


def begun_course(folder, steps):
    """With a checkpoint before its first step, so that another process goes straight to training."""
    course = plan_course("flow", [two_shown_folds(folder)], name="hem é", steps=steps)
    Training(course)
    return course
