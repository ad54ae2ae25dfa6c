"""Scores and benchmark cases."""
