"""Workflows as plain asyncio, shared by the console and the command line."""
