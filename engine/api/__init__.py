"""The Python interface, which `import wardlens` offers and the commands call.

`workspace`, `dataset` and `run` hold its three objects. They act as the workspace's owner, and
answer with `frames`, arrays, or an `outcome` that prints as its command does.
"""
