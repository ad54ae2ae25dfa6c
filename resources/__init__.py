"""Weights, recipes, example cells and icons that ship with Foldstation."""
