"""Writing a file so that a crash or a full disk leaves the old one."""

from pathlib import Path

from app.models.errors import StorageFault


def write_whole(path: Path, content: bytes) -> None:
    partial = path.with_name(path.name + ".partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(content)
        partial.replace(path)
    except OSError as error:
        raise StorageFault(f"Cannot write {path}: {error.strerror}.") from error
