"""The board and the table marker as a PDF at true size. Drawing is in millimetres from a page's lower left."""

from collections.abc import Iterator

import numpy as np

from app.hardware.calibration.board import CELLS_PER_SQUARE, COLUMNS, ROWS, SQUARE_M, TARGETS, board_cells
from app.hardware.calibration.marker import MARKER_CELLS, MARKER_M, marker_cells

SQUARE_MM = 1000 * SQUARE_M
WIDTH_MM = COLUMNS * SQUARE_MM
_PAGE_MM = (279.0, 210.0)
"""What A4 and Letter have in common, so that no printer has a reason to shrink it."""
_POINTS_PER_MM = 72 / 25.4


def board_pdf() -> bytes:
    return _pdf(["\n".join(_board_page()), "\n".join(_marker_page())])


def _board_page() -> Iterator[str]:
    left, top = (_PAGE_MM[0] - WIDTH_MM) / 2, _PAGE_MM[1] - 18
    yield _cells(board_cells(), left, top, SQUARE_MM / CELLS_PER_SQUARE)
    for number, (column, row) in enumerate(TARGETS, start=1):
        x, y, outward = left + column * SQUARE_MM, top - row * SQUARE_MM, -1 if row else 1
        yield f"{x} {y + outward} m {x - 2} {y + 5 * outward} l {x + 2} {y + 5 * outward} l f"
        yield _text(str(number), x + 3, y + 5 * outward - 2, size=6)
    y = top - ROWS * SQUARE_MM - 13
    yield f"{left} {y} {WIDTH_MM} 0.3 re {left} {y - 2} 0.3 4 re {left + WIDTH_MM - 0.3} {y - 2} 0.3 4 re f"
    yield _text(f"Print at 100%. This line, like the pattern, is then {WIDTH_MM:g} mm long.", left + 3, y - 6)


def _marker_page() -> Iterator[str]:
    side = 1000 * MARKER_M
    left, top, margin = 40.0, _PAGE_MM[1] - 40, side / MARKER_CELLS
    yield _cells(marker_cells(), left, top, side / MARKER_CELLS)
    yield f"0.7 G 0.2 w {left - margin} {top - side - margin} {side + 2 * margin} {side + 2 * margin} re S"
    advice = "Table marker: cut along the grey line. Tape it flat, in view of the camera and away from the cloth."
    yield _text(advice, left - margin, top - side - 2 * margin)


def _cells(black: np.ndarray, left: float, top: float, side: float) -> str:
    """One path, so that no hairline shows between neighbours."""
    boxes = (f"{left + x * side:g} {top - (y + 1) * side:g} {side:g} {side:g} re" for y, x in np.argwhere(black))
    return "\n".join([*boxes, "f"])


def _text(words: str, x: float, y: float, size: float = 3.5) -> str:
    return f"BT /F {size} Tf {x} {y} Td ({words}) Tj ET"


def _pdf(pages: list[str]) -> bytes:
    width, height = (side * _POINTS_PER_MM for side in _PAGE_MM)
    kids = " ".join(f"{3 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R /ViewerPreferences << /PrintScaling /None >> >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} /MediaBox [0 0 {width:.2f} {height:.2f}] "
        "/Resources << /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >> >>",
    ]
    for page in pages:
        stream = f"{_POINTS_PER_MM:.6f} 0 0 {_POINTS_PER_MM:.6f} 0 0 cm\n{page}"
        objects.append(f"<< /Type /Page /Parent 2 0 R /Contents {len(objects) + 2} 0 R >>")
        objects.append(f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream")
    body, index = "%PDF-1.6\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, start=1):
        index += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    return f"{body}{index}trailer\n<< /Size {len(objects) + 1} /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF\n".encode()
