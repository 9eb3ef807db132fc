"""Runs: a snapshot and a recipe in, stored predictions and a model out.

`launch` starts a run, and `job` carries it out. `recipes` lists the `methods`, which follow
`contract`. `features` is the cache of frozen features, and `records` reads runs back.
"""
