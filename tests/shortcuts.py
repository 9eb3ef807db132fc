"""Work that the tests' own process leaves out or does only once. No result depends on it."""

import gc
import hashlib
import pickle
from contextlib import contextmanager
from functools import cache, partial
from unittest.mock import patch

from argon2 import PasswordHasher, profiles
from sqlalchemy import create_engine

from engine.ml.networks.runtime import open_session


class CompiledStatements(dict):
    """SQLAlchemy's cache, whose keys start with the dialect. Here its name stands for it."""

    def get(self, key):
        return super().get((key[0].name, *key[1:]))

    def __setitem__(self, key, compiled):
        super().__setitem__((key[0].name, *key[1:]), compiled)


@cache
def remembering_session(file, threads):
    """Load a network once, and run it once on each view. Many tests draw the same images."""
    session, answers = open_session(file, threads), {}

    def run(**inputs):
        if (key := hashlib.sha256(pickle.dumps(inputs)).digest()) not in answers:
            answers[key] = session(**inputs)
        return answers[key]

    return run


@contextmanager
def shortcuts():
    gc.freeze()  # or each full collection would search all that the tests have imported
    gc.set_threshold(20_000)
    # All workspaces share their compiled SQL, as the requests to one server do.
    sharing = partial(create_engine, execution_options={"compiled_cache": CompiledStatements()})
    # A hash names its own cost, so a server in another process checks these as cheaply.
    cheap = PasswordHasher.from_parameters(profiles.CHEAPEST)
    with (
        patch("db.database.create_engine", sharing),
        patch("engine.platform.people.passwords._hasher", cheap),
        patch("engine.ml.networks.frozen.open_session", remembering_session),
    ):
        yield
