"""What reaches across the whole workspace.

`jobs` is the worker. Beside it are erasure, black-outs, backups, verifying, and the sample.
"""
