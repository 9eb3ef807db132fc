"""Backups, checks and network weights."""
