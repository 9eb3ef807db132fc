"""Drawn photos from which the search learns, once, what an item looks like to SAM."""
