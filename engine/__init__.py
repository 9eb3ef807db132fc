"""All of the logic. It knows nothing of pages or terminals.

Each package imports only those below it: api, operations, inference, analysis, training, datasets,
platform, ml, basics.
"""
