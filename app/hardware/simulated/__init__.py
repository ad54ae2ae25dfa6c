"""The simulated cloth behind the device interfaces."""
