"""Masks from a click, a box or no prompt at all. Arrays in, masks out."""
