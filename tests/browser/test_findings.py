"""Several findings a film, from the editor's keys to a fix in Review."""

import pytest
from playwright.sync_api import expect

from engine.datasets.curation.datasets import find_dataset
from engine.datasets.curation.labels import set_label
from tests.browser.canvas import Canvas
from tests.browser.charts import click_point
from tests.browser.presses import follow
from tests.browser.sharing import newcomer, served
from tests.films import findings_in, ward_of_findings
from tests.support import train_here


def fill(workspace, folder):
    dataset = ward_of_findings(workspace, folder / "films", count=40)
    set_label(workspace, dataset.id, [2], "Mass", workspace.owner_id)  # which its film lacks
    train_here(workspace, dataset, settings={"folds": 3})


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with served(tmp_path_factory.mktemp("findings"), fill) as running:
        yield running


def test_keys_set_each_finding_and_enter_makes_the_rest_absent(visitor, server):
    canvas = Canvas(newcomer(visitor), "/annotate", image=9)  # the first that was not read for one
    expect(canvas.page.locator("#classes .state")).to_have_text(["present", "absent", "not read"])
    canvas.press("1", "2")
    expect(canvas.page.locator("#objects")).to_have_text("Covid?, Hernia")
    canvas.press("Enter")
    canvas.shows(19)
    canvas.saved()
    assert findings_in(server.workspace, "ward")["f8.png"] == "?Covid +Hernia -Mass"
    canvas.press("Control+z")
    canvas.shows(9)
    canvas.saved()
    assert findings_in(server.workspace, "ward")["f8.png"] == "?Covid +Hernia"


def test_the_table_opens_a_finding_whose_review_changes_it_alone(visitor, server):
    page = newcomer(visitor)
    page.goto("/results")
    expect(page.get_by_text('"Hernia" was not trained. Too few patients')).to_be_visible()
    click_point(page, page.locator(".js-plotly-plot").first, 1)
    expect(page.get_by_text("Mass, against its absence")).to_be_visible()
    expect(page.get_by_text("Left out, as not read for")).to_be_visible()

    follow(page, "/review?run=2&item=2")
    expect(page.get_by_text('Labelled "Mass", but the model called it "No Mass".')).to_be_visible()
    expect(page.get_by_role("button", name="The label is wrong")).to_be_enabled()
    page.keyboard.press("1")
    expect(page.get_by_text("1 of 1 fix will reach training.")).to_be_visible()
    assert findings_in(server.workspace, "ward")["f1.png"] == "-Covid +Hernia -Mass"


def test_two_runs_are_compared_on_the_finding_that_is_chosen(visitor, server, shrinker):
    workspace = server.workspace
    train_here(workspace, find_dataset(workspace, "ward"), seed=1, settings={"folds": 3})
    page = newcomer(visitor)
    page.goto("/compare?view=runs")
    expect(page.get_by_role("columnheader", name="Run 3 less run 1")).to_be_visible()
    page.get_by_role("combobox", name="Finding").click()
    page.get_by_role("option", name="Mass").click()
    expect(page.get_by_role("columnheader", name="Run 4 less run 2")).to_be_visible()
