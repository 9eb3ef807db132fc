"""All of the logic. It knows nothing of pages, and only `api` prints anything.

Each package imports only those below it: api, operations, inference, analysis, training, datasets,
platform, ml, basics.
"""
