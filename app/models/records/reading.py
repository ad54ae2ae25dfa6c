"""Reading a session, also while it runs, after a crash, or from a folder that cannot be written."""

import json
import os
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from app.models.errors import BadInput, require_known_version
from app.models.records.encoding import decode
from app.models.records.events import Tagged
from app.models.records.session import DATABASE, VERSION


@dataclass(frozen=True, eq=False)
class Event:
    time_s: float
    """Since 1970."""
    kind: str
    data: dict[str, Any]
    id: int
    """For `read_event`."""


def read_events(folder: Path, kinds: Collection[str] = (), typed: bool = True) -> Iterator[Event]:
    """The events of these kinds, or all, in order. Unless `typed`, data stays plain JSON and no picture is read."""
    return _select(folder, f"kind IN ({', '.join('?' * len(kinds))})" if kinds else "true", tuple(kinds), typed)


def read_event(folder: Path, event_id: int) -> Event:
    """One event, with its pictures and arrays."""
    (event,) = _select(folder, "id = ?", (event_id,), typed=True)
    return event


@contextmanager
def opened(folder: Path) -> Iterator[sqlite3.Connection | None]:
    """For reading only. None for a session that was killed while its file was being made."""
    path = folder / DATABASE
    if not os.access(path, os.R_OK):
        raise BadInput(f"{folder} is not a session: it holds no {DATABASE} that can be read.")
    # SQLite would want to make its log in order to read. Where there is none and none can be made, nobody is writing.
    sealed = not os.access(folder, os.W_OK) and not (folder / f"{DATABASE}-wal").exists()
    # A write that was killed outside write-ahead mode leaves a journal, which only a writer may roll back.
    mode = "rw" if (folder / f"{DATABASE}-journal").exists() else "ro"
    address, logless = f"{path.absolute().as_uri()}?mode={mode}&immutable={sealed:d}", _lacks_its_log(path)
    try:
        with closing(sqlite3.connect(address, uri=True)) as database:
            begun = _has_begun(database, path)
            if logless and _misses_events(database if begun else None, folder):
                raise BadInput(f"{folder} lacks {DATABASE}-wal, which holds its latest events. Copy the whole folder.")
            yield database if begun else None
    except (sqlite3.Error, json.JSONDecodeError, BadZipFile) as error:
        raise BadInput(f"{path} cannot be read as a session: {error}.") from error


def _select(folder: Path, condition: str, values: tuple[object, ...], typed: bool) -> Iterator[Event]:
    query = f"SELECT id, time_s, kind, data, {'arrays' if typed else 'NULL'} FROM events WHERE {condition} ORDER BY id"
    with opened(folder) as database:
        for event_id, time_s, kind, text, arrays in database.execute(query, values) if database else ():
            yield Event(time_s, kind, decode(text, arrays, folder) if typed else json.loads(text), event_id)


def _lacks_its_log(path: Path) -> bool:
    """A session that runs, or was killed, is in write-ahead mode, which byte 18 of the file shows."""
    log = path.with_name(f"{DATABASE}-wal")
    with path.open("rb") as file:
        return file.read(19)[18:] == b"\x02" and not (log.exists() and log.stat().st_size)


def _misses_events(database: sqlite3.Connection | None, folder: Path) -> bool:
    """A frame that no event names shows it. After a crash and a later tag, that frame's event was never written."""
    newest = max((path.name for path in folder.glob("frames/[0-9]*")), default=None)
    if newest is None or database is None:
        return newest is not None
    query = "SELECT 1 FROM events WHERE instr(data, ?) OR (kind = ? AND id = (SELECT max(id) FROM events))"
    return database.execute(query, (f'"frames/{newest}"', Tagged.kind)).fetchone() is None


def _has_begun(database: sqlite3.Connection, path: Path) -> bool:
    version, tables = database.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version"
    ).fetchone()
    if version:  # which is set together with the tables
        require_known_version(version, VERSION, path)
    return bool(tables)
