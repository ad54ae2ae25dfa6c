"""A table that asks only for the rows in view, so that its length costs nothing."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QTableView

_Index = QModelIndex | QPersistentModelIndex


class Rows[Item](QAbstractTableModel):
    """A column gives an item's text or picture."""

    def __init__(self, columns: Mapping[str, Callable[[Item], str | QPixmap | None]]) -> None:
        super().__init__()
        self.items: Sequence[Item] = ()
        self._titles, self._cells = list(columns), list(columns.values())

    def show(self, items: Sequence[Item]) -> None:
        self.beginResetModel()
        self.items = items
        self.endResetModel()

    def rowCount(self, parent: _Index | None = None) -> int:
        return len(self.items)

    def columnCount(self, parent: _Index | None = None) -> int:
        return len(self._titles)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        across = orientation is Qt.Orientation.Horizontal
        return self._titles[section] if across and role == Qt.ItemDataRole.DisplayRole else None

    def data(self, index: _Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.DecorationRole):
            return None
        cell = self._cells[index.column()](self.items[index.row()])
        return cell if isinstance(cell, str) == (role == Qt.ItemDataRole.DisplayRole) else None


def table_of(rows: Rows[Any], widths: Sequence[int], row_height: int) -> QTableView:
    """The last column takes the width that is left."""
    table = QTableView(showGrid=False, wordWrap=False)
    table.setAlternatingRowColors(True)
    table.setTabKeyNavigation(False)
    table.setModel(rows)
    table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
    table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
    table.verticalHeader().hide()
    table.verticalHeader().setDefaultSectionSize(row_height)
    header = table.horizontalHeader()
    header.setDefaultSectionSize(60)
    header.setStretchLastSection(True)
    header.setHighlightSections(False)
    header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
    for column, width in enumerate(widths):
        table.setColumnWidth(column, width)
    return table
