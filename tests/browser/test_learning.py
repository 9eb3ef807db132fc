"""From an empty workspace to a second model, on a phone. The test trains in the worker's place."""

from playwright.sync_api import expect

from engine.datasets.curation.datasets import find_dataset
from engine.inference.inspections.photos import add_outline
from engine.inference.recognition.checklists import find_checklist
from engine.platform.jobs import queue
from engine.training.records import list_runs, model_in_use
from tests.browser.phone import PHONE, double_tap, photograph, tap
from tests.engine.inference.learning.test_retraining import photograph as add_photos
from tests.inspecting import OWNER, Inspector, square
from tests.support import images_of, save, shape_photo, train_here


def name(page, label, text, button):
    page.get_by_label(label).fill(text)
    tap(page, button)


def train(page, workspace, kit, label):
    """Start a run, and put a quick one in its place."""
    before = len(list_runs(workspace, kit))
    double_tap(page, page.get_by_role("button", name=label, exact=True))
    expect(page.get_by_role("progressbar")).to_be_visible()
    started, *earlier = list_runs(workspace, kit)
    assert len(earlier) == before
    train_here(workspace, kit, settings={"folds": 2})
    queue.cancel(workspace, started.job.id)


def open_corrections(page, workspace, kit):
    """Finish an inspection in which a person outlined one item, and go on from it to teaching."""
    inspector = Inspector(workspace, find_checklist(workspace, kit, "Tray"), run=None)
    add_outline(workspace, inspector.key, inspector.photograph(), square(1), None, OWNER)
    inspector.say(1, "bag")
    inspector.finish()
    page.goto(f"/inspect?inspection={inspector.key}")
    page.get_by_role("link", name="Teach from the corrections").tap()
    expect(page.get_by_text("1 inspection, with 1 item that a person settled")).to_be_visible()


def test_a_kit_is_taught_and_its_second_model_is_tried_before_it_is_used(
    visitor, workspace, tmp_path, shrinker, dinov2
):
    page = visitor("annotator", **PHONE)
    page.goto("/inspect")
    page.get_by_role("link", name="Teach the model").tap()
    name(page, "A new kit", "Tray", "Start")
    name(page, "A new item", "bag", "Photograph it")
    photo, _ = shape_photo("bar", 99)
    photograph(page, "Take a photo", file := save(photo, tmp_path / "bag.png"))
    expect(page.get_by_text("Turn it a quarter turn.")).to_be_visible()
    page.reload()
    expect(page.get_by_role("button", name="Outlined")).to_be_visible(timeout=120_000)
    photograph(page, "Take a photo", file)
    expect(page.get_by_text("That photo is in the dataset already.")).to_be_visible()

    kit = find_dataset(workspace, "Tray")
    (outlined,) = images_of(workspace, kit)[0].objects
    assert (outlined.label, bool(outlined.mask_digest)) == ("bag", True)
    add_photos(workspace, kit, "bag", range(4))
    add_photos(workspace, kit, "tube", range(10, 15))
    page.go_back()
    train(page, workspace, kit, "Train")

    tap(page, "List these items, and inspect")
    expect(page.get_by_label("Trolley or room")).to_be_visible()
    open_corrections(page, workspace, kit)
    train(page, workspace, kit, "Teach and train")
    tap(page, "Inspect")
    expect(page.get_by_label("Trolley or room")).to_be_visible()
    expect(page.get_by_text("A newer model waits: run 4.")).to_be_visible()
    open_corrections(page, workspace, kit)

    assert model_in_use(workspace, kit).id == 2
    page.get_by_role("link", name="Compare the two").tap()
    expect(page.get_by_text("Of 1 item, run 4 named")).to_be_visible(timeout=120_000)
    page.get_by_role("button", name="Make it the model in use").tap()
    expect(page.locator(".wl-lead")).to_have_text("Run 4 is the model in use.")
    assert model_in_use(workspace, kit).id == 4
