"""Writing a session: a log of events in SQLite that only grows, with its frames in folders beside it."""

import json
import os
import secrets
import shutil
import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import platformdirs

from app.models.errors import BadInput, StorageFault
from app.models.frame import Frame
from app.models.records.encoding import encode

DATABASE = "session.sqlite"
VERSION = 1
_SCHEMA = f"""
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
BEGIN;
CREATE TABLE events (id INTEGER PRIMARY KEY, time_s REAL NOT NULL, kind TEXT NOT NULL, data TEXT NOT NULL, arrays BLOB);
CREATE INDEX events_by_kind ON events (kind);
CREATE TRIGGER never_change BEFORE UPDATE ON events BEGIN SELECT RAISE(ABORT, 'a session only grows'); END;
CREATE TRIGGER never_delete BEFORE DELETE ON events BEGIN SELECT RAISE(ABORT, 'a session only grows'); END;
PRAGMA user_version = {VERSION};
COMMIT;
"""
_INSERT = "INSERT INTO events (time_s, kind, data, arrays) VALUES (?, ?, ?, ?)"


def sessions_folder() -> Path:
    return platformdirs.user_data_path("foldstation") / "sessions"


def default_folder() -> Path:
    return sessions_folder() / f"{time.strftime('%Y-%m-%d_%H-%M-%S')}_{secrets.token_hex(2)}"


def require_new_folder(folder: Path) -> None:
    with _storing(folder):
        taken = folder.exists() and (not folder.is_dir() or any(folder.iterdir()))
    if taken:
        raise BadInput(f"{folder} already exists. A session needs a new or empty folder; nothing is overwritten.")


def annotate(folder: Path, kind: str, data: Mapping[str, Any]) -> None:
    """Add an event of plain JSON to a session that is there already, ended or still running."""
    with _storing(folder), closing(sqlite3.connect(folder / DATABASE, isolation_level=None)) as database:
        database.execute(_INSERT, (time.time(), kind, json.dumps(data), None))


class Session:
    """Made on disk by its first event. Use it from one thread at a time."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._claimed = False
        self._database: sqlite3.Connection | None = None
        self._frame_numbers = count(1)
        self._frames: WeakKeyDictionary[Frame, str] = WeakKeyDictionary()

    @property
    def exists(self) -> bool:
        return self._database is not None

    def append(self, kind: str, data: Mapping[str, Any], time_s: float) -> None:
        """On disk when this returns, with every frame in `data`. After a `StorageFault` it may be tried again."""
        with _storing(self.folder):
            self._database = self._database or self._create()
            self._database.execute(_INSERT, (time_s, kind, *encode(data, self._store)))

    def folder_of(self, frame: Frame) -> Path | None:
        return self.folder / self._frames[frame] if frame in self._frames else None

    def close(self) -> None:
        if self._database:
            # One plain file travels best. Where a reader or a full disk prevents that, the log stays beside it.
            with suppress(sqlite3.Error):
                self._database.executescript("PRAGMA busy_timeout = 200; PRAGMA journal_mode = DELETE;")
            self._database.close()
            self._database = None

    def _create(self) -> sqlite3.Connection:
        if not self._claimed:
            require_new_folder(self.folder)
            self.folder.mkdir(parents=True, exist_ok=True)
            (self.folder / DATABASE).touch(exist_ok=False)
            self._claimed = True
        database = sqlite3.connect(self.folder / DATABASE, isolation_level=None, check_same_thread=False)
        try:
            database.executescript(_SCHEMA)
        except sqlite3.Error:
            database.close()
            raise
        return database

    def _store(self, frame: Frame) -> str:
        if frame not in self._frames:
            name = f"frames/{next(self._frame_numbers):05d}"
            try:
                frame.save(self.folder / name)
            except StorageFault:
                shutil.rmtree(self.folder / name, ignore_errors=True)
                raise
            for path in (self.folder / name).iterdir():
                with path.open("rb+") as file:
                    os.fsync(file)
            self._frames[frame] = name
        return self._frames[frame]


@contextmanager
def _storing(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        cause = getattr(error, "strerror", None) or error
        raise StorageFault(
            f"Cannot write the session {folder}: {cause}. Free some space, or choose another folder."
        ) from error
