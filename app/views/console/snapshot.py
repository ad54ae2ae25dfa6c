"""Saving a view as a picture."""

import asyncio
from pathlib import Path

from PySide6.QtCore import QBuffer, QPoint
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QWidget

from app.controllers.exporting import staged
from app.models.errors import BadInput
from app.views.console.dialogs import ask_new_path

_PNG_SCALE = 2


async def save_view(view: QWidget | None) -> None:
    """Asks where to."""
    if view is None:
        raise BadInput("Point at a picture first.")
    if path := await ask_new_path(view.window(), "Save as PNG or SVG", "view.png"):
        content = _drawn(view, path)
        await asyncio.to_thread(_write, content, path)


def _drawn(view: QWidget, path: Path) -> QImage | bytes:
    if path.suffix.lower() == ".png":
        image = QImage(view.size() * _PNG_SCALE, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(_PNG_SCALE)
        _paint(view, image)
        return image
    if path.suffix.lower() == ".svg":
        svg, text = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11), QBuffer()
        svg.setOutputDevice(text)
        svg.setResolution(view.logicalDpiX())
        svg.setViewBox(view.rect())
        _paint(view, svg)
        return bytes(text.data().data())
    raise BadInput(f"{path.name} is no name for a view; end it in .png or .svg.")


def _paint(view: QWidget, device: QImage | QSvgGenerator) -> None:
    with QPainter(device) as painter:
        QWidget.render(view, painter, QPoint())  # a canvas has a `render` of its own, which leaves out its marks


def _write(content: QImage | bytes, out: Path) -> None:
    with staged(out) as path:
        if isinstance(content, bytes):
            path.write_bytes(content)
        elif not content.save(str(path)):
            raise OSError("the picture could not be stored")
