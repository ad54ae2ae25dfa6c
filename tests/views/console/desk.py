"""An operator at the console, who has only a mouse, a keyboard and eyes."""

import asyncio

import cv2
import numpy as np
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QLineEdit

from app.models.geometry import lifted, transform

LEFT = Qt.MouseButton.LeftButton
PLAIN = Qt.KeyboardModifier.NoModifier


async def until(condition, patience_s=90):
    async with asyncio.timeout(patience_s):
        while not (result := condition()):
            await asyncio.sleep(0.005)
    return result


async def mouse(event, *arguments):
    """QTest's mouse events run the event loop, which asyncio forbids inside a task: they are sent from outside."""
    loop = asyncio.get_running_loop()
    sent = loop.create_future()

    def send():
        event(*arguments)
        sent.set_result(None)

    loop.call_soon(send)
    await sent


def focused():
    return QApplication.activePopupWidget() or QApplication.focusWidget() or QApplication.activeWindow()


class Desk:
    def __init__(self, console):
        self.console = console
        self.operating = asyncio.ensure_future(console.operate())

    @property
    def state(self):
        return self.console.state

    @property
    def error(self):
        banner = self.console.banners.error
        return banner.text if banner.isVisible() else ""

    async def settle(self):
        await asyncio.sleep(0.02)
        await asyncio.wait_for(self.console.folding.idle(), 90)
        await asyncio.sleep(0.02)

    async def close(self):
        self.console.close()
        await self.operating

    def hit(self, keys, repeat=False):
        combination = QKeySequence(keys)[0]
        for pressed in (True, False):
            if target := focused():
                QTest.simulateEvent(target, pressed, combination.key(), combination.keyboardModifiers(), "", repeat)

    async def press(self, keys):
        self.hit(keys)
        await self.settle()

    def spot(self, widget, point=None):
        return widget.mapTo(self.console, widget.rect().center() if point is None else point)

    def spot_of(self, pixel, panel=None):
        panel = panel or self.console.camera
        return self.spot(panel.viewport(), QPointF(*transform(panel.screen_from_pixel, pixel)).toPoint())

    async def tap(self, spot):
        await mouse(QTest.mouseClick, self.console.windowHandle(), LEFT, PLAIN, spot)

    async def push(self, button):
        assert button.isVisible()
        await self.tap(self.spot(button))
        await self.settle()

    async def click(self, *pixels):
        for pixel in pixels:
            await self.tap(self.spot_of(pixel))
            await self.settle()

    async def drag(self, start_px, end_px):
        window = self.console.windowHandle()
        await mouse(QTest.mousePress, window, LEFT, PLAIN, self.spot_of(start_px))
        for pixel in np.linspace(start_px, end_px, 5)[1:]:
            await mouse(QTest.mouseMove, window, self.spot_of(pixel))
            await asyncio.sleep(0.02)
        await mouse(QTest.mouseRelease, window, LEFT, PLAIN, self.spot_of(end_px))
        await self.settle()

    async def drop(self, path):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path))])
        spot, window = QPointF(self.spot(self.console.camera)), self.console.windowHandle()
        for kind in (QDragEnterEvent, QDropEvent):
            QApplication.sendEvent(window, kind(spot, Qt.DropAction.CopyAction, data, LEFT, PLAIN))
        await until(lambda: self.console.commands._tasks["drop"].done() or self.console.findChild(QDialog))
        await self.settle()

    async def dialog(self, keys):
        """The dialog that these keys open."""
        self.hit(keys)
        await until(lambda: isinstance(QApplication.activeWindow(), QDialog))
        return QApplication.activeWindow()

    async def back_from_dialog(self):
        await until(lambda: not any(each.isVisible() for each in self.console.findChildren(QDialog)), 10)
        await until(self.console.isActiveWindow, 10)
        await self.settle()

    async def give_path(self, keys, path):
        field = (await self.dialog(keys)).findChild(QLineEdit, "fileNameEdit")
        field.setText(str(path))
        QTest.keyClick(field, Qt.Key.Key_Return)
        await self.back_from_dialog()

    async def choose(self, keys, name):
        """Picks from the list that these keys open, by typing."""
        picker = await self.dialog(keys)
        QTest.keyClicks(picker.search, name)
        QTest.keyClick(picker.search, Qt.Key.Key_Return)
        await self.back_from_dialog()

    def towel_px(self, *points):
        """Pixels of points [u, v] across the registered towel, kept just inside its edge."""
        flat = self.state.flat
        corners_mm = cv2.boxPoints(cv2.minAreaRect(1000 * flat.outline_m.astype(np.float32)))
        origin, along, _, across = corners_mm / 1000
        points_m = origin + (0.02 + 0.96 * np.array(points)) @ np.array([along - origin, across - origin])
        return flat.viewpoint.to_pixels(lifted(points_m))

    def overlays(self, kind, panel=None):
        return [each for each in (panel or self.console.camera).overlays if isinstance(each, kind)]
