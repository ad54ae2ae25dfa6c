"""Demonstrations in the console."""
