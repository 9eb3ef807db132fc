"""The dashboard and the report at a phone's width."""

import pytest
from playwright.sync_api import expect

import wardlens
from tests.browser.phone import PHONE
from tests.browser.sharing import newcomer, served
from tests.films import cohort, fair, ward
from tests.support import train_here


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    def fill(workspace, folder):
        films = ward(workspace, folder, fair(4, 4) + cohort(2, "clear", shows="covid"))
        train_here(workspace, films, positive="covid")

    with served(tmp_path_factory.mktemp("narrow"), fill) as running:
        yield running


def test_the_menu_closes_and_a_mistake_shares_the_screen_with_its_buttons(visitor):
    page = newcomer(visitor, **PHONE)
    page.goto("/")
    page.get_by_test_id("stExpandSidebarButton").tap()
    page.get_by_role("link", name="Review").tap()
    expect(page.get_by_test_id("stSidebar")).to_have_attribute("data-collapsed", "true")
    expect(page.locator(".wl-whole").first).to_be_visible()
    film = page.locator(".st-key-case .wl-picture")
    page.wait_for_function("film => film.naturalWidth", arg=film.element_handle())
    last = page.get_by_role("button", name="The model is wrong").bounding_box()
    bar = page.get_by_test_id("stHeader").bounding_box()
    needed = last["y"] + last["height"] - film.bounding_box()["y"]
    assert needed + bar["height"] < PHONE["viewport"]["height"]
    assert page.locator(".wl-whole").first.bounding_box()["y"] > last["y"]


def test_the_report_does_not_scroll_sideways(chromium, server, tmp_path):
    with wardlens.open(server.workspace.root, quiet=True) as workspace:
        wardlens.write_report(workspace.run(1), tmp_path / "report.html", images=False)
    with chromium.new_context(**PHONE) as phone:
        page = phone.new_page()
        page.set_content((tmp_path / "report.html").read_text(encoding="utf-8"))
        expect(page.locator("table").first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 390
