"""A double click, a held key and a stale tab, on each control that starts or changes a run."""

import pytest
from playwright.sync_api import expect
from sqlalchemy import func, select

from db.errors import STALE
from db.tables import Job
from engine.inference.portable import export_model
from engine.platform.jobs import queue
from engine.training.launch import start_run
from engine.training.managing import put_in_use
from engine.training.recipes import RunRequest
from engine.training.records import get_run, list_runs
from tests.browser.presses import at_rest, double_click, hold, other_tab
from tests.browser.sharing import newcomer, served
from tests.early_results import stopped_before_the_rivals
from tests.films import fair, ward
from tests.support import bring_in, eventually, run_here, train_here, write_shapes
from tests.uploading import upload

pytestmark = pytest.mark.slow
ON_FILMS = {"positive": "covid", "settings": {"folds": 2}}


def fill(workspace, folder):
    """Runs 1 and 3, which is in use, are of films, in dataset 1. Run 2 is of equipment."""
    films = ward(workspace, folder / "films", fair(5, 5))
    train_here(workspace, films, **ON_FILMS)
    kit, _ = bring_in(workspace, write_shapes(folder / "singles", 9))
    bring_in(workspace, write_shapes(folder / "tables", 1, 100), tables=True)
    train_here(workspace, kit, settings={"folds": 2})
    put_in_use(workspace, train_here(workspace, films, **ON_FILMS), workspace.owner_id)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with served(tmp_path_factory.mktemp("controls"), fill) as running:
        yield running


@pytest.fixture
def page(visitor):
    return newcomer(visitor)


def button(tab, name):
    return tab.get_by_role("button", name=name, exact=True)


def hold_enter(tab, control):
    control.focus()
    hold(tab, "Enter")


def undo(tab):
    offer = tab.get_by_role("button", name="Undo")
    expect(offer).to_be_visible()
    tab.keyboard.press("Escape")  # closes the menu
    offer.click()


def count_jobs(workspace):
    with workspace.db.read() as session:
        return session.scalar(select(func.count()).select_from(Job))


def cancel_jobs(workspace):
    for job in queue.active(workspace):
        queue.cancel(workspace, job.id)


@pytest.mark.parametrize(
    ("address", "clicks", "label", "jobs"),
    [
        ("/train?dataset=1", [], "Start training", 1),
        ("/train?dataset=1", ["Paper"], "Queue the paper's grid", 8),
        ("/train?dataset=2", ["Paper", "Score it, or train your own"], "Start", 1),
        (
            "/results?run=1&part=threshold&way=sensitivity",
            [],
            "Train again for this sensitivity",
            1,
        ),
        ("/results?run=2", [], "Train again, and test that too", 1),
        ("/check?dataset=1", [], "Check the dataset", 1),
    ],
)
def test_a_job_is_started_once(page, server, address, clicks, label, jobs):
    workspace = server.workspace
    before = count_jobs(workspace)
    page.goto(address)
    stale = other_tab(page)
    for tab in (stale, page):
        for words in clicks:
            tab.get_by_text(words, exact=True).click()
        expect(button(tab, label)).to_be_enabled()

    double_click(page, button(page, label))
    expect(button(page, "Cancel")).to_have_count(jobs)
    page.close()
    cancel_jobs(workspace)
    button(stale, label).click()
    expect(stale.get_by_text(STALE)).to_be_visible()
    assert count_jobs(workspace) == before + jobs

    hold_enter(stale, button(stale, label))
    expect(button(stale, "Cancel")).to_have_count(jobs)
    assert count_jobs(workspace) == before + 2 * jobs
    cancel_jobs(workspace)


def test_a_run_is_named_and_put_in_use_once_and_never_from_a_stale_tab(page, server):
    def run():
        return get_run(server.workspace, 1)

    page.goto("/results?run=1")
    stale = other_tab(page)
    for tab, name in ((stale, "Late"), (page, "First")):
        tab.get_by_role("button", name="Manage").click()
        tab.get_by_label("Name", exact=True).fill(name)
    double_click(page, button(page, "Save"))
    expect(page.get_by_text("Saved the name and note of run 1.")).to_be_visible()
    button(stale, "Save").click()
    expect(stale.get_by_text(STALE)).to_be_visible()
    assert run().name == "First"

    stale.get_by_label("Name", exact=True).fill("Second")
    hold_enter(stale, button(stale, "Save"))
    undo(stale)  # of one save, so back to the name before
    eventually(lambda: run().name == "First")

    page.reload()
    page.get_by_role("button", name="Manage").click()
    double_click(page, button(page, "Make it the model in use"))
    expect(page.get_by_text("Run 1 is the model in use.")).to_be_visible()
    stale.get_by_role("button", name="Manage").click()
    button(stale, "Make it the model in use").click()
    expect(stale.get_by_text(STALE)).to_be_visible()
    undo(page)
    expect(page.get_by_text("Run 3 is the model in use.")).to_be_visible()
    assert not run().in_use
    page.get_by_role("button", name="Manage").click()
    hold_enter(page, button(page, "Make it the model in use"))
    eventually(lambda: run().in_use)


def test_only_the_run_that_was_shown_is_deleted(page, server):
    workspace = server.workspace
    films = get_run(workspace, 1).dataset
    for _ in range(3):
        start_run(workspace, films, RunRequest(**ON_FILMS), workspace.owner_id)
    cancel_jobs(workspace)
    runs = [run.id for run in list_runs(workspace, films)]

    def ask_to_delete(tab):
        tab.get_by_role("button", name="Manage").first.click()
        tab.get_by_role("button", name="Delete the run").click()
        return button(tab, "Yes, delete the run")

    page.goto("/train?dataset=1")
    stale = other_tab(page)
    late = ask_to_delete(stale)
    double_click(page, ask_to_delete(page))
    expect(page.get_by_text(f"Deleted run {runs[0]}.")).to_be_visible()
    late.click()
    expect(stale.get_by_text(STALE)).to_be_visible()
    assert [run.id for run in list_runs(workspace, films)] == runs[1:]
    hold_enter(stale, ask_to_delete(stale))
    expect(stale.get_by_text(f"Deleted run {runs[1]}.")).to_be_visible()
    assert [run.id for run in list_runs(workspace, films)] == runs[2:]


def test_a_model_file_is_loaded_once(page, server, tmp_path):
    workspace = server.workspace
    run = get_run(workspace, 1)
    (file := tmp_path / "model.safetensors").write_bytes(export_model(workspace, run))
    page.goto("/")
    for loaded, slip in enumerate((double_click, hold_enter), 1):
        page.get_by_role("button", name="Load a model").click()
        upload(page, file)
        expect(page.get_by_text("model.safetensors")).to_be_visible()
        expect(button(page, "Load it")).to_be_enabled()
        slip(page, button(page, "Load it"))
        expect(button(page, "Load it")).to_have_count(0)
        expect(page.get_by_role("heading", name="Use the model")).to_be_visible()
        at_rest(page)
        assert sum(bool(each.provenance) for each in list_runs(workspace, run.dataset)) == loaded


def test_results_open_while_the_rivals_are_still_being_fitted(page, server):
    workspace = server.workspace
    run = stopped_before_the_rivals(workspace, get_run(workspace, 1).dataset, ON_FILMS)
    page.goto("/train?dataset=1")
    page.get_by_role("link", name="See the results").click()
    page.get_by_text("Methods", exact=True).click()
    expect(page.get_by_text("The other methods are still being fitted.")).to_be_visible()
    run_here(workspace, run.job.id)
    expect(page.get_by_role("heading", name="What Twin adds")).to_be_visible()
