"""What a list of many sessions shows of each, read without touching a picture."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from app.models.errors import BadInput
from app.models.frame import Frame
from app.models.records.reading import opened
from app.models.records.session import DATABASE
from app.models.records.tags import standing_tags

FACETS = ("policy", "goal", "cloth", "outcome", "tag")
_CLOTH_STEP_CM = 5
"""The same cloth never measures quite the same twice."""
_FACTS = "SELECT kind, data FROM events WHERE kind IN ('policy', 'goal', 'cloth', 'registration', 'tag', 'end')"
_EXTENT = "SELECT (SELECT time_s FROM events ORDER BY id LIMIT 1), count(*) FROM events WHERE kind = 'intent'"
_LAST_PICTURE = "SELECT data FROM events WHERE kind = 'observation' ORDER BY id DESC"


@dataclass(frozen=True, eq=False)
class Listing:
    folder: Path
    facets: dict[str, list[str]]
    """For each of `FACETS`, every value that the session had."""
    began_s: float = 0.0
    steps: int = 0
    problem: str = ""
    """Why it cannot be read."""


def list_sessions(root: Path) -> list[Listing]:
    """All in or under the folder, newest first."""
    return sorted(map(listing_of, _find(root)), key=lambda listing: -listing.began_s)


def listing_of(folder: Path) -> Listing:
    events: dict[str, list[dict[str, Any]]] = defaultdict(list)
    try:
        with opened(folder) as database:
            for kind, text in database.execute(f"{_FACTS} ORDER BY id") if database else ():
                events[kind].append(json.loads(text))
            began_s, steps = database.execute(_EXTENT).fetchone() if database else (None, 0)
    except BadInput as error:
        return Listing(folder, {facet: [] for facet in FACETS} | {"outcome": ["unreadable"]}, problem=str(error))
    values = {kind: [data["name"] for data in events[kind]] for kind in ("policy", "goal", "cloth")}
    values["cloth"] = values["cloth"] or [_size(data["size_m"]) for data in events["registration"] if "size_m" in data]
    values["outcome"] = ["reached" if end["reached"] else "not reached" for end in events["end"]] or ["not complete"]
    values["tag"] = [tag for tags in standing_tags(events["tag"]).values() for tag in tags]
    return Listing(folder, {facet: list(dict.fromkeys(values[facet])) for facet in FACETS}, began_s or 0.0, steps)


def last_picture(folder: Path) -> Frame | None:
    with opened(folder) as database:
        row = database.execute(_LAST_PICTURE).fetchone() if database else None
    return Frame.recorded(folder / json.loads(row[0])["observation"]["frame"]["folder"]) if row else None


def _find(root: Path) -> Iterator[Path]:
    for folder, inner, files in os.walk(root):
        if DATABASE in files:
            inner.clear()
            yield Path(folder)


def _size(size_m: float) -> str:
    return f"about {_CLOTH_STEP_CM * round(100 * size_m / _CLOTH_STEP_CM)} cm"
