"""Keypoints in the console: live on the camera's picture, and in the labelling window."""
