"""Classifiers for classes of very unequal size, and Twin Augmentation."""
