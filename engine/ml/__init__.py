"""The mathematics: arrays in, values out, and no database.

`networks` loads pretrained networks. `masks` and `segmenters` hold and find outlines. `heads` are
the light classifiers, `fewshot` and `imbalance` the two papers' methods, and `evaluation` has
folds, metrics, intervals and verdicts.
"""
