"""Cloth physics, its rendering and its grasp faults."""
