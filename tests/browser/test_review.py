"""From a run's results, through Review and the check, to the next run."""

import re

import pytest
from playwright.sync_api import expect

from db.words import Decision, Role
from engine.analysis.results.downloads import figures_json
from engine.analysis.results.metrics import load_metrics
from engine.analysis.review.decisions import decisions
from engine.training.records import get_run
from tests.browser.charts import click_cell
from tests.browser.presses import at_rest, follow
from tests.browser.sharing import do_job
from tests.films import cohort, confounded, fair, ward
from tests.support import (
    bring_in,
    edit,
    images_of,
    labels_of,
    state_of,
    train_here,
    wardlens,
    write_shapes,
)


def press_for(page, key, button):
    """A key works once the button that has it is on the page."""
    expect(page.get_by_role("button", name=button)).to_be_enabled()
    at_rest(page)
    page.keyboard.press(key)


@pytest.fixture
def first(workspace, tmp_path, shrinker):
    dataset = ward(workspace, tmp_path, cohort(1, "clear", shows="covid") + fair(8, 12))
    return train_here(workspace, dataset, positive="covid")


def test_from_a_cell_to_a_fix_by_key_to_the_next_run(first, page, workspace):
    dataset = first.dataset
    before = figures_json(workspace, load_metrics(workspace, first))["splits"]
    headline = "Of 25 other films, it wrongly called 1 covid."

    page.goto("/results")
    expect(page.get_by_text(headline)).to_be_visible()
    click_cell(page, 1, "1 of 25 clear")
    expect(page.get_by_text("In this cell (1)")).to_be_visible()
    page.get_by_role("button", name="Review these").click()
    expect(page.get_by_text('Labelled "clear", but the model called it "covid".')).to_be_visible()
    expect(page.locator(".wl-whole img")).to_have_count(6)
    press_for(page, "1", "The label is wrong")
    expect(page.get_by_text("1 of 1 fix will reach training.")).to_be_visible()
    assert labels_of(workspace, dataset)["f0.png"] == ["covid"]
    page.get_by_role("button", name="Train again with these fixes").click()
    do_job(workspace)
    expect(page.get_by_text("Run 2 · done")).to_be_visible()

    follow(page, "/compare?view=runs")
    expect(page.get_by_text("From run 1 to run 2: 1 label changed.")).to_be_visible()
    page.get_by_text("Label changed (1)").click()
    expect(page.locator(".tile")).to_have_text(re.compile("covid.*Was clear.*f0.png"))
    follow(page, "/results?run=2")
    expect(page.get_by_text("1 film relabelled after a model's answer was shown")).to_be_visible()
    follow(page, "/results?run=1")
    expect(page.get_by_text(headline)).to_be_visible()
    expect(page.get_by_text("Since this run: 1 label changed.")).to_be_visible()
    assert (
        figures_json(workspace, load_metrics(workspace, get_run(workspace, 1)))["splits"] == before
    )


def test_the_filter_counts_the_chosen_folds_cases(first, page):
    page.goto("/review?cell=0-0&fold=1")
    left = page.get_by_text(re.compile(r"\d+ of \d+ left")).inner_text().split()[0]
    assert 0 < int(left) < 10  # of the 24 that all folds got right
    page.get_by_role("button", name="Filters").click()
    expect(page.get_by_role("combobox", name="Kind of mistake")).to_have_value(
        f"clear, called clear ({left})"
    )


def test_a_cell_is_chosen_by_keyboard(first, page):
    page.goto("/results")
    expect(page.locator(".js-plotly-plot").first).to_be_visible()
    page.get_by_role("radio", name="Counts").focus()
    cells = page.get_by_role("combobox", name="Show the images of").first
    while not cells.evaluate("(list) => list === document.activeElement"):
        page.keyboard.press("Tab")
    page.keyboard.type("clear called covid")
    expect(page.get_by_role("option").first).to_have_text("1 of 25 clear called covid")
    page.keyboard.press("Enter")
    expect(page.get_by_text("In this cell (1)")).to_be_visible()


@pytest.fixture
def kit(workspace, tmp_path, shrinker):
    bring_in(workspace, write_shapes(tmp_path / "singles", 6))
    dataset, _ = bring_in(workspace, write_shapes(tmp_path / "tables", 3, 100), tables=True)
    train_here(workspace, dataset)
    return dataset


def test_the_other_keys_exclude_take_back_and_lead_to_the_editor_and_back(kit, page, workspace):
    page.goto("/review?cell=0-0")
    expect(page.locator(".wl-chip")).to_have_count(6)  # each fold's vote, and the final model's

    press_for(page, "3", "Exclude it")
    press_for(page, "5", "The image is too poor")
    expect(page.get_by_text("2 of 3 left")).to_be_visible()
    press_for(page, "4", "The label is right")
    expect(page.get_by_text("1 of 3 left")).to_be_visible()
    press_for(page, "u", "Take back the last decision")
    expect(page.get_by_text("2 of 3 left")).to_be_visible()
    press_for(page, "2", "The mask is wrong")
    expect(page.locator("#stage")).to_have_attribute("data-image", re.compile(r"\d+"))
    page.get_by_role("button", name="Back to the review").click()
    expect(page.get_by_text("2 of 3 left")).to_be_visible()  # the mask is as it was
    press_for(page, "2", "The mask is wrong")
    expect(page.locator("#stage")).to_have_attribute("data-image", re.compile(r"\d+"))
    image = state_of(workspace, kit, int(page.locator("#stage").get_attribute("data-image")))
    mask = [0, 7, image.width * image.height - 7]
    edit(workspace, image.id, {"key": image.objects[0].key, "mask": mask}, verb="mask")
    page.get_by_role("button", name="Back to the review").click()
    expect(page.get_by_text("1 of 3 left")).to_be_visible()
    assert [(d.decision, d.note) for d in decisions(workspace, kit.id)] == [
        (Decision.MASK, None),
        (Decision.EXCLUDED, "The image is too poor"),
    ]

    expect(page.get_by_text("0 of 2 fixes will reach training.")).to_be_visible()
    page.get_by_role("button", name="Let 2 corrected tables teach").click()
    expect(page.get_by_text("2 of 2 fixes will reach training.")).to_be_visible()
    assert sum(image.role is Role.TEST for image in images_of(workspace, kit)) == 4


@pytest.fixture
def explained(workspace, tmp_path, shrinker):
    dataset = ward(
        workspace,
        tmp_path / "in",
        [row | {"label": row["label"].replace("clear", "<img src=x>")} for row in confounded()],
    )
    train_here(workspace, dataset, positive="covid", settings={"folds": 2})
    return dataset


def test_the_check_has_a_lasso_and_the_report_opens_offline(
    explained, page, chromium, workspace, tmp_path
):
    page.goto("/check")
    page.get_by_role("button", name="Check the dataset").click()
    do_job(workspace)
    expect(page.get_by_role("alert").first).to_contain_text('The source is enough to tell "covid"')
    at_rest(page)
    area = page.locator(".js-plotly-plot .nsewdrag")
    area.scroll_into_view_if_needed()
    x, y, width, height = area.bounding_box().values()
    page.mouse.move(x + 2, y + 2)
    page.mouse.down()
    for corner in [(x + width, y), (x + width, y + height), (x, y + height)]:
        page.mouse.move(*corner, steps=5)
    page.mouse.up()
    expect(page.get_by_text("130 films in your loop.")).to_be_visible()

    follow(page, "/results")
    page.get_by_role("button", name="Download").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="The report").click()
    download.value.save_as(file := tmp_path / "report.html")
    body = file.read_text(encoding="utf-8").partition("<body>")[2]
    assert not re.search(r"f\d+\.png|<img|data:image", body)
    with chromium.new_context(offline=True) as context:
        report = context.new_page()
        report.goto(file.as_uri())
        expect(report.locator("p").first).to_contain_text("Where a film came from may explain")
        expect(report.locator("figure svg")).to_have_count(5)
        assert report.locator("h2").all_text_contents()[1:] == [
            "Flow of films",
            "The cohort",
            "How the truth was set",
            "Data",
            "Method",
            "The dataset check",
            "Limits",
            "Versions",
            "The CLAIM checklist",
        ]
    wardlens(workspace.root, "report", 1, "--html", file, "--images")
    assert re.search(r"data:image/jpeg.*f\d+\.png", file.read_text(encoding="utf-8"))
