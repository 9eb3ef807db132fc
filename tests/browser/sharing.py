"""One workspace and server for all the tests of a module."""

import subprocess
import sys
import uuid
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest

from db.workspace import Workspace
from engine.training.features import FeatureStore
from tests.films import Shrinker
from tests.serving import Server

PAGES_ALONE = """
import sys
from pathlib import Path
from dashboard.server.addresses import Protection, Site
from dashboard.server.app import run_server
from db.workspace import Workspace

site = Site("127.0.0.1", 0, None, Protection())
run_server(Workspace(Path(sys.argv[1])), site, lambda: print(site.url, flush=True))
"""


class ServerWithoutWorker(Server):
    """What a test starts stays in the queue, and costs nothing."""

    def start(self):
        command = [sys.executable, "-c", PAGES_ALONE, self.workspace.root]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.url = self.process.stdout.readline().strip()
        self.port = urlsplit(self.url).port


@contextmanager
def served(folder, fill):
    """Serve a workspace that `fill(workspace, folder)` has filled, with a shrinker for DINOv2."""
    workspace = Workspace(folder / "workspace")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(FeatureStore, "load_network", lambda store, progress: Shrinker())
        fill(workspace, folder)
    with ServerWithoutWorker(workspace) as server:
        yield server
    workspace.db.close()


def newcomer(visitor, role="administrator", **options):
    """A page signed in to a new account of a shared server."""
    return visitor(role, uuid.uuid4().hex, **options)
