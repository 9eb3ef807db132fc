import os
import shutil
import uuid

import pytest
from hypothesis import HealthCheck, settings
from sqlalchemy import NullPool, create_engine, make_url

from db.database import Database, sqlite_at
from db.errors import UserError
from db.migrations import migrate
from db.workspace import DATABASE, Workspace
from engine.basics.progress import silent
from engine.ml.networks.registry import FINE_TUNED, FROZEN
from engine.ml.networks.weights import fetch
from engine.platform.jobs.processes import SHARE_THE_PROCESSOR
from engine.training.features import FeatureStore
from tests.films import Shrinker
from tests.shortcuts import shortcuts
from tests.support import REAL_DATA

os.environ.update(SHARE_THE_PROCESSOR)
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ["OMP_NUM_THREADS"] = "1"  # a core for each
# Never let a developer's own settings lead the tests into a real workspace.
os.environ.pop("WARDLENS_DATABASE_URL", None)
os.environ.pop("WARDLENS_WORKSPACE", None)
# The same examples every time, and no clock.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _shortcuts():
    with shortcuts():
        yield


def _postgres_databases():
    """Yield a function that makes a database and gives its URL. Afterwards, drop them all."""
    made = []

    def run(statement):
        admin = create_engine(
            made[0].set(database="postgres"), isolation_level="AUTOCOMMIT", poolclass=NullPool
        )
        with admin.connect() as connection:
            connection.exec_driver_sql(statement)

    def make(template="template1"):
        if not (server := os.environ.get("WARDLENS_TEST_POSTGRES")):
            pytest.skip("WARDLENS_TEST_POSTGRES names no server.")
        made.append(make_url(server).set("postgresql+psycopg", database=f"test_{uuid.uuid4().hex}"))
        run(f"CREATE DATABASE {made[-1].database} TEMPLATE {template}")
        return made[-1].render_as_string(hide_password=False)

    yield make
    for url in made:
        run(f"DROP DATABASE {url.database} WITH (FORCE)")


@pytest.fixture
def another_postgres():
    """Makes new databases on the server that WARDLENS_TEST_POSTGRES names, and gives their URLs."""
    yield from _postgres_databases()


@pytest.fixture(scope="session")
def migrated_postgres():
    """The name of a database with every table and no row, to be copied."""
    for make in _postgres_databases():
        migrate(database := Database(make()))
        database.close()
        yield database.url.database


@pytest.fixture(scope="session")
def migrated_sqlite(tmp_path_factory):
    """The file of a database with every table and no row, to be copied."""
    migrate(database := sqlite_at(path := tmp_path_factory.mktemp("migrated") / DATABASE))
    database.close()
    return path


def pytest_generate_tests(metafunc):
    if (
        metafunc.definition.get_closest_marker("both_databases")
        and "workspace" in metafunc.fixturenames
    ):
        metafunc.parametrize("workspace", ["sqlite", "postgres"], indirect=True)


@pytest.fixture
def workspace(request, tmp_path, monkeypatch, another_postgres):
    (root := tmp_path / "workspace").mkdir(mode=0o700)
    if getattr(request, "param", None) == "postgres":
        url = another_postgres(request.getfixturevalue("migrated_postgres"))
        monkeypatch.setenv("WARDLENS_DATABASE_URL", url)
    else:
        shutil.copy(request.getfixturevalue("migrated_sqlite"), root)
    opened = Workspace(root)
    yield opened
    opened.db.close()


def download_or_skip(folder, *networks):
    try:
        for network in networks:
            fetch(network, folder, silent)
    except UserError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def dinov2(tmp_path_factory):
    download_or_skip(tmp_path_factory.mktemp("models"), FROZEN["dinov2-small"])


@pytest.fixture(scope="session")
def backbones(tmp_path_factory):
    download_or_skip(
        tmp_path_factory.mktemp("models"), FINE_TUNED["resnet18"], FINE_TUNED["mobilenetv2"]
    )


@pytest.fixture(scope="session")
def real_data():
    if not REAL_DATA.exists():
        pytest.skip("The public benchmark images are not beside this checkout.")
    return REAL_DATA


@pytest.fixture
def shrinker(monkeypatch):
    """For this process only. A worker finds what it left in the cache."""
    monkeypatch.setattr(FeatureStore, "backbone", property(Shrinker))
