import socket
import ssl

import httpx
import pytest
import trustme
from playwright.sync_api import expect
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from dashboard.editor.routes import editor_routes
from dashboard.editor.text_routes import text_routes
from dashboard.server.export_route import export_route
from dashboard.server.picture_routes import picture_routes
from dashboard.widgets.navigation import PAGES
from db.words import UserRole
from engine.api.people import People
from engine.platform.people.accounts import add_account, remove_account
from tests.browser.presses import follow
from tests.browser.sharing import ServerWithoutWorker
from tests.films import cohort, fair, ward
from tests.serving import PASSWORD, PATIENCE_MS, labelling, signed_in
from tests.support import images_of, state_of, train_here, wardlens

LEAST_ROLE = {
    "/pictures/{digest}/{size}": "viewer",
    "/editor/code/{name}.js": "viewer",
    **dict.fromkeys(("/editor/queue", "/editor/images", "/editor/history"), "viewer"),
    **dict.fromkeys(("/editor/attend", "/editor/save", "/editor/outline"), "annotator"),
    **dict.fromkeys(("/editor/blackout", "/export"), "administrator"),
    **dict.fromkeys(("/editor/device", "/editor/blackout-text"), "administrator"),
}


def sign_in(page, name):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()


def test_every_route_answers_each_role_as_it_should(server, workspace, tmp_path):
    dataset = ward(workspace, tmp_path, cohort(1, "clear"))
    routes = [*picture_routes(), *editor_routes(None), *text_routes(None), export_route()]
    assert {route.path for route in routes} == set(LEAST_ROLE)
    digest = images_of(workspace, dataset)[0].picture_digest
    body = {"actions": [labelling(1, state_of(workspace, dataset).objects[0].key, "covid")]}
    clients = {None: httpx.Client(base_url=server.url, trust_env=False)}
    clients |= {role: signed_in(server, role.value, role) for role in UserRole}
    for role, client in clients.items():
        for route in routes:
            path = route.path.format(digest=digest, size="thumbnail", name="main")
            method = "POST" if "POST" in route.methods else "GET"
            status = client.request(method, f"{path}?dataset=1&form=coco", json=body).status_code
            if role is None or not role.includes(UserRole(LEAST_ROLE[route.path])):
                assert status == (403 if role else 401), (role, path)
            else:
                assert status in (200, 400), (role, path)  # the body suits only one of them
        assert {client.get(f"/{page}").status_code for page in PAGES} == {
            {None: 401, UserRole.INSPECTOR: 403}.get(role, 200)
        }
        labelled = images_of(workspace, dataset)[0].objects[0].label == "covid"
        assert labelled == (role in (UserRole.ANNOTATOR, UserRole.ADMINISTRATOR))


def test_removing_an_account_closes_its_open_socket(server, workspace):
    ((name, secret),) = signed_in(server, "Sam").cookies.items()
    address = server.url.replace("http", "ws") + "/_stcore/stream"
    headers = {"Cookie": f"{name}={secret}"}
    with connect(
        address, additional_headers=headers, subprotocols=["streamlit"], proxy=None
    ) as stream:
        remove_account(workspace, "Sam", workspace.owner_id)
        with pytest.raises(ConnectionClosed):
            stream.recv(timeout=60)


@pytest.fixture
def trained(workspace, tmp_path, shrinker):
    return train_here(workspace, ward(workspace, tmp_path, fair(3, 3)), positive="covid").dataset


def test_an_administrator_adds_a_viewer_who_is_offered_no_change(trained, page):
    page.goto("/settings?view=accounts")
    page.get_by_label("Name", exact=True).fill("![x](/planted)")
    page.get_by_text("Viewer", exact=True).click()
    page.get_by_role("textbox", name="Password").fill(PASSWORD)
    page.get_by_role("button", name="Add the account").click()
    expect(page.get_by_role("alert")).to_contain_text("Choose the datasets")
    page.get_by_role("combobox", name="Datasets that it sees").click()
    page.get_by_role("option", name=trained.name).click()
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Add the account").click()
    expect(page.locator(".wl-name").last).to_have_text("![x](/planted)")
    follow(page, "/settings")
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_text("Please sign in")).to_be_visible()
    page.goto("/train?dataset=1")
    sign_in(page, "![x](/planted)")

    expect(page.get_by_role("alert")).to_contain_text("That takes the role of annotator")
    for path, needed in [
        ("/import", "annotator"),
        ("/annotate", "annotator"),
        ("/gallery?view=export", "administrator"),
        ("/settings?view=accounts", "administrator"),
        ("/settings?view=log", "administrator"),
    ]:
        follow(page, path)
        expect(page.get_by_role("alert")).to_contain_text(f"That takes the role of {needed}")
    follow(page, "/review?cell=0-0")
    expect(page.locator(".wl-whole").first).to_be_visible()
    expect(page.locator('[class*="st-key-write-"]')).to_have_count(0)


def test_a_dataset_that_is_limited_leaves_an_open_tab_until_it_is_given_back(
    page, visitor, workspace, tmp_path
):
    ward(workspace, tmp_path, cohort(1, "clear"), name="chest")
    sam = visitor("viewer", "Sam")
    sam.goto("/gallery")
    expect(sam.get_by_text("f0.png")).to_be_visible()
    page.goto("/settings?view=members")
    expect(page.get_by_text("It is seen by the administrators and Sam.")).to_be_visible()
    page.get_by_text("Limit it to its members").click()
    page.get_by_role("button", name="Clear all").click()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Limited to the administrators.")).to_be_visible()
    expect(sam.get_by_text("There is no dataset yet.")).to_be_visible()

    follow(page, "/settings?view=accounts")
    page.get_by_role("button", name="Change").click()
    change = page.get_by_test_id("stPopoverBody")
    change.get_by_role("combobox", name="Datasets that it sees").click()
    page.get_by_role("option", name="chest").click()
    change.get_by_role("combobox", name="Datasets that it sees").press("Tab")
    change.get_by_role("button", name="Save").click()
    expect(page.get_by_text('sees "chest" and every dataset that is not limited')).to_be_visible()
    sam.reload()
    expect(sam.get_by_text("f0.png")).to_be_visible()


def test_beyond_loopback_it_serves_nothing_without_tls(workspace):
    for options, message in [
        (("--host", "0.0.0.0"), "could read passwords"),
        (("--behind-proxy", "--url", "http://wardlens.test"), "https address"),
        (("--certificate", __file__), "cannot be used"),
    ]:
        refused = wardlens(workspace.root, "serve", "--port", 0, *options)
        assert (refused.returncode, message in refused.stderr) == (1, True)


def test_behind_a_proxy_only_what_came_through_it_by_https_is_served(workspace):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = ServerWithoutWorker(workspace, "--behind-proxy", "--url", "https://wardlens.test")
    server.port = port
    with server, httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as client:
        path = server.link.removeprefix("https://wardlens.test")
        proxied = {"Host": "wardlens.test", "X-Forwarded-Proto": "https"}
        for headers in ({}, proxied | {"Origin": "http://wardlens.test"}):
            assert client.get(path, headers=headers).status_code == 403
        cookie = client.get(path, headers=proxied).headers["set-cookie"]
        assert "Secure" in cookie
        proxied |= {"Cookie": cookie.split(";")[0], "Origin": "https://wardlens.test"}
        assert client.get("/gallery", headers=proxied).status_code == 200


def test_a_tablet_signs_in_over_https_with_the_hospitals_certificate(chromium, workspace, tmp_path):
    add_account(workspace, "Sam", UserRole.VIEWER, PASSWORD, workspace.owner_id)
    authority = trustme.CA()
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(
        pem := tmp_path / "site.pem"
    )
    authority.configure_trust(trusting := ssl.create_default_context())
    with (
        ServerWithoutWorker(workspace, "--certificate", pem) as server,
        chromium.new_context(ignore_https_errors=True) as tablet,
    ):
        assert httpx.get(server.url, verify=trusting, trust_env=False).status_code == 401
        assert People(workspace).connect_phone("Sam").startswith(server.url)
        page = tablet.new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.goto(f"{server.url}/settings")
        sign_in(page, "Sam")
        expect(page.get_by_text("You are signed in as Sam.")).to_be_visible()
        assert (page.url[:6], tablet.cookies()[0]["secure"]) == ("https:", True)
