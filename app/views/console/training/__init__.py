"""Training from the console."""
