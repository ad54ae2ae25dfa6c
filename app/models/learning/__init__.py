"""Training data, networks and the trainer."""
