"""Masks and crops: arrays in, values out."""
