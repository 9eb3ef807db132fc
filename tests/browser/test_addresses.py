"""Back, a reload and a link show the same view, and nobody is offered a forbidden page."""

import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from engine.analysis.audit.checks import start_check
from engine.platform.jobs import queue
from engine.training.launch import start_run
from engine.training.recipes import RunRequest
from tests.browser.presses import at_rest, follow
from tests.browser.sharing import newcomer, served
from tests.films import fair, ward
from tests.support import run_here, train_here

REQUEST = {"positive": "covid", "settings": {"folds": 2}}


def fill(workspace, folder):
    """Dataset 1 has no run. Dataset 2 has a check, runs 1 and 2, and run 3, which was cancelled."""
    ward(workspace, folder / "other", fair(1, 1), 100, name="other")
    films = ward(workspace, folder / "films", fair(4, 8))
    for _ in range(2):
        train_here(workspace, films, **REQUEST)
    third = start_run(workspace, films, RunRequest(**REQUEST), workspace.owner_id)
    queue.cancel(workspace, third.job.id)
    run_here(workspace, start_check(workspace, films))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with served(tmp_path_factory.mktemp("addresses"), fill) as running:
        yield running


@pytest.fixture
def page(visitor):
    return newcomer(visitor)


def query_of(page):
    return {name: values[0] for name, values in parse_qs(urlsplit(page.url).query).items()}


def expect_page(page, title, run):
    expect(page.get_by_role("heading", name=title, level=1)).to_be_visible()
    at_rest(page)
    expect(page.locator(".st-key-address-run input")).to_have_value(re.compile(f"^Run {run} "))
    assert (urlsplit(page.url).path, query_of(page)["run"]) == (f"/{title.lower()}", str(run))


def top_bar(page, title):
    page.get_by_test_id("stTopNavLink").filter(has_text=title).first.click()


def test_each_click_is_one_step_of_back_and_the_top_bar_keeps_the_run(page):
    page.goto(start := "/results?dataset=2&run=1&part=classes")
    page.get_by_role("button", name="See them side by side").click()
    expect_page(page, "Compare", 1)
    top_bar(page, "Gallery")
    expect(page.locator(".tile").first).to_be_visible()
    top_bar(page, "Review")
    expect_page(page, "Review", 1)

    page.go_back()
    expect(page).to_have_url("/gallery?dataset=2")
    expect(page.locator(".tile").first).to_be_visible()
    page.go_back()
    expect_page(page, "Compare", 1)
    page.go_back()
    expect_page(page, "Results", 1)
    expect(page).to_have_url(start)
    page.go_forward()
    expect_page(page, "Compare", 1)

    top_bar(page, "Home")
    page.get_by_role("button", name="See the results").click()
    expect_page(page, "Results", 2)


def test_the_threshold_and_the_prevalence_outlast_back_and_a_reload(page):
    page.goto("/results?dataset=2&run=1&part=threshold")
    prevalence, threshold = page.get_by_role("spinbutton"), page.get_by_role("slider")
    prevalence.fill("2.5")
    prevalence.press("Enter")
    expect(page).to_have_url(re.compile(r"prevalence=2\.5"))
    at_rest(page)
    threshold.press("ArrowLeft")
    expect(page).to_have_url(re.compile(r"threshold=0\.49"))
    at_rest(page)
    said = page.locator(".wl-lead").last.inner_text()
    top_bar(page, "Compare")
    expect_page(page, "Compare", 1)
    for come_again in (page.go_back, page.reload):
        come_again()
        expect(prevalence).to_have_value("2.5")
        expect(threshold).to_have_value("0.49")
        expect(page.locator(".wl-lead").last).to_have_text(said)
    page.go_back()
    expect(threshold).to_have_value("0.5")


def test_a_loop_on_the_map_outlasts_back_and_a_reload(page):
    page.goto("/check?dataset=2")
    plot = page.locator(".js-plotly-plot .nsewdrag")
    plot.wait_for()
    at_rest(page)
    plot.scroll_into_view_if_needed()
    box = plot.bounding_box()
    for corner, (x, y) in enumerate([(0.01, 0.01), (0.5, 0.01), (0.5, 0.99), (0.01, 0.99)]):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=5)
        if not corner:
            page.mouse.down()
    page.mouse.up()
    said = page.get_by_text("in your loop").inner_text()
    assert 0 < int(said.split()[0]) < 24
    top_bar(page, "Results")
    expect_page(page, "Results", 2)
    for come_again in (page.go_back, page.reload):
        come_again()
        expect(page.get_by_text("in your loop")).to_have_text(said)
        expect(page.locator(".st-key-map-tiles .tile").first).to_be_visible()


def test_an_address_that_names_what_is_not_there_says_so(page):
    for address, said in [
        ("/results?dataset=2&run=3", "Run 3 has no results: it was cancelled."),
        ("/compare?dataset=2&run=9", "There is no run 9 in this workspace."),
        ("/results?dataset=9", "This address names a dataset that is not here."),
        ("/review?dataset=2&run=x", "This address names a run that is not of this dataset."),
    ]:
        follow(page, address)
        expect(page.get_by_role("alert")).to_contain_text(said)
        expect(page.locator(".wl-lead")).to_have_count(0)
    page.locator(".st-key-address-run input").click()
    page.get_by_role("option", name="Run 2").click()
    expect_page(page, "Review", 2)

    for address, said in [
        ("/results?run=1&part=threshold&threshold=nan", "It is 0.5 instead."),
        ("/compare?dataset=2&view=runs&runs=1,3", '"Runs to compare" that is not here'),
        ("/check?dataset=2&map=x", "a part of the map that is not here"),
        ("/results?run=1&cell=7-7", "a part of a chart that is not here"),
        ("/results?run=1&part=gone", '"Figures" is shown instead.'),
    ]:
        follow(page, address)
        expect(page.locator(".st-key-notices")).to_contain_text(said)
    page.get_by_text("Figures", exact=True).click()
    expect(page.get_by_text('"Figures" is shown instead.')).to_have_count(0)


@pytest.mark.parametrize("role", ["viewer", "annotator"])
def test_a_role_is_offered_only_what_it_may_do(visitor, role):
    page = newcomer(visitor, role)

    def expect_for_annotators(kind, *names):
        at_rest(page)
        for name in names:
            expect(page.get_by_role(kind, name=name)).to_have_count(int(role == "annotator"))

    page.goto("/")
    expect(page.get_by_role("button", name="See the results")).to_be_visible()
    expect_for_annotators("link", "Import", "Annotate", "Train")
    expect_for_annotators("button", "New dataset", "Load a model")
    page.get_by_role("button", name="See the results").click()
    page.get_by_text("Threshold", exact=True).click()
    page.get_by_text("Pick it for a sensitivity").click()
    expect(page.get_by_text("Sensitivity wanted")).to_be_visible()
    expect_for_annotators("button", "Manage", "Train again")

    page.get_by_role("button", name="Download").click()
    expect(page.get_by_role("button", name="The report")).to_be_visible()
    expect(page.get_by_text("images and file names in the report")).to_have_count(0)
    page.keyboard.press("Escape")
    if role == "annotator":
        page.get_by_role("button", name="Manage").click()
        expect(page.get_by_role("button", name="Make it the model in use")).to_be_visible()
        expect(page.get_by_role("button", name="Delete the run")).to_have_count(0)

    top_bar(page, "Dataset check")
    expect(page.get_by_role("heading", name="The map")).to_be_visible()
    expect_for_annotators("button", "Train a model")
