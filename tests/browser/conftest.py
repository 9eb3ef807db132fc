"""The real `wardlens serve`, and real Chromium."""

import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import Browser, expect, sync_playwright

from db.words import UserRole
from engine.platform.people.access import new_link_secret
from engine.platform.people.accounts import add_account
from engine.platform.people.links import sign_in_link
from tests.browser.presses import wait_at_each_step
from tests.browser.sharing import ServerWithoutWorker
from tests.serving import PASSWORD, PATIENCE_MS, QUIET

expect.set_options(timeout=PATIENCE_MS)

FAKE_CAMERA = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
# Each window would load its address bar's pop-ups, which cost more than a small page.
UNUSED_FEATURES = [
    *("InitialWebUI", "PreloadTopChromeWebUI", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup"),
    *("WebUIOmniboxPopup", "WebUIReloadButton"),
    # This list replaces Playwright's own, from which these come.
    *("AimEnabled", "AvoidCorsURLLoaderRestartOnRedirect", "AvoidUnnecessaryBeforeUnloadCheckSync"),
    *("DestroyProfileOnBrowserClose", "HttpsFirstBalancedModeAutoEnable", "HttpsUpgrades"),
    *("LensOverlay", "MediaRouter", "NetworkTimeServiceQuerying", "OptimizationHints"),
    *("PaintHolding", "PreconnectToSearch", "ThirdPartyStoragePartitioning"),
]
FRUGAL = [
    f"--disable-features={','.join(UNUSED_FEATURES)}",
    *("--disable-gpu", "--disable-software-rasterizer"),  # plain drawing beats an emulated GPU
]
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
            context.add_init_script(path=Path(__file__).with_name("steady.js"))
            context.on("console", lambda line: POLICY in line.text and found.append(line.text))
            return opened

        return open_watched

    for name in ("new_context", "new_page"):
        monkeypatch.setattr(Browser, name, watched(getattr(Browser, name)))
    yield found
    assert found == []


@pytest.fixture(autouse=True)
def _waiting(monkeypatch):
    wait_at_each_step(monkeypatch)


@pytest.fixture
def server(request, workspace):
    """A test that must have suggestions in the editor parametrises this with True."""
    with ServerWithoutWorker(workspace, suggests=getattr(request, "param", False)) as running:
        yield running


@pytest.fixture(scope="session")
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=[*QUIET, *FRUGAL, *FAKE_CAMERA]
        )


@pytest.fixture
def visitor(chromium, server, violations):
    """Opens a blank tab in a browser of its own, signed in as the owner or a new account.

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
        workspace = server.workspace
        if role is None:
            link = sign_in_link(server.url, new_link_secret(workspace, workspace.owner_id))
            context.request.get(link)
        else:
            name = name or role.capitalize()
            add_account(workspace, name, UserRole(role), PASSWORD, workspace.owner_id)
            context.request.post("/sign-in", form={"name": name, "password": PASSWORD})
        return context.new_page()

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
