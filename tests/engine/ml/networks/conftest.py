from unittest.mock import patch

import pytest

from engine.ml.networks import frozen, runtime


@pytest.fixture(scope="module", autouse=True)
def _no_remembered_answers():
    """Here the networks themselves are under test, so each view must really go through."""
    with patch.object(frozen, "open_session", runtime.open_session):
        yield
