"""Folds shown by a person: hands, pinches, and the steps that they make."""
