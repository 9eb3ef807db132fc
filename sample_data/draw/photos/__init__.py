"""Drawn photos of neonatal resuscitation equipment, with a mask for every item."""
