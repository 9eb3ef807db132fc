import re
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect
from sqlalchemy import delete

from db.tables import Token
from db.words import JobKind
from engine.analysis.audit.checks import start_check
from engine.operations.jobs.supervisor import supervised_worker
from engine.platform.jobs import queue
from engine.training.records import get_run
from tests.browser.charts import click_cell
from tests.browser.presses import follow
from tests.browser.sharing import do_job
from tests.support import (
    bring_in,
    labels_of,
    load_predictions,
    run_here,
    train_here,
    write_films,
    write_shapes,
)
from tests.uploading import upload


@pytest.mark.slow
def test_the_whole_loop(page, workspace, tmp_path, dinov2):
    write_shapes(tmp_path, 7)
    (tmp_path / "photos/ring/1.png").rename(tmp_path / "photos/bar/misfiled.png")
    (tmp_path / "photos/bar/broken.png").write_text("not an image")

    page.goto("/import?dataset=new")
    page.get_by_label("Name", exact=True).fill("Ward kit")
    page.get_by_label("Name", exact=True).press("Enter")
    upload(page, tmp_path / "photos")
    page.get_by_role("button", name="Import 15 files").click()
    do_job(workspace)
    expect(page.get_by_text("Added 14 images. Skipped 1 file.")).to_be_visible()
    search = queue.latest(workspace, JobKind.SEGMENT, 1)
    queue.cancel(workspace, search.id)  # it would only slow this test down
    expect(page.get_by_role("row", name="broken.png")).to_contain_text("not a JPEG or PNG")

    page.get_by_role("button", name="Train a model").click()
    expect(page.get_by_text("No mask yet for 14 objects")).to_be_visible()
    page.get_by_role("button", name="Start training").click()
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    page.reload()
    assert get_run(workspace, 1).job.active
    expect(page.get_by_text("Run 1 · Ward kit")).to_be_visible()
    with supervised_worker(workspace):
        page.get_by_role("button", name="See the results").click(timeout=300_000)

    expect(page.get_by_text("Of 14 objects, the model named 13 correctly")).to_be_visible()
    click_cell(page, 3, "6 of 6 ring")
    expect(page.get_by_text("In this cell (6)")).to_be_visible()
    expect(page.locator(".shapelayer path")).to_be_attached()  # the frame around the chosen cell
    click_cell(page, 1, "1 of 8 bar")
    expect(page.get_by_text("Labelled bar, and called ring")).to_be_visible()
    page.reload()
    tile = page.locator(".st-key-cell-tiles .tile")
    expect(tile).to_have_text(re.compile("misfiled.png"))
    expect(tile.locator("img")).to_have_js_property("naturalWidth", 160)

    page.get_by_role("button", name="Download").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="The predictions").click()
    assert "misfiled" not in Path(download.value.path()).read_text()
    assert httpx.get(download.value.url, trust_env=False).status_code == 401

    page.keyboard.press("Escape")
    tile.click()
    page.get_by_role("dialog").get_by_role("combobox").fill("ring")
    page.get_by_role("option", name="ring").first.click()
    page.get_by_role("button", name="Save the label").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    assert labels_of(workspace, get_run(workspace, 1).dataset)["photos/bar/misfiled.png"] == [
        "ring"
    ]


def test_the_train_page_says_what_is_missing_and_can_cancel(page, workspace, tmp_path, dinov2):
    bring_in(workspace, write_shapes(tmp_path / "few", 3))
    page.goto("/train")
    expect(page.get_by_role("alert")).to_contain_text('"bar" has 3 different photos')
    expect(page.get_by_role("button", name="Start training")).to_be_disabled()
    bring_in(workspace, write_shapes(tmp_path / "more", 20, 100))
    page.reload()
    page.get_by_role("button", name="Start training").click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("Run 1 · cancelled")).to_be_visible()


def test_names_stay_text_on_every_page(page, workspace, tmp_path, shrinker):
    names = ["![x](/planted)", "<a href=/planted>x</a><img src=/planted>"]
    rows = [(names[n % 2], f"p{n}", names[0]) for n in range(12)]
    dataset, _ = bring_in(
        workspace, write_films(tmp_path / "in", rows), kind="radiograph", name=names[1]
    )
    run = train_here(workspace, dataset, positive=names[0])
    run_here(workspace, start_check(workspace, dataset))
    answer = load_predictions(workspace, run)[0]  # on noise, it is chance
    for path, last in [
        ("/", ".wl-chip"),
        ("/gallery", ".tile"),
        ("/gallery?view=classes", ".wl-chip"),
        ("/annotate?queue=all", "#classes .row"),
        ("/train", ".scatterlayer"),
        ("/settings?view=log", "table"),
        ("/use", ".wl-small"),
        ("/check", ".scatterlayer"),
        (f"/review?cell={answer.label}-{answer.predicted}", ".wl-chip"),
        ("/compare", "table.matrix"),
        ("/compare?part=contents", ".scatterlayer"),
        ("/results?part=by", "table"),
        ("/results", "table"),
    ]:
        follow(page, path)
        expect(page.locator(last).first, path).to_be_visible()
        assert page.locator('[src*="planted"], [href*="planted"], svg a').count() == 0
    expect(page.locator(".ytick").first).to_have_text(names[0])
    follow(page, "/results?part=classes")
    expect(page.get_by_role("cell", name=names[1], exact=True)).to_be_visible()


def test_the_gallery_keeps_its_filter_and_page_in_the_address(page, workspace, tmp_path):
    rows = [("covid" if n < 56 else "clear", f"p{n}", "A") for n in range(60)]
    bring_in(workspace, write_films(tmp_path / "in", rows), kind="radiograph")
    page.goto("/gallery?class=1")
    expect(page.locator(".tile")).to_have_count(54)
    page.get_by_role("button", name="Next page").click()
    expect(page.locator(".tile")).to_have_count(2)
    page.reload()
    expect(page.locator(".tile")).to_have_count(2)
    follow(page, "/gallery?source=gone&page=-1")
    expect(page.get_by_text('"All sources" is shown instead')).to_be_visible()
    expect(page.get_by_text("60 films.")).to_be_visible()


def test_an_open_page_is_left_when_its_session_ends(page, workspace):
    page.goto("/")
    expect(page.get_by_text("Welcome to Wardlens")).to_be_visible()
    page.wait_for_load_state("networkidle")
    with workspace.db.write() as session:
        session.execute(delete(Token))
    expect(page.get_by_text("Please sign in")).to_be_visible()
