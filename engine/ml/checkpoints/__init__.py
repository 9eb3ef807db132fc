"""Saves a training loop after each epoch, so that it can resume."""
