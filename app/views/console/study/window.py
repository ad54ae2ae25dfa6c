"""Study mode: a window of its own, so that no layer, verdict or edit of the console's can reach a trial."""

import asyncio
import threading
from contextlib import closing
from importlib import import_module
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QCloseEvent, QDesktopServices, QGuiApplication
from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QScrollArea, QStackedWidget, QVBoxLayout, QWidget

from app.controllers.studies.batch import automatic_trials, run_automatic
from app.controllers.studies.protocol import Unfrozen, find_study
from app.controllers.studies.trial import TrialLoop
from app.models.errors import BadInput
from app.models.studies.attempt import Ending
from app.models.studies.protocol import Trial
from app.models.studies.store import StudyStore
from app.views.console.keys import KeyGuard
from app.views.console.labels import plain_label
from app.views.console.screen import size_for_screen
from app.views.console.side_window import SideWindow
from app.views.console.study.rating_page import RatingPage
from app.views.console.study.trial_page import TrialPage

_UNSEEN_PLATFORMS = ("offscreen", "minimal")


class StudyWindow(SideWindow):
    def __init__(self, parent: QWidget, spec: Path, rehearse: bool = False) -> None:
        super().__init__(parent, "Study")
        self.report: Path | None = None
        self._spec, self._closed, self._agreed = spec, asyncio.Event(), asyncio.Event()
        self._rehearse = rehearse
        self._scripted = QGuiApplication.platformName() in _UNSEEN_PLATFORMS
        self.title, self.text = plain_label(name="title"), plain_label(name="sheet")
        self.progress = QProgressBar(textVisible=False)
        self.progress.setObjectName("wide")
        self.buttons = {
            "freeze": self.button("freeze", "Freeze the protocol and begin", "Ctrl+Return", self._agree, "go"),
            "report": self.button("report", "Open the report", "Ctrl+O", self._open_report, "go"),
            "leave": self.button("leave", "Close", "Ctrl+W", self._leave),
        }
        self.notice_page, self.trial_page, self.rating_page = QWidget(), TrialPage(self), RatingPage(self)
        self.pages, column = QStackedWidget(), QVBoxLayout(self.notice_page)
        for page in (self.notice_page, self.trial_page, self.rating_page):
            self.pages.addWidget(page)
        self.text.setWordWrap(True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.text.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.text.setMargin(20)
        sheet, row = QScrollArea(widgetResizable=True), QHBoxLayout()
        sheet.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        sheet.setWidget(self.text)
        row.addStretch()
        for button in self.buttons.values():
            row.addWidget(button)
        column.setSpacing(10)
        for widget in (self.title, self.progress, sheet):
            column.addWidget(widget)
        column.addLayout(row)
        self.body.addWidget(self.pages)
        size_for_screen(self, parent.width(), parent.height())
        self._notice("Checking the study", "Loading its policies, and trying its goals.", working=(0, 0))

    async def operate(self) -> None:
        """Until the window is closed."""
        with KeyGuard(self.trial_page.stop, self):
            self.bring_forward()
            self.commands.start("study", self._conduct)
            try:
                await self._closed.wait()
                await self.end()
            finally:
                self.deleteLater()

    def closeEvent(self, event: QCloseEvent) -> None:
        if (loop := self.trial_page.loop) and loop.state.moving:
            loop.stop()
        self._closed.set()

    async def _conduct(self) -> None:
        try:
            found = await asyncio.to_thread(find_study, self._spec, rehearse=self._rehearse, rehearse_examples=True)
            ledger = await self._freeze(found) if isinstance(found, Unfrozen) else found
            with ledger.held():
                await self._run_automatic(ledger)
                while pending := ledger.pending():
                    await self._run_trial(ledger, pending[0])
                if ledger.unrated():
                    self.pages.setCurrentWidget(self.rating_page)
                    await self.rating_page.conduct(ledger, self._scripted)
            await self._write_report(ledger)
        except Exception as error:
            self._notice("The study cannot go on", str(error))
            raise

    async def _freeze(self, new: Unfrozen) -> StudyStore:
        terms = [f"{name}: {term}" for name, term in new.protocol.terms()]
        warning = f"None of this can be changed afterwards. The study is kept in {new.folder}."
        self._notice(new.protocol.study.name, "\n\n".join([*terms, warning]), offering="freeze")
        await self._agreed.wait()
        return await asyncio.to_thread(new.freeze)

    async def _run_automatic(self, ledger: StudyStore) -> None:
        """Simulated policies come first, on every core and unseen."""

        def run() -> None:
            with closing(run_automatic(ledger)) as attempts:
                for attempt in attempts:
                    done.append(attempt.trial)
                    if leaving.is_set():
                        return

        done: list[int] = []
        total, leaving = len(automatic_trials(ledger)), threading.Event()
        work = asyncio.ensure_future(asyncio.to_thread(run))
        try:
            while (await asyncio.wait([work], timeout=0.1))[1]:
                text = f"{len(done)} of their {total} trials are done. Results stay hidden until the end."
                self._notice("The policies are at work", text, working=(len(done), total))
        finally:
            leaving.set()
            await work

    async def _run_trial(self, ledger: StudyStore, trial: Trial) -> None:
        protocol = ledger.protocol
        count = "Practice" if trial.practice else f"Trial {trial.number} of {len(protocol.trials)}"
        again = any(each.trial == trial.number and each.ending is Ending.VOID for each in ledger.attempts.values())
        heading = f"{count}{', again' * again} · {protocol.actor(trial)} · {trial.goal} · cloth {trial.cloth}"
        self.pages.setCurrentWidget(self.trial_page)
        await self.trial_page.conduct(TrialLoop(ledger, trial, self.trial_page.show_loop, self._scripted), heading)

    async def _write_report(self, ledger: StudyStore) -> None:
        self._notice("Writing the report", "", working=(0, 0))
        page = await asyncio.to_thread(import_module, "app.views.reports.study.page")  # statsmodels is slow to load
        self.report, _ = await asyncio.to_thread(page.write_report, ledger)
        names = [f"{code} was {name}." for name, code in ledger.protocol.code_names.items()]
        self._notice("The study is complete", f"{' '.join(names)}\n\nThe report is {self.report}", offering="report")

    def _notice(self, title: str, text: str, offering: str = "", working: tuple[int, int] | None = None) -> None:
        self.title.setText(title)
        self.text.setText(text)
        self.progress.setVisible(working is not None)
        if working:
            self.progress.setMaximum(working[1])
            self.progress.setValue(working[0])
        for name in ("freeze", "report"):
            self.commands[name].setEnabled(name == offering)
            self.buttons[name].setVisible(name == offering)
        self.pages.setCurrentWidget(self.notice_page)

    async def _agree(self) -> None:
        self._notice("Freezing the protocol", "")
        self._agreed.set()

    async def _open_report(self) -> None:
        if not QDesktopServices.openUrl(QUrl.fromLocalFile(str(self.report))):
            raise BadInput("This desktop has no browser to open it with.")

    async def _leave(self) -> None:
        self.close()
