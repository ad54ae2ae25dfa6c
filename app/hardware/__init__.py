"""Devices, the cell that they form, and the safety gate in front of them."""
