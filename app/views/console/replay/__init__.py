"""Looking through recorded sessions."""
