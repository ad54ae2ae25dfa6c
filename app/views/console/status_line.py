"""Beside the menus: what lies under the cursor, and how the devices are."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QMenuBar, QSizePolicy, QWidget

from app.controllers.loop.state import State
from app.models.arrays import Pixels
from app.models.frame import Frame
from app.models.observation import Observation
from app.models.proposal import Proposal
from app.views.console.canvas.overlays import Overlay
from app.views.console.canvas.probe import SEPARATOR, PixelProbe, describe_pixel
from app.views.console.labels import ElidedLabel, plain_label, plain_tip
from app.views.console.theme import INK, set_tone


class StatusLine(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("status")
        self._stored = False
        self._proposal: Proposal | None = None
        self.menus, self.position = QMenuBar(), ElidedLabel("muted")
        self.devices, self.rate = plain_label(name="muted"), plain_label(name="muted")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.menus.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Preferred)
        self.position.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.position.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 8, 0)
        row.setSpacing(16)
        for widget in (self.menus, self.position, self.devices, self.rate):
            row.addWidget(widget, stretch=widget is self.position)

    def show_state(self, state: State) -> None:
        self._stored, self._proposal = state.replay is not None, state.proposal

    def show_devices(self, faults: dict[str, str | None], frames_per_s: float) -> None:
        failed = [name for name, fault in faults.items() if fault]
        self.devices.setText(f"Fault: {', '.join(failed)}" if failed else f"{len(faults)} devices ready")
        self.devices.setVisible(bool(faults) and not self._stored)
        self.devices.setToolTip("".join(plain_tip(f"{name}: {fault or 'ready'}") for name, fault in faults.items()))
        set_tone(self.devices, "danger" if failed else "")
        self.rate.setText("" if self._stored else f"{frames_per_s:.0f} fps")

    def show_position(self, pixel: Pixels | None, frame: Frame | None, seen: Observation | None) -> list[Overlay]:
        """Gives the mark of the pixel's match in the goal."""
        parts, marks = [] if pixel is None or frame is None else describe_pixel(pixel, frame, seen), []
        if pixel is not None and parts and seen and self._proposal:
            probe = PixelProbe(pixel, seen, self._proposal)
            parts, marks = parts + probe.words(), probe.match(INK)
        self.position.setText(SEPARATOR.join(parts))
        return marks
