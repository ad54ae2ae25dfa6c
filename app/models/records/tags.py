"""Why a step or a whole session failed, as a person judged it. Tags are events, so they travel with the session."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from enum import StrEnum
from pathlib import Path
from typing import Any

from app.models.errors import BadInput, choices
from app.models.records.events import (
    Tagged,
)
from app.models.records.reading import opened, read_events
from app.models.records.session import annotate


class Tag(StrEnum):
    MASK = "mask"
    PICK = "pick"
    PLACE = "place"
    MISSED_GRASP = "missed grasp"
    EXTRA_LAYERS = "extra layers"
    SLIP = "slip"
    SPRANG_BACK = "sprang back"
    REFUSED = "refused"
    FAULT = "fault"


type Tags = dict[int | None, list[Tag]]
"""By step number, in the order of `Tag`. None stands for the session as a whole."""


def set_tag(folder: Path, tag: Tag | str, step: int | None = None, present: bool = True) -> None:
    """Add a tag, or with `present=False` take it back. Both stay on record."""
    if tag not in list(Tag):
        raise BadInput(f"There is no tag {tag!r}. {choices(tag, list(Tag))}")
    with opened(folder) as database:
        (steps,) = database.execute("SELECT count(*) FROM events WHERE kind = 'intent'").fetchone() if database else [0]
    if step is not None and not 1 <= step <= steps:
        raise BadInput(f"{folder} has no step {step}.")
    annotate(folder, Tagged.kind, Tagged(step, tag, present).data)


def read_tags(folder: Path) -> Tags:
    return standing_tags(event.data for event in read_events(folder, [Tagged.kind], typed=False))


def standing_tags(changes: Iterable[Mapping[str, Any]]) -> Tags:
    """What is left after the data of these `tag` events."""
    present: dict[int | None, dict[str, bool]] = defaultdict(dict)
    for change in changes:
        present[change["step"]][change["tag"]] = change["present"]
    return {step: tags for step, said in present.items() if (tags := [tag for tag in Tag if said.get(tag)])}
