"""A figure for print: steps in rows and panels in columns, with titles above the data and keys below it.

It is laid out in millimetres from the top left, so each text has room of its own at any width.
"""

import io
import math
import threading
from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends import backend_agg, backend_pdf, backend_svg
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from app.controllers.export import staged
from app.models.errors import BadInput, choices
from app.views.reports.paper_panels import PANELS, Key, Scales
from app.views.reports.scenes import Scene

COLUMN_MM, PAGE_MM = 88.0, 180.0
WIDTHS_MM = 40.0, 400.0
_CANVASES = {
    ".pdf": backend_pdf.FigureCanvasPdf,
    ".svg": backend_svg.FigureCanvasSVG,
    ".png": backend_agg.FigureCanvasAgg,
}
_RENDERING = threading.Lock()
"""Matplotlib's settings are global, and a preview may still be under way when a figure is saved."""
_DOTS_PER_INCH, _MM_PER_INCH = 400, 25.4
_TITLE_PT, _KEY_PT = 7.5, 6
_LEAST_PANEL_MM, _GAP_MM, _LABEL_MM, _TITLE_MM, _KEY_MM, _RULER_MM = 25.0, 1.2, 4.0, 4.2, 6.4, 3.6
_RULERS_M = 0.01, 0.02, 0.05, 0.1, 0.2, 0.5


def available_panels(scenes: Sequence[Scene]) -> list[str]:
    return [name for name, panel in PANELS.items() if any(map(panel.applies, scenes))]


def usual_panels(scenes: Sequence[Scene]) -> list[str]:
    """Of one step, how it was chosen; of several, how they went."""
    wanted = ("camera", "goal", "result") if len(scenes) > 1 else ("camera", "goal", "flow", "pick", "place", "result")
    return [name for name in available_panels(scenes) if name in wanted]


def save_figure(scenes: Sequence[Scene], panels: Sequence[str], width_mm: float, out: Path) -> None:
    """As a new file, whose ending gives its format."""
    if (ending := out.suffix.lower()) not in _CANVASES:
        raise BadInput(f"{out.name} is no name for a figure; end it in .pdf, .svg or .png.")
    with staged(out) as path:
        path.write_bytes(rendered(draw_figure(scenes, panels, width_mm), ending))


def rendered(figure: Figure, ending: str, dots_per_inch: float = _DOTS_PER_INCH) -> bytes:
    """Publishers refuse Type 3 fonts, and text that stays text can be edited."""
    with _RENDERING, matplotlib.rc_context({"pdf.fonttype": 42, "svg.fonttype": "none"}):
        _CANVASES[ending](figure).print_figure(content := io.BytesIO(), format=ending[1:], dpi=dots_per_inch)
    return content.getvalue()


def draw_figure(scenes: Sequence[Scene], panels: Sequence[str], width_mm: float) -> Figure:
    """Columns that do not fit go on in another band below."""
    _check(scenes, panels, width_mm)
    left_mm = _LABEL_MM * (len(scenes) > 1)
    room_mm = width_mm - left_mm + _GAP_MM
    bands = math.ceil(len(panels) / (room_mm // (_LEAST_PANEL_MM + _GAP_MM)))
    columns = math.ceil(len(panels) / bands)
    pitch_mm = room_mm / columns
    side_mm, band_mm = pitch_mm - _GAP_MM, _TITLE_MM + len(scenes) * pitch_mm + _KEY_MM
    page, scales = _Page(width_mm, bands * band_mm + _RULER_MM), Scales(scenes)
    for index, panel in enumerate(PANELS[name] for name in panels):
        band, column = divmod(index, columns)
        x_mm, top_mm, keys = left_mm + column * pitch_mm, band * band_mm + _TITLE_MM, []
        page.write(x_mm + side_mm / 2, top_mm - _TITLE_MM / 2, panel.title, _TITLE_PT)
        for row, scene in enumerate(scenes):
            y_mm = top_mm + row * pitch_mm
            if left_mm and not column:
                page.write(_LABEL_MM / 2, y_mm + side_mm / 2, scene.label, _TITLE_PT, turn_deg=90)
            if panel.applies(scene):
                keys.append(panel.draw(page.axes(x_mm, y_mm, side_mm, side_mm), scene, scales.window(scene), scales))
            else:
                page.write(x_mm + side_mm / 2, y_mm + side_mm / 2, "none")
        _draw_key(page, max(keys, key=lambda key: len(key.text)), x_mm, top_mm + len(scenes) * pitch_mm, side_mm)
    _draw_ruler(page, left_mm, bands * band_mm + _RULER_MM / 2, side_mm, scales.side_m)
    return page.figure


def _check(scenes: Sequence[Scene], panels: Sequence[str], width_mm: float) -> None:
    available = available_panels(scenes)
    if not panels:
        raise BadInput("Choose at least one panel.")
    for name in panels:
        if name not in available:
            problem = f"Nothing here has a '{name}' to draw." if name in PANELS else f"There is no panel {name!r}."
            raise BadInput(f"{problem} {choices(name, available)}")
    if not WIDTHS_MM[0] <= width_mm <= WIDTHS_MM[1]:
        raise BadInput("A figure is {:g} to {:g} mm wide, not {:g}.".format(*WIDTHS_MM, width_mm))


class _Page:
    def __init__(self, width_mm: float, height_mm: float) -> None:
        self.figure = Figure((width_mm / _MM_PER_INCH, height_mm / _MM_PER_INCH), facecolor="white")
        self._width_mm, self._height_mm = width_mm, height_mm

    def axes(self, x_mm: float, y_mm: float, width_mm: float, height_mm: float) -> Axes:
        corner = self._shares(x_mm, y_mm + height_mm)
        axes = self.figure.add_axes((*corner, width_mm / self._width_mm, height_mm / self._height_mm))
        axes.set_axis_off()
        return axes

    def write(
        self, x_mm: float, y_mm: float, text: str, size_pt: float = _KEY_PT, side: str = "center", turn_deg: float = 0
    ) -> None:
        self.figure.text(*self._shares(x_mm, y_mm), text, fontsize=size_pt, ha=side, va="center", rotation=turn_deg)

    def _shares(self, x_mm: float, y_mm: float) -> tuple[float, float]:
        return x_mm / self._width_mm, 1 - y_mm / self._height_mm


def _draw_key(page: _Page, key: Key, x_mm: float, y_mm: float, width_mm: float) -> None:
    if key.ramp is not None:
        page.axes(x_mm, y_mm, width_mm, 1.5).imshow(key.ramp[None], aspect="auto")
        for share, text, side in ((0.01, key.ends[0], "left"), (0.5, key.text, "center"), (0.99, key.ends[1], "right")):
            page.write(x_mm + share * width_mm, y_mm + 3.3, text, side=side)
    elif key.wheel is not None:
        axes = page.axes(x_mm, y_mm, 5, 5)
        axes.imshow(key.wheel).set_clip_path(Circle((0.5, 0.5), 0.48, transform=axes.transAxes))
        page.write(x_mm + 6, y_mm + 2.5, key.text, side="left")
    elif key.text:
        page.write(x_mm + width_mm / 2, y_mm + 1.4, key.text)


def _draw_ruler(page: _Page, x_mm: float, y_mm: float, panel_mm: float, panel_m: float) -> None:
    length_m = max((each for each in _RULERS_M if each < panel_m / 2), default=_RULERS_M[0])
    length_mm = panel_mm * length_m / panel_m
    axes = page.axes(x_mm, y_mm - 0.25, length_mm, 0.5)
    axes.axhspan(0, 1, color="black", linewidth=0)
    axes.set_ylim(0, 1)
    page.write(x_mm + length_mm + 1, y_mm, f"{100 * length_m:g} cm", side="left")
