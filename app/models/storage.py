"""Writing a file so that a crash, a power cut or a full disk leaves the old one."""

import os
from pathlib import Path

from app.models.errors import StorageFault


def write_whole(path: Path, content: bytes) -> None:
    partial = path.with_name(path.name + ".partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file)  # or a power cut could leave the new name with no content
        partial.replace(path)
    except OSError as error:
        raise StorageFault(f"Cannot write {path}: {error.strerror}.") from error
