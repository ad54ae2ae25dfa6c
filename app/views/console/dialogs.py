"""Questions to the operator, as coroutines.

No dialog is modal or native: either would keep the Stop button and Esc from the console.
"""

import asyncio
from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFileDialog,
    QFormLayout,
    QInputDialog,
    QMessageBox,
    QWidget,
)


async def answered(dialog: QDialog) -> bool:
    """Shows the dialog until it is closed, and says whether it was accepted. It is deleted afterwards."""
    finished: asyncio.Future[int] = asyncio.get_running_loop().create_future()
    dialog.finished.connect(lambda result: None if finished.done() else finished.set_result(result))
    dialog.setWindowModality(Qt.WindowModality.NonModal)
    dialog.show()
    dialog.activateWindow()
    try:
        return await finished == QDialog.DialogCode.Accepted
    finally:
        dialog.hide()
        dialog.deleteLater()
        if owner := dialog.parentWidget():
            owner.activateWindow()


async def ask_consent(parent: QWidget, title: str, question: str, consent: str) -> bool:
    """Enter answers no: consent takes a click, or the button's own key."""
    box = QMessageBox(QMessageBox.Icon.Warning, title, question, QMessageBox.StandardButton.Cancel, parent)
    box.setOption(QMessageBox.Option.DontUseNativeDialog)
    box.setTextFormat(Qt.TextFormat.PlainText)
    agree = box.addButton(consent, QMessageBox.ButtonRole.AcceptRole)
    agree.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    box.setDefaultButton(QMessageBox.StandardButton.Cancel)
    await answered(box)
    return box.clickedButton() is agree


async def tell(parent: QWidget, title: str, text: str) -> None:
    box = QMessageBox(QMessageBox.Icon.NoIcon, title, text, QMessageBox.StandardButton.Close, parent)
    box.setOption(QMessageBox.Option.DontUseNativeDialog)
    await answered(box)


async def ask_file(parent: QWidget, title: str, kinds: str) -> Path | None:
    dialog = _file_dialog(parent, title)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.setNameFilter(kinds)
    return await _chosen(dialog)


async def ask_folder(parent: QWidget, title: str) -> Path | None:
    dialog = _file_dialog(parent, title)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    return await _chosen(dialog)


async def ask_new_path(parent: QWidget, title: str, suggestion: str) -> Path | None:
    dialog = _file_dialog(parent, title)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    # Qt's own question is modal; whatever saves refuses to overwrite instead.
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
    dialog.setDefaultSuffix(Path(suggestion).suffix)
    dialog.selectFile(suggestion)
    return await _chosen(dialog)


async def ask_form(parent: QWidget, title: str, rows: Mapping[str, QWidget], accept: str = "OK") -> bool:
    """The fields may be read until the next `await`. A row without a label takes the whole width."""
    dialog, buttons = QDialog(parent), QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
    dialog.setWindowTitle(title)
    agree = buttons.addButton(accept, QDialogButtonBox.ButtonRole.AcceptRole)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    form = QFormLayout(dialog)
    for label, field in rows.items():
        form.addRow(label, field) if label else form.addRow(field)
    form.addRow(buttons)
    agree.setDefault(True)
    return await answered(dialog)


async def ask_sides_m(parent: QWidget) -> tuple[float, float] | None:
    width, length = (QDoubleSpinBox(decimals=1, minimum=5, maximum=250, value=30, suffix=" cm") for _ in range(2))
    if await ask_form(parent, "The towel's size", {"Width, lying flat": width, "Length": length}):
        return width.value() / 100, length.value() / 100
    return None


async def ask_depth_scale_m(parent: QWidget) -> float | None:
    dialog = QInputDialog(parent)
    dialog.setWindowTitle("Depth unit")
    dialog.setLabelText("The stored pictures give no depth unit.\nMillimetres per level of depth:")
    dialog.setDoubleDecimals(4)
    dialog.setDoubleRange(0.0001, 1000.0)
    dialog.setDoubleValue(1.0)
    return dialog.doubleValue() / 1000 if await answered(dialog) else None


def _file_dialog(parent: QWidget, title: str) -> QFileDialog:
    dialog = QFileDialog(parent, title)
    dialog.setOption(QFileDialog.Option.DontUseNativeDialog)
    return dialog


async def _chosen(dialog: QFileDialog) -> Path | None:
    return Path(dialog.selectedFiles()[0]) if await answered(dialog) else None
