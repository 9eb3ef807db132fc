"""Asking for background work and reading how it goes, and the processes that it runs in."""
