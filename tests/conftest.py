import os
import uuid

import pytest
from sqlalchemy import create_engine, make_url

from db.errors import UserError
from db.workspace import Workspace
from engine.features import FeatureStore
from engine.jobs.processes import SHARE_THE_PROCESSOR
from engine.networks.weights import DINOV2, fetch
from engine.progress import silent
from tests.films import Shrinker
from tests.support import REAL_DATA

os.environ.update(SHARE_THE_PROCESSOR)
# Never let a developer's own settings lead the tests into a real workspace.
os.environ.pop("WARDLENS_DATABASE_URL", None)
os.environ.pop("WARDLENS_WORKSPACE", None)


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """On SQLite, or in a new database of the server that WARDLENS_TEST_POSTGRES names."""
    if server := os.environ.get("WARDLENS_TEST_POSTGRES"):
        name = f"test_{uuid.uuid4().hex}"
        with create_engine(server, isolation_level="AUTOCOMMIT").connect() as connection:
            connection.exec_driver_sql(f"CREATE DATABASE {name}")
        url = make_url(server).set(database=name).render_as_string(hide_password=False)
        monkeypatch.setenv("WARDLENS_DATABASE_URL", url)
    opened = Workspace(tmp_path / "workspace")
    yield opened
    opened.db.close()


@pytest.fixture(scope="session")
def dinov2(tmp_path_factory):
    try:
        fetch(DINOV2, tmp_path_factory.mktemp("models"), silent)
    except UserError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def real_data():
    if not REAL_DATA.exists():
        pytest.skip("The public benchmark images are not beside this checkout.")
    return REAL_DATA


@pytest.fixture
def shrinker(monkeypatch):
    """For this process only. A worker finds what it left in the cache."""
    monkeypatch.setattr(FeatureStore, "load_network", lambda store, progress: Shrinker())
