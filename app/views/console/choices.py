"""What there is to choose from. All of it is slow to import or to read: call it off the interface's thread."""

from functools import partial
from pathlib import Path

from app.hardware.cell_file import example_cells, shipped_cell_summary, shipped_cells
from app.views.console.picker import Choice


def list_choices() -> tuple[list[str], list[str], list[str]]:
    """The names of cells, policies and goals."""
    cells, policies, goals = (
        [choice.name for choice in listed()] for listed in (cell_choices, policy_choices, goal_choices)
    )
    return cells, policies, goals


def cell_choices() -> list[Choice]:
    examples = example_cells()
    return [
        Choice(name, ("Rehearsal" if name in examples else "Simulation", shipped_cell_summary(name)))
        for name in sorted(shipped_cells(), key=examples.__contains__)
    ]


def policy_choices() -> list[Choice]:
    from app.models.policies.registry import BUILT_IN, policy_names
    from app.views.console.training.listing import trained_cards

    purposes = {name: f"Trained by you. {' '.join(card.split())}" for name, card in trained_cards().items()}
    purposes |= {name: entry.purpose for name, entry in BUILT_IN.items()}
    return [Choice(name, (purposes.get(name, "From an installed plug-in."),)) for name in policy_names()]


def goal_choices() -> list[Choice]:
    from app.models.garments.garment import BY_TYPE, GARMENTS
    from app.models.goal import FLATTEN
    from app.models.goals.recipe import builtin_goal_names, read_recipe
    from app.views.reports.thumbnails import flat_thumbnail, recipe_thumbnail

    recipes = {name: read_recipe(name) for name in builtin_goal_names()}
    folds = [
        Choice(name, (f"Folds {GARMENTS[recipe.cloth].with_article}.",), partial(recipe_thumbnail, name))
        for name, recipe in sorted(recipes.items(), key=lambda each: (each[1].cloth != "towel", len(each[1].steps)))
    ]
    return [
        *folds,
        Choice(BY_TYPE, ("Recognises the garment, and gives it its usual fold.",), partial(flat_thumbnail, *GARMENTS)),
        Choice(FLATTEN, ("Spreads a crumpled cloth out.",), partial(flat_thumbnail, "towel")),
    ]


def goals_within(path: Path) -> list[Choice]:
    """Those of a folder that holds several, each by what is to be added to its path."""
    from app.models.goals.load import SeveralGoals
    from app.models.records.session_goal import goal_paths
    from app.views.reports.thumbnails import stored_thumbnail

    try:
        if path.is_dir():
            goal_paths(path)
    except SeveralGoals as several:
        return [Choice(name, picture=partial(stored_thumbnail, path / name)) for name in several.names]
    return []
