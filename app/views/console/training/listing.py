"""The user's sessions and trained policies, as the console lists them."""

from pathlib import Path

from app.models.errors import BadInput
from app.models.networks.model_registry import card_text, read_card, user_weights
from app.models.records.listing import list_sessions, listing_of
from app.models.records.session import default_folder
from app.views.console.labels import counted

_NEWEST_SESSIONS = 100


def trained_cards() -> dict[str, str]:
    cards = {}
    for name, path in user_weights().items():
        try:
            cards[name] = card_text(read_card(path))
        except BadInput as error:
            cards[name] = str(error)
    return cards


def recent_sessions(current: Path | None) -> dict[Path, str]:
    """Those in which something was folded, each with a line about it; the newest last."""
    listings = [*map(listing_of, filter(None, [current])), *list_sessions(default_folder().parent)]
    return {
        each.folder: " · ".join(
            [each.folder.name, *each.facets["goal"], *each.facets["policy"], counted(each.steps, "step")]
        )
        for each in reversed([each for each in listings if each.steps][:_NEWEST_SESSIONS])
    }
