"""The `tables` suite: perception on a folder of labelled frames, or on made-up tables without a cloth."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import call
from pathlib import Path

from app.controllers.workers import Workers, in_parallel
from app.models.evaluation.summary import Row
from app.models.evaluation.tables import TableResult, empty_table, read_labels, stored_table, tables_summary

_EMPTY_TABLES = 200


class TableBenchmark:
    def __init__(self, folder: Path | None, cases: int | None, seed: int) -> None:
        self.outcomes: list[TableResult] = []
        self._reads = [folder] if folder else []
        self._cases: Sequence[Callable[[], TableResult]]
        if folder:
            self._cases = [partial(stored_table, folder / name, label) for name, label in read_labels(folder).items()][
                :cases
            ]
        else:
            self._cases = [partial(empty_table, seed, number) for number in range(cases or _EMPTY_TABLES)]
        self.total = len(self._cases)

    def run(self, workers: Workers = None) -> Iterator[None]:
        for result in in_parallel(call, self._cases, workers, reads=self._reads):
            self.outcomes.append(result)
            yield

    def summary(self) -> dict[str, Row]:
        return tables_summary(self.outcomes)
