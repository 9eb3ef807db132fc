"""The charts of the slower recipes' runs: each is drawn, and leads to its images."""

import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from engine.ml.networks.registry import FINE_TUNED
from tests.browser.charts import click_point
from tests.browser.presses import at_rest
from tests.browser.sharing import newcomer, served
from tests.films import fair, ward
from tests.support import bring_in, train_here, write_shapes

pytestmark = pytest.mark.slow
ON_KIT = {"folds": 2, "raw_photos": False}
KIT_RUNS, FILM_RUNS = {"thorough": 1, "paper": 2}, {"thorough": 3, "paper": 4}


def fill(workspace, folder):
    kit, _ = bring_in(workspace, write_shapes(folder / "singles", 6))
    bring_in(workspace, write_shapes(folder / "tables", 1, 100), tables=True)
    films = ward(workspace, folder / "films", fair(5, 5))
    paper = {"epochs": 2, "twin_epochs": 5, "repeats": 2}
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(FINE_TUNED, "resnet18", replace(FINE_TUNED["resnet18"], size=64))
        runs = [
            train_here(workspace, kit, recipe="thorough", settings=ON_KIT),
            train_here(
                workspace,
                kit,
                recipe="paper",
                settings=ON_KIT | {"epochs": 2, "episodes": 1, "shots": 1},
            ),
            train_here(
                workspace, films, recipe="thorough", positive="covid", settings={"folds": 2}
            ),
            train_here(workspace, films, recipe="paper", positive="covid", settings=paper),
        ]
    assert [run.job.error for run in runs] == [None] * 4


@pytest.fixture(scope="module")
def server(tmp_path_factory, backbones):
    with served(tmp_path_factory.mktemp("charts"), fill) as running:
        yield running


@pytest.fixture
def page(visitor):
    return newcomer(visitor)


def click_through(page, chart, tiles=None, number=0):
    """Click a point of the chart, and find the images behind it."""
    name = tiles or chart
    click_point(page, page.locator(f".st-key-choosable-{chart}"), number)
    page.wait_for_url(lambda url: f"&{name}=" in url)
    at_rest(page)
    images = page.locator(f".st-key-{name}-tiles .tile")
    expect(images.or_(page.get_by_text("There are none.")).first).to_be_visible()
    expect(page.get_by_text("This address asks for")).to_have_count(0)


def expect_lines(chart, count):
    expect(chart.locator(".scatterlayer .js-line")).to_have_count(count)


def show(page, part):
    page.get_by_text(part, exact=True).click()


def compare_two_folds(page):
    page.get_by_role("button", name="See them side by side").click()
    expect(page.locator("table.matrix")).to_have_count(2)
    cell = page.locator("table.matrix").last.get_by_role("button", name=re.compile(": [1-9]")).first
    count = int(cell.inner_text())
    cell.click()
    expect(page.get_by_role("heading", name=f"In this cell ({count})")).to_be_visible()
    expect(page.locator(".st-key-folds-tiles .tile")).to_have_count(count)
    assert "&fold2=" in page.url
    show(page, "Each class")
    click_through(page, "found")
    show(page, "What each holds")
    click_through(page, "held")
    show(page, "Curves")
    for chart in ("roc", "precision"):
        expect_lines(page.locator(f".st-key-choosable-{chart}"), 3)  # with that of guessing
    expect_lines(page.locator(".st-key-choosable-learning"), 2)
    click_through(page, "learning", "line")


@pytest.mark.parametrize("recipe", KIT_RUNS)
def test_the_charts_of_equipment(page, recipe):
    page.goto(f"/results?run={KIT_RUNS[recipe]}")
    click_through(page, "cell")
    expect(page.locator(".st-key-trust .scatterlayer .trace").first).to_be_attached()
    click_through(page, "table")
    expect(page.get_by_role("img", name="The photo")).to_be_visible()
    if recipe == "paper":
        expect(page.locator(".st-key-choosable-bars .barlayer .point")).to_have_count(5 * 2)
        click_through(page, "bars")
        expect(page.locator(".st-key-bars-tiles .tile")).to_have_count(1)
    compare_two_folds(page)


@pytest.mark.parametrize("recipe", FILM_RUNS)
def test_the_charts_of_radiographs(page, recipe):
    page.goto(f"/results?run={FILM_RUNS[recipe]}")
    click_through(page, "cell")
    for chart in ("roc", "precision"):
        expect_lines(page.locator(f".st-key-{chart}"), 2)
    click_through(page, "bin")
    show(page, "Methods")
    expect(page.get_by_role("heading", name="What Twin adds")).to_be_visible()
    show(page, "Classes and folds")
    compare_two_folds(page)


@pytest.mark.parametrize("dataset", [1, 2])
def test_the_paper_runs_curves_and_its_difference_from_the_thorough_run(page, dataset):
    page.goto(f"/train?dataset={dataset}")
    expect_lines(page, 2 * 2)  # the teaching and the held-out loss of each fold
    page.get_by_role("link", name="Compare").click()
    show(page, "Runs")
    click_through(page, "change")
