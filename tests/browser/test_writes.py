"""Every control that writes, under a double click, a held key and a stale tab."""

from dataclasses import dataclass

import pytest
from playwright.sync_api import expect
from sqlalchemy import text

from db.errors import STALE
from db.words import Decision
from engine.analysis.review.decisions import decisions
from engine.datasets.curation.bulk import Selection
from engine.datasets.curation.datasets import find_dataset
from engine.datasets.curation.mask_jobs import queue_search
from engine.datasets.curation.mask_review import count_masks
from engine.datasets.intake.import_jobs import queue_import
from engine.datasets.intake.plan import ImportOptions
from engine.datasets.intake.sources.files import InputFile
from engine.datasets.uploads import remove_all
from tests.browser.presses import at_rest, double_click, follow, hold
from tests.films import cohort, ward
from tests.serving import PASSWORD
from tests.support import (
    bring_in,
    encoded,
    eventually,
    images_of,
    noise,
    run_here,
    train_here,
    write_shapes,
)
from tests.uploading import upload, uploaded

IGNORE_NEXT_KEY = """addEventListener(
    "keydown", (key) => { key.preventDefault(); key.stopPropagation() }, {capture: true, once: true}
)"""


@dataclass
class Control:
    address: str
    label: str
    steps: tuple = ()  # from the address to the control
    stale: str | None = STALE  # what a stale press is told. None where the control goes by itself
    rows: str = "actions"  # the rows that it adds to
    added: int = 1


def button(page, name):
    """By its label, which an icon may precede and a key may follow."""
    found = page.get_by_role("button").filter(has=page.get_by_text(name, exact=True))
    return found.locator("visible=true").first


def click(name):
    return lambda page: button(page, name).click()


def unfold(name):
    def step(page):
        button(page, name).click()
        expect(page.get_by_role("dialog")).to_be_visible()

    return step


def tab(name):
    return lambda page: page.get_by_role("tab", name=name).click()


def fill(label, value):
    return lambda page: page.get_by_role("textbox", name=label).locator("visible=true").fill(value)


def choose(label, option):
    def step(page):
        page.get_by_role("combobox", name=label).last.fill(option)
        page.get_by_role("option", name=option).first.click()

    return step


def tick(page):
    page.locator(".tick").first.check()


def open_image(page):
    page.locator(".tile").first.click()
    expect(page.get_by_role("dialog").locator(".wl-picture")).to_be_visible()


def count(workspace, rows):
    with workspace.db.read() as session:
        return session.scalar(text(f"SELECT count(*) FROM {rows}"))


def reach(page, address):
    """Loading a page is what takes time, so one that is there already is only tidied."""
    dismiss = button(page, "Dismiss")
    if page.get_by_role("dialog").count():
        page.goto(address)
    elif address not in page.url:
        follow(page, address)
    elif dismiss.count():
        dismiss.click()
        expect(dismiss).to_be_hidden()
    else:
        page.goto(address)


def check(tabs, workspace, control):
    """Both tabs reach the control. The first slips on it, and then the second presses it."""
    first, second = tabs
    for page in (second, first):
        reach(page, control.address)
        for step in control.steps:
            step(page)
        expect(button(page, control.label)).to_be_enabled()
    before = count(workspace, control.rows)
    expected = before + control.added

    first.evaluate(IGNORE_NEXT_KEY)  # so that only its repeats reach the page
    first.keyboard.down("Enter")
    double_click(first, button(first, control.label))
    for after in first.locator('[class*="st-key-write-"] button:enabled:visible').all()[:3]:
        after.focus()
        first.keyboard.down("Enter")  # which is still held
    first.keyboard.up("Enter")
    eventually(lambda: count(workspace, control.rows) != before)
    at_rest(first)
    assert count(workspace, control.rows) == expected
    expect(first.locator(".wl-error")).to_have_count(0)

    if control.stale is None:
        expect(button(second, control.label)).to_be_hidden()
    else:
        button(second, control.label).click()
        expect(second.get_by_text(control.stale).first).to_be_visible()
    assert count(workspace, control.rows) == expected


@pytest.fixture
def tabs(page):
    return page, page.context.new_page()


@pytest.fixture
def check_all(tabs, workspace, subtests):
    def run(controls):
        for control in controls:
            with subtests.test(control.label, address=control.address):
                check(tabs, workspace, control)

    return run


IMAGES, CLASSES, BIN = (f"/gallery?view={view}" for view in ("images", "classes", "bin"))
MORE = (tick, unfold("More"))


@pytest.mark.slow
def test_the_gallerys_images(check_all, workspace, tmp_path):
    ward(workspace, tmp_path, cohort(4, "clear") + cohort(2, "covid"))
    source = (tick, unfold("Set source"), choose("Source", "B"))
    controls = [
        Control(IMAGES, "Apply", (tick, unfold("Label"), choose("Class", "covid"))),
        Control(IMAGES, "Apply", source, "Set the source of 0 images."),
        Control(IMAGES, "Exclude", (tick,)),
        Control(IMAGES, "Include again", MORE),
        Control(IMAGES, "Use for testing only", MORE),
        Control(IMAGES, "Use for teaching", MORE),
        Control(IMAGES, "Mark as having burned-in text", MORE),
        Control(IMAGES, "Mark as free of text", MORE),
        Control(IMAGES, "Save the label", (open_image, choose("Class", "clear"))),
        Control(IMAGES, "Restore", (open_image, lambda page: page.locator("summary").click())),
        Control(IMAGES, "Delete", (tick,)),
        Control("/gallery?view=history", "Undo"),
    ]
    check_all(controls)


@pytest.mark.slow
def test_the_gallerys_classes_and_bin(check_all, workspace, tmp_path):
    dataset = ward(workspace, tmp_path, cohort(4, "clear") + cohort(2, "covid"))
    Selection(workspace, dataset.id, [1, 2], workspace.owner_id).delete()
    mass, nodule, covid = (choose("Class", name) for name in ("mass", "nodule", "covid"))
    key = choose("Its key in the editor", "7")
    controls = [
        Control(CLASSES, "Add", (fill("A new class", "mass"),), 'called "mass" already'),
        Control(CLASSES, "Rename the class", (mass, fill("New name", "nodule"))),
        Control(CLASSES, "Give it this key", (nodule, tab("Key"), key)),
        Control(CLASSES, "Merge the classes", (nodule, tab("Merge"), choose("Merge it", "covid"))),
        Control(CLASSES, "Delete the class", (covid, tab("Delete"))),
        Control(BIN, "Restore the class"),
        Control(BIN, "Restore the ticked ones", (tick,)),
        Control(BIN, "Erase for good", (unfold("Empty the bin"),), None),
    ]
    check_all(controls)


@pytest.mark.slow
def test_accounts_and_importing(check_all, workspace):
    photo = encoded(noise(1))

    def bring(page):
        upload(page, {"name": "a.png", "mimeType": "image/png", "buffer": photo})

    accounts, taken = "/settings?view=accounts", 'called "Ward A" already'
    sam = (fill("Name", "Sam"), fill("Password", PASSWORD))
    role = (unfold("Change"), choose("Role", "Viewer"))
    check_all(
        [
            Control(accounts, "Add the account", sam, '"Sam" is taken', "events"),
            Control(accounts, "Save", role, rows="events"),
            Control(
                accounts, "Yes, remove the account", (unfold("Remove the account"),), rows="events"
            ),
            Control("/import", "Import 1 file", (fill("Name", "Ward A"), bring), taken, "jobs"),
        ]
    )
    remove_all(workspace)  # the stale tab's files, whose preview would hide the import
    check_all([Control("/import?dataset=1", "Cancel", (), None, "jobs WHERE ended_at IS NOT NULL")])
    dataset, files = find_dataset(workspace, "Ward A"), [InputFile("a.png", lambda: photo)]
    options = ImportOptions(kind=dataset.kind, suggest_masks=False)
    uploads = uploaded(workspace, files)
    run_here(workspace, queue_import(workspace, dataset, uploads, options, workspace.owner_id))
    check_all([Control("/import?dataset=1", "Undo")])


@pytest.fixture
def kit(workspace, tmp_path, shrinker):
    bring_in(workspace, write_shapes(tmp_path / "singles", 6))
    dataset, _ = bring_in(workspace, write_shapes(tmp_path / "tables", 12, 100), tables=True)
    train_here(workspace, dataset)
    return dataset


REVIEW = "/review?cell=0-0"


@pytest.mark.slow
def test_the_review(check_all, kit):
    check_all(
        [
            Control(REVIEW, "The label is wrong", rows="reviews"),
            Control(REVIEW, "The label is right", rows="reviews"),
            Control(REVIEW, "The image is too poor", (click("Exclude it"),), rows="reviews"),
            Control("/review?view=reviewed", "Take back", rows="reviews", added=-1),
            Control(REVIEW, "Let 1 corrected table teach"),
            Control(REVIEW, "Train again with these fixes", rows="runs"),
        ]
    )


def test_a_held_key_decides_once_and_a_quick_labeller_loses_none(kit, page, workspace):
    page.goto(REVIEW)
    expect(button(page, "The label is wrong")).to_be_visible()
    hold(page, "1")
    page.keyboard.press("3")
    expect(page.get_by_text("Why is it to be excluded?")).to_be_visible()
    page.keyboard.press("3")
    page.keyboard.press("Escape")
    at_rest(page)
    expect(page.get_by_text("11 of 12 left")).to_be_visible()
    assert [each.decision for each in decisions(workspace, kit.id)] == [Decision.RELABELLED]

    expect(button(page, "The label is wrong")).to_be_visible()
    for keys in ("4", "1", "35", "4", "1", "4"):  # each as soon as its picture is there
        seen = page.locator(".wl-picture").get_attribute("src")
        page.keyboard.type(keys)
        page.locator(f'.wl-picture:not([src="{seen}"])').wait_for()
    expect(page.get_by_text("5 of 12 left")).to_be_visible()
    stands, wrong = Decision.LABEL_STANDS, Decision.RELABELLED
    made = [each.decision for each in reversed(decisions(workspace, kit.id))]
    assert made == [wrong, stands, wrong, Decision.EXCLUDED, stands, wrong, stands]

    double_click(page, button(page, "Undo"))
    hold(page, "u")
    expect(page.get_by_text("7 of 12 left")).to_be_visible()
    assert len(decisions(workspace, kit.id)) == 5


@pytest.mark.slow
def test_masks_are_accepted_as_they_were_seen(check_all, tabs, workspace, tmp_path):
    write_shapes(tmp_path, 27)
    dataset, _ = bring_in(workspace, tmp_path / "photos")
    masks = "/annotate?view=masks"
    check_all([Control(masks, "Search for masks", rows="jobs")])
    run_here(workspace, queue_search(workspace, dataset, "opencv", workspace.owner_id))
    found = count_masks(workspace, dataset.id).good
    check_all([Control(masks, "Accept 24 masks", stale="Accepted 0 masks.")])
    assert count_masks(workspace, dataset.id).good == found - 24

    first, second = tabs
    for place in (0, 1):
        first.locator(".tile").nth(place).click()
    expect(button(first, "Accept 22 masks")).to_be_visible()
    button(second, "Accept 24 masks").click()
    expect(second.get_by_text("Accepted 22 masks. Passed over 2")).to_be_visible()
    first.reload()
    expect(first.locator(".tile")).to_have_count(found - 48)
    assert count_masks(workspace, dataset.id).good == found - 48


def test_what_is_out_of_sight_or_was_refused_does_not_come_back(page, workspace, tmp_path):
    dataset, _ = bring_in(workspace, write_shapes(tmp_path, 3))
    page.goto("/gallery?class=1")
    for place in (0, 1):
        page.locator(".tick").nth(place).check()
    expect(page.get_by_text("2 selected")).to_be_visible()
    open_image(page)
    choose("Class", "ring")(page)
    button(page, "Save the label").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    page.get_by_role("button", name="Close").click()
    expect(page.get_by_text("1 selected")).to_be_visible()
    button(page, "Delete").click()
    expect(page.get_by_text("Moved 1 image to the bin.")).to_be_visible()
    double_click(page, button(page, "Undo"))
    assert len(images_of(workspace, dataset)) == 6

    follow(page, "/settings?view=accounts")
    fill("Name", "Sam")(page)
    page.get_by_text("Viewer", exact=True).click()
    choose("Datasets that it sees", "kit")(page)
    page.keyboard.press("Escape")
    for password, said in (("short", "10 to 200"), (PASSWORD, "Added Sam, as viewer.")):
        fill("Password", password)(page)
        double_click(page, button(page, "Add the account"))
        expect(page.locator(".wl-note").filter(has_text=said)).to_be_visible()

    follow(page, "/import?dataset=new")
    fill("Name", "KIT")(page)
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text('There is a dataset called "kit" already')
