"""The training window. Closing it only hides it: the job goes on, and so does folding."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QListWidget, QPlainTextEdit, QVBoxLayout

from app.controllers.options import Options
from app.controllers.training_job import TrainingJob, TrainingProgress
from app.models.errors import BadInput
from app.models.learning.config import TrainingConfig, unfinished_configs
from app.models.networks.model_registry import card_text, policy_of
from app.models.policies.registry import TRAINABLE, policy_names
from app.views.console import dialogs
from app.views.console.host import Host
from app.views.console.labels import plain_label
from app.views.console.side_window import SideWindow
from app.views.console.training.curve import LossCurve
from app.views.console.training.form import TrainingForm
from app.views.console.training.listing import recent_sessions, trained_cards

_UNFINISHED = " (unfinished)"


async def open_training(console: Host, policy: str | None = None, data: Sequence[Path] = ()) -> TrainingWindow:
    """Shows the console's one training window, with this policy chosen and this data ticked."""
    window = console.findChild(TrainingWindow) or TrainingWindow(console)
    await asyncio.sleep(0.01)  # to build it and to paint it in one turn would hold up the camera's picture
    window.bring_forward()
    await window.refresh()
    for name in (Options.policy, console.state.policy_name, policy):  # the last that can be trained stays
        window.form.start.setCurrentText(str(name))
    for path in data:
        window.form.offer_data(path, ticked=True)
    return window


class TrainingWindow(SideWindow):
    def __init__(self, console: Host) -> None:
        super().__init__(console, "Training")
        self._console = console
        self.job: TrainingJob | None = None
        self.form, self.curve, self.results = TrainingForm(), LossCurve(), QListWidget()
        self.card = QPlainTextEdit(readOnly=True)
        self._cards: dict[str, str] = {}
        self._unfinished: dict[str, TrainingConfig] = {}

        choices, run, outcome = QVBoxLayout(), QVBoxLayout(), QHBoxLayout()
        choices.addWidget(self.form, 1)
        choices.addWidget(self.button("add", "Add a folder…", "Ctrl+O", self._add_folder))
        choices.addWidget(self.button("train", "Train", "Ctrl+T", self._train, "go"))
        choices.addWidget(self.button("cancel", "Cancel", "Ctrl+.", self._cancel))
        shelf = QVBoxLayout()
        shelf.addWidget(self.results)
        shelf.addWidget(self.button("resume", "Resume", "Ctrl+R", self._resume))
        shelf.addWidget(self.button("use", "Fold with it", "Ctrl+P", self._use))
        outcome.addLayout(shelf, 1)
        outcome.addWidget(self.card, 2)
        run.addWidget(self.curve, 1)
        run.addWidget(plain_label("Your policies", "heading"))
        run.addLayout(outcome, 1)
        self.body.addLayout(choices, 1)
        self.body.addLayout(run, 2)
        self.results.currentTextChanged.connect(self._show_result)
        self._enable()

    async def refresh(self) -> None:
        self.form.offer_policies(await asyncio.to_thread(_trainable))
        for folder, label in (await asyncio.to_thread(recent_sessions, self._console.state.session)).items():
            self.form.offer_data(folder, label)
        self._cards = await asyncio.to_thread(trained_cards)
        configs = await asyncio.to_thread(unfinished_configs)
        self._unfinished = {config.out.stem + _UNFINISHED: config for config in configs}
        self.results.clear()
        self.results.addItems([*self._unfinished, *self._cards])
        self.results.setCurrentRow(0)
        self._enable()

    async def _add_folder(self) -> None:
        if folder := await dialogs.ask_folder(self, "Add a session, or a folder of them"):
            self.form.offer_data(folder, ticked=True)

    async def _train(self) -> None:
        from app.controllers.training import plan_training  # `refresh` has loaded torch on another thread

        values = self.form.values()
        if not values["data"]:
            raise BadInput("Tick at least one session to learn from.")
        await self._run(await asyncio.to_thread(plan_training, **values))

    async def _resume(self) -> None:
        await self._run(self._unfinished[self._chosen])

    async def _cancel(self) -> None:
        if self.job:
            self.job.cancel()

    async def _use(self) -> None:
        self._console.folding.choose_policy(self._chosen)
        self.close()

    async def _run(self, config: TrainingConfig) -> None:
        self.job = TrainingJob(config, self._show_progress)
        self._show_progress(self.job.progress)
        await self.job.run()
        await self.refresh()
        for item in self.results.findItems(config.out.stem, Qt.MatchFlag.MatchExactly):
            self.results.setCurrentItem(item)

    def _show_progress(self, progress: TrainingProgress) -> None:
        assert self.job
        config = self.job.config
        self.curve.show_losses(progress.curve, config.steps)
        count = f"Step {len(progress.curve)} of {config.steps}."
        self.say(progress.error or f"{config.out.stem}: {progress.stage} {count}", bool(progress.error))
        if self.job.running:
            self.card.setPlainText(card_text({"scores": progress.scores_before}) if progress.scores_before else "")
        self._enable()

    def _show_result(self, name: str) -> None:
        config = self._unfinished.get(name)
        self.card.setPlainText("\n".join(map(str, ["Data:", *config.data])) if config else self._cards.get(name, ""))
        self._enable()

    def _enable(self) -> None:
        running = bool(self.job and self.job.running)
        self.form.setEnabled(not running)
        self.enable(
            add=not running,
            train=not running and self.form.start.count() > 0,
            cancel=running,
            resume=not running and self._chosen in self._unfinished,
            use=self._chosen in self._cards,
        )

    @property
    def _chosen(self) -> str:
        return item.text() if (item := self.results.currentItem()) else ""


def _trainable() -> list[str]:
    """Imports torch, which takes seconds."""
    return [name for name in policy_names() if policy_of(name) in TRAINABLE]
