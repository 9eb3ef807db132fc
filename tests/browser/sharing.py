"""Servers that start at once, and one workspace and server for all the tests of a module."""

import socket
import uuid
from contextlib import contextmanager

import pytest

from db.workspace import Workspace
from engine.platform.jobs import queue
from engine.training.features import FeatureStore
from tests.browser.forked_server import serve
from tests.films import Shrinker
from tests.forking import PROCESSES
from tests.serving import Server
from tests.support import eventually, run_here


class ServerWithoutWorker(Server):
    """`wardlens serve`, forked. What a test starts stays in the queue until `do_job`.

    Unless it `suggests`, opening the editor loads no network.
    """

    def __init__(self, workspace, *options, suggests=False):
        super().__init__(workspace, *options)
        self.suggests = suggests

    def launch(self, arguments):
        ours, its = socket.socketpair()
        with ours, its:
            given = (arguments, its, self.suggests)
            process = PROCESSES.Process(target=serve, args=given, daemon=True)
            process.start()
            return process, ours.makefile()

    def stop(self):
        self.process.terminate()
        self.process.join(60)
        self.output.close()
        assert not self.process.is_alive()


def do_job(workspace):
    """Wait for a job, and do the oldest in the worker's place."""
    run_here(workspace, eventually(lambda: queue.active(workspace))[0].id)


@contextmanager
def served(folder, fill):
    """Serve a workspace that `fill(workspace, folder)` has filled, with a shrinker for DINOv2."""
    workspace = Workspace(folder / "workspace")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(FeatureStore, "backbone", property(Shrinker))
        fill(workspace, folder)
    with ServerWithoutWorker(workspace) as server:
        yield server
    workspace.db.close()


def newcomer(visitor, role="administrator", **options):
    """A page signed in to a new account of a shared server."""
    return visitor(role, uuid.uuid4().hex, **options)
