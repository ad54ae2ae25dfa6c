"""Finding a garment's keypoints in a colour picture, and the data that teaches it."""
