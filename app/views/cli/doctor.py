"""`foldstation doctor`: what is wrong with the installation or a cell's links, and how to mend it."""

from typing import Annotated

import typer

from app.views.cli.output import JsonOption, print_result


def doctor(
    cell: Annotated[str | None, typer.Option(metavar="C", help="Also check this cell's file and each link.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Check the installation, and a cell's links, without moving anything."""
    import asyncio

    from app.controllers.doctor import examine_cell, examine_installation

    parts = examine_installation() | (asyncio.run(examine_cell(cell)) if cell else {})
    checks, lines = [], []
    for part, findings in parts.items():
        lines.append(part)
        for each in findings:
            checks.append({"part": part, "ok": each.ok, "what": each.what, "mend": each.mend})
            lines.append(f"  ok    {each.what}" if each.ok else f"  FAIL  {each.what}\n        {each.mend}")
    failed = sum(not each["ok"] for each in checks)
    lines.append(f"Failed: {failed} of {len(checks)} checks." if failed else "All is well.")
    print_result({"ok": not failed, "checks": checks}, as_json, "\n".join(lines))
    raise typer.Exit(1 if failed else 0)
