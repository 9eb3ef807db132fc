"""What the server has loaded when it starts, and after it has shown every page."""

import psutil
import pytest
from playwright.sync_api import expect

from dashboard.widgets.navigation import PAGES
from tests.films import fair, ward
from tests.serving import Server
from tests.support import train_here

pytestmark = pytest.mark.skipif(
    not hasattr(psutil.Process, "memory_maps"), reason="This system lists no process's libraries."
)


@pytest.fixture
def trained(workspace, tmp_path, shrinker):
    films = ward(workspace, tmp_path, fair(3, 3))
    train_here(workspace, films, positive="covid", settings={"folds": 2})


@pytest.fixture
def server(workspace):
    with Server(workspace) as running:
        yield running


def has_loaded(server, package):
    libraries = psutil.Process(server.process.pid).memory_maps()
    return any(f"/{package}/" in each.path.replace("\\", "/") for each in libraries)


def test_pandas_is_loaded_before_the_first_visit_and_torch_by_no_page(trained, server, visitor):
    assert has_loaded(server, "pandas")
    page = visitor(viewport={"width": 1800, "height": 900})
    page.goto("/")
    for path, (title, *_) in PAGES.items():
        page.get_by_test_id("stTopNavLink").filter(has_text=title).first.click()
        heading = "Your datasets" if path == "home" else title
        expect(page.get_by_role("heading", name=heading, level=1)).to_be_visible()
    assert not has_loaded(server, "torch")
