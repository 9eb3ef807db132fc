"""Measures the figures in docs/figures.md. Each module takes the folder of public data."""
