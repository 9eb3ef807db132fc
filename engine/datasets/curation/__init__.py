"""Datasets, classes, labels, history and snapshots."""
