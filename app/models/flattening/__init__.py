"""Flattening from the true state of a simulated cloth: the teacher of every policy that sees only pictures."""
