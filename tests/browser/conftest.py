"""The real `wardlens serve`, and real Chromium."""

import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.serving import PATIENCE_MS, QUIET, Server

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture
def server(workspace):
    with Server(workspace) as running:
        yield running


@pytest.fixture(scope="session")
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def page(chromium, server):
    """Signed in. The test fails if a page asks another host for anything, or meets a fault."""
    context = chromium.new_context(viewport={"width": 1440, "height": 900}, base_url=server.url)
    context.set_default_timeout(PATIENCE_MS)
    page, addresses, faults = context.new_page(), [], []
    context.on("request", lambda request: addresses.append(request.url))
    page.on("websocket", lambda socket: addresses.append(socket.url))
    page.on("pageerror", lambda error: faults.append(error.message))
    # What the policy blocks is never requested, but it was still an attempt.
    page.on(
        "console", lambda line: "Content Security Policy" in line.text and faults.append(line.text)
    )
    page.goto(server.link)
    yield page
    context.close()
    hosts = {
        urlsplit(address).netloc
        for address in addresses
        if not address.startswith(("blob:", "data:"))
    }
    assert hosts == {f"127.0.0.1:{server.port}"}
    assert faults == []
    log = server.workspace.root / "logs/wardlens.log"
    assert "Traceback" not in (log.read_text() if log.exists() else "")
