"""The list of keys, read from the menus so that it cannot go out of date."""

from collections.abc import Sequence

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QGridLayout, QMenu, QWidget

from app.views.console.labels import key_name, plain_label

_COLUMNS = 3
_MOUSE = (
    "On the camera's picture, click a pick and then its place, or drag either end of an arrow. "
    "In any picture, the wheel zooms and a drag pans. "
    "Drop a recipe, picture or folder on the window to make it the goal."
)


class KeyHelp(QDialog):
    def __init__(self, menus: Sequence[QMenu], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keys")
        grid = QGridLayout(self)
        grid.setHorizontalSpacing(28)
        columns = [QFormLayout() for _ in range(_COLUMNS)]
        for index, column in enumerate(columns):
            column.setVerticalSpacing(3)
            column.setHorizontalSpacing(12)
            grid.addLayout(column, 0, index)
        for menu in menus:
            column = min(columns, key=QFormLayout.rowCount)
            column.addRow(plain_label(menu.title().replace("&", ""), "heading"))
            for action in menu.actions():
                if not action.isSeparator():
                    column.addRow(plain_label(key_name(action), "muted"), plain_label(action.text().rstrip("…")))
        mouse = plain_label(_MOUSE, "muted")
        mouse.setWordWrap(True)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.reject)
        grid.addWidget(mouse, 1, 0, 1, _COLUMNS - 1)
        grid.addWidget(buttons, 1, _COLUMNS - 1)
