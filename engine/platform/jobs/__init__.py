"""The queue, the worker and progress."""
