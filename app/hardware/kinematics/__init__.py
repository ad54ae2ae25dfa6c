"""Where an arm's joints and links go, and how near they come to other things."""
