"""Light classifiers on frozen features: arrays in, values out."""
