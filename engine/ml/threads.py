"""Keeps linear algebra on one thread."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from threadpoolctl import ThreadpoolController


@contextmanager
def one_thread() -> Iterator[None]:
    """More are slower on small matrices, and the last digits would depend on their number."""
    with _libraries(len(sys.modules)).limit(limits=1, user_api="blas"):
        yield


@lru_cache(maxsize=1)
def _libraries(modules_loaded: int) -> ThreadpoolController:
    """Find the libraries again only after an import, since that takes longer than a small fit."""
    return ThreadpoolController()
