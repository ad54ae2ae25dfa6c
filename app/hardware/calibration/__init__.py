"""Where the camera, the arms and the table are, from pictures of a board, from touches, or from other programs."""
