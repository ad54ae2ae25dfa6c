"""Ways of choosing the next action."""
