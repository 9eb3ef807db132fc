"""The real `wardlens serve`, and real Chromium."""

import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import Browser, expect, sync_playwright

from db.words import UserRole
from engine.platform.people.accounts import add_account
from tests.serving import PASSWORD, PATIENCE_MS, QUIET, Server

expect.set_options(timeout=PATIENCE_MS)

FAKE_CAMERA = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
POLICY = "Content Security Policy"  # as in Chromium's own messages, which cover workers too
REPORT_VIOLATIONS = f"""addEventListener("securitypolicyviolation", (event) => console.error(
    `{POLICY}: ${{event.effectiveDirective}} blocked ${{event.blockedURI}}`), true)"""


@pytest.fixture(autouse=True)
def violations(monkeypatch):
    """Fails the test if the policy blocks anything, in any frame of any browser that it opens."""
    found = []

    def watched(opener):
        def open_watched(browser, **options):
            opened = opener(browser, **options)
            context = getattr(opened, "context", opened)
            context.add_init_script(REPORT_VIOLATIONS)
            context.on("console", lambda line: POLICY in line.text and found.append(line.text))
            return opened

        return open_watched

    for name in ("new_context", "new_page"):
        monkeypatch.setattr(Browser, name, watched(getattr(Browser, name)))
    yield found
    assert found == []


@pytest.fixture
def server(workspace):
    with Server(workspace) as running:
        yield running


@pytest.fixture(scope="session")
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=[*QUIET, *FAKE_CAMERA]
        )


@pytest.fixture
def visitor(chromium, server, violations):
    """Opens a signed-in page in a browser of its own: the owner's, or a new account's with a role.

    Options go to Playwright's context. The test fails if any tab asks another host for anything,
    or meets a fault.
    """
    contexts, addresses, faults = [], [], []

    def visit(role=None, name=None, **options):
        options = {"viewport": {"width": 1440, "height": 900}, "base_url": server.url} | options
        contexts.append(context := chromium.new_context(**options))
        context.set_default_timeout(PATIENCE_MS)
        context.on("request", lambda request: addresses.append(request.url))
        context.on("weberror", lambda fault: faults.append(fault.error.message))
        context.on("page", lambda tab: tab.on("websocket", lambda ws: addresses.append(ws.url)))
        page = context.new_page()
        if role is None:
            page.goto(server.link)
            return page
        name, workspace = name or role.capitalize(), server.workspace
        add_account(workspace, name, UserRole(role), PASSWORD, workspace.owner_id)
        context.request.post("/sign-in", form={"name": name, "password": PASSWORD})
        return page

    yield visit
    for context in contexts:
        context.close()
    outside = (address for address in addresses if not address.startswith(("blob:", "data:")))
    assert {urlsplit(address).netloc for address in outside} <= {f"127.0.0.1:{server.port}"}
    assert faults == []
    log = server.workspace.root / "logs/wardlens.log"
    assert "Traceback" not in (log.read_text() if log.exists() else "")


@pytest.fixture
def page(visitor):
    """Signed in as the workspace's owner. `page.context.new_page()` is a second tab."""
    return visitor()
