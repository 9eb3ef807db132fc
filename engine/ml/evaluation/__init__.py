"""Groups, folds and metrics: arrays in, values out."""
