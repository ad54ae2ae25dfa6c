"""The console's colours, light or dark as the desktop is."""

from dataclasses import asdict, dataclass
from importlib.resources import files
from pathlib import Path
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QIcon, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from app.models.proposal import Call

_RESOURCES = Path(str(files("app.resources")))

# Pictures lie on the same dark ground in both themes, so what is drawn on them needs one set of colours.
CANVAS = "#101317"
INK = "#ffffff"
ARM_COLORS = ("#ffe14d", "#35c8ff")
OUTLINE = "#5cf2a0"
GHOST = "#c08cff"
REFUSED = "#ff6b6b"

CALL_TONES = {
    Call.REACHED: "good",
    Call.REFINE: "warning",
    Call.UNSURE: "warning",
    Call.MISSED_GRASP: "danger",
    Call.STUCK: "danger",
}


@dataclass(frozen=True)
class Theme:
    window: str
    surface: str
    border: str
    text: str
    muted: str
    accent: str
    good: str
    warning: str
    danger: str


LIGHT = Theme("#eef0f3", "#ffffff", "#cfd4db", "#1b2027", "#5c6673", "#1763d6", "#157f46", "#a15c00", "#c92a2a")
DARK = Theme("#1b1f25", "#262b33", "#3a414c", "#e8ebef", "#9aa4b1", "#5b9dff", "#4cc787", "#f2b04a", "#ff7070")


def desktop_theme() -> Theme:
    return DARK if QGuiApplication.styleHints().colorScheme() is Qt.ColorScheme.Dark else LIGHT


def apply_palette(theme: Theme) -> None:
    """Colours every window of the application."""
    role = QPalette.ColorRole
    palette = QPalette(QColor(theme.surface), QColor(theme.window))
    for color, roles in (
        (theme.surface, (role.Base, role.ToolTipBase, role.HighlightedText)),
        (theme.window, (role.AlternateBase,)),
        (theme.text, (role.Text, role.WindowText, role.ButtonText, role.ToolTipText)),
        (theme.muted, (role.PlaceholderText,)),
        (theme.accent, (role.Highlight, role.Accent, role.Link)),
    ):
        for each in roles:
            palette.setColor(each, QColor(color))
    faded = QColor(theme.muted)
    faded.setAlphaF(0.65)
    for each in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, faded)
    QApplication.setPalette(palette)


def style_sheet(theme: Theme) -> str:
    sheet = (_RESOURCES / "styles/console.qss").read_text(encoding="utf-8")
    return Template(sheet).substitute(asdict(theme), icons=(_RESOURCES / "icons").as_posix())


def set_tone(widget: QWidget, tone: str) -> None:
    """Chooses which of the style sheet's `[tone=…]` rules the widget follows."""
    if widget.property("tone") != tone:
        widget.setProperty("tone", tone)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def icon(name: str) -> QIcon:
    return QIcon(str(_RESOURCES / f"icons/{name}.svg"))
