"""What commands print: a result on standard output, and everything else on standard error."""

import json
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any

import typer

JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object on standard output.")]


def print_result(result: Mapping[str, Any], as_json: bool, text: str) -> None:
    """`result` with `--json`, and otherwise `text`. Paths become strings, and NumPy's values plain ones."""
    print(json.dumps(result, default=_plain) if as_json else text)


def say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


@contextmanager
def progress_bar(label: str, total: int, completed: int = 0) -> Iterator[Callable[..., None]]:
    """Gives `advance(by=1)`. Where standard error is no terminal, only the bar's last state is printed."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bar:
        task = bar.add_task(label, total=total, completed=completed)
        yield lambda by=1: bar.advance(task, by)


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
