"""Folds beside folds, and runs beside runs."""
