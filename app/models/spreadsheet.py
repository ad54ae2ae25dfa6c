"""Cells that a spreadsheet will not run."""

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_text(cell: object) -> object:
    """Text that would be read as a formula gets an apostrophe in front. Numbers stay as they are."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" \n").startswith(_FORMULA_STARTS) else cell
