"""Pixels in the workspace: stored once, read for networks, and drawn for screens."""
