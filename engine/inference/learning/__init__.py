"""How a model gets better where it is used.

`lessons` turns what people settled in inspections into teaching tables, and `items` takes photos of
a new item. `retraining` starts the run, and `trial` holds its model against the one in use.
"""
