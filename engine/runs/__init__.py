"""Recipes: a snapshot in, stored predictions and a model out."""
