"""The built-in goals that go with each kind of cloth."""

BY_TYPE = "garment"
"""The goal that stands for the usual fold of whichever cloth lies there."""
USUAL_FOLDS = {"towel": "double-rectangle", "tshirt": "tshirt", "shorts": "shorts"}
GARMENT_GOALS = (BY_TYPE, USUAL_FOLDS["tshirt"], USUAL_FOLDS["shorts"])
