"""The manual, as it was installed, and the version."""

from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

from PySide6.QtCore import QUrl, qVersion
from PySide6.QtGui import QDesktopServices, QTextBlockFormat, QTextCursor, QTextDocument
from PySide6.QtWidgets import QListWidget, QTextBrowser, QWidget

from app.views.console.screen import size_for_screen
from app.views.console.side_window import SideWindow

_PAGES = Path(str(files("app.resources"))).parent / "docs"
"""Beside the resources, in a checkout as in a wheel."""
_FIRST = "start.md"


def version_line() -> str:
    return f"Foldstation {version('foldstation')}, with Qt {qVersion()}"


class ManualWindow(SideWindow):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "Manual")
        self._pages = sorted(_PAGES.glob("*.md"), key=lambda page: (page.name != _FIRST, _title(page)))
        self.contents, self.text = QListWidget(), QTextBrowser(openLinks=False)
        self.contents.addItems(list(map(_title, self._pages)))
        self.contents.setFixedWidth(self.contents.sizeHintForColumn(0) + 30)
        self.text.document().setDocumentMargin(18)
        self.body.addWidget(self.contents)
        self.body.addWidget(self.text, 1)
        self.command(self.menu, "close", "Close", "Ctrl+W", self.close)
        self.contents.currentRowChanged.connect(self._show_page)
        self.text.anchorClicked.connect(self.follow)
        self.contents.setCurrentRow(0)
        self.say(version_line())
        size_for_screen(self, 1000, 680)

    def follow(self, link: QUrl) -> None:
        names = [page.name for page in self._pages]
        if not link.isRelative():
            QDesktopServices.openUrl(link)
        elif link.path() and link.path() not in names:
            self.say(f"{link.path().removeprefix('../')} is in Foldstation's source, and not in the manual.")
        else:
            if link.path():
                self.contents.setCurrentRow(names.index(link.path()))
            self._go_to_heading(link.fragment())

    def _show_page(self, row: int) -> None:
        page = self._pages[row].read_text(encoding="utf-8")
        self.text.document().setMarkdown(page, QTextDocument.MarkdownFeature.MarkdownDialectGitHub)
        _loosen(self.text.document())
        self.text.moveCursor(QTextCursor.MoveOperation.Start)

    def _go_to_heading(self, anchor: str) -> None:
        """Qt gives headings no anchors."""
        block = self.text.document().begin()
        while block.isValid():
            if block.blockFormat().headingLevel() and _letters(block.text()) == _letters(anchor):
                top = self.text.document().documentLayout().blockBoundingRect(block).top()
                self.text.verticalScrollBar().setValue(round(top))
                return
            block = block.next()


def _loosen(document: QTextDocument) -> None:
    """Qt sets Markdown with no room between its lines or above its headings."""
    block = document.begin()
    while block.isValid():
        form = block.blockFormat()
        form.setLineHeight(125, QTextBlockFormat.LineHeightTypes.ProportionalHeight.value)
        if form.headingLevel() > 1:
            form.setTopMargin(18)
        QTextCursor(block).setBlockFormat(form)
        block = block.next()


def _title(page: Path) -> str:
    return page.read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ")


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))
