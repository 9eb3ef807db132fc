"""Every writing control of the editor, under a double click, a held key and a stale tab.

Also who gets which key. The tests share a server, and each has a dataset of its own.
"""

import time
import uuid
from dataclasses import dataclass

import numpy as np
import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from db.tables import Action, Object
from db.words import Author
from db.workspace import Workspace
from engine.datasets.curation.bulk import Selection
from engine.datasets.curation.classes import add_class, delete_class, list_classes, merge_classes
from engine.datasets.curation.datasets import find_dataset
from engine.datasets.curation.history import Recorder
from engine.datasets.curation.objects import suggested_columns
from engine.datasets.curation.queues import Queue, queue_of
from engine.ml.masks.rle import Box, Rle
from engine.operations.blackout import black_out
from tests.browser.canvas import Canvas
from tests.browser.presses import at_rest, double_click, hold
from tests.browser.sharing import ServerWithoutWorker
from tests.support import bring_in, edit, eventually, masks_of, noise, save, state_of

CLASSES = ["bed pan", "speculum", "mask"]
SIZE = (120, 90)
# On a busy machine, two keys can arrive further apart than the pause that ends a number.
LONGER_PAUSE = """const later = setTimeout;
    setTimeout = (act, ms, ...rest) => later(act, ms === 800 ? 4000 : ms, ...rest)"""


def square(x, y, side=20):
    bitmap = np.zeros(SIZE[::-1], bool)
    bitmap[y : y + side, x : x + side] = True
    return Rle.encode(bitmap)


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    opened = Workspace(tmp_path_factory.mktemp("editor") / "workspace")
    yield opened
    opened.db.close()


@pytest.fixture(scope="module")
def server(workspace):
    with ServerWithoutWorker(workspace) as running:
        yield running


class Kit:
    """A new dataset. Each of its tables has three suggested masks, and is marked as having text."""

    def __init__(self, workspace, folder, count, classes=CLASSES, tables=False):
        self.workspace, user, name = workspace, workspace.owner_id, folder.name
        paths = [
            save(noise([number, *name.encode()], SIZE), folder / f"{number:02}.png")
            for number in range(count)
        ]
        self.dataset, _ = bring_in(workspace, *paths, name=name, tables=tables)
        self.ids = sorted(queue_of(workspace, self.dataset.id, Queue.ALL))
        for each in classes:
            add_class(workspace, self.dataset.id, each, user)
        if not tables:
            return
        Selection(workspace, self.dataset.id, self.ids, user).mark_burned_in(True)
        with workspace.db.write() as session:
            recorder = Recorder(session, self.dataset.id, user, "suggest mask", Author.MODEL)
            for image in self.ids:
                for x in (10, 50, 90):
                    mask = suggested_columns(session, square(x, 30), 0.9)
                    recorder.create(Object(image_id=image, **mask))

    def open(self, page):
        """No network runs: the segmenter answers every prompt with one square."""
        page.add_init_script(LONGER_PAUSE)
        page.route("**/editor/outline", lambda route: route.fulfill(json=square(5, 25, 30).counts))
        return Canvas(page, f"/annotate?dataset={self.dataset.id}&queue=all", self.ids[0])

    def classes(self):
        return {row.name: row.id for row in list_classes(self.workspace, self.dataset.id)}

    def state(self, image):
        return state_of(self.workspace, self.dataset, image)

    def labels(self):
        names = {key: name for name, key in self.classes().items()}
        return [names.get(self.state(image).objects[0].label) for image in self.ids]

    def verbs(self):
        query = select(Action.verb).filter_by(dataset_id=self.dataset.id).order_by(Action.id)
        with self.workspace.db.read() as session:
            return session.scalars(query).all()


@pytest.fixture
def kit(workspace, tmp_path):
    return lambda count, **options: Kit(workspace, tmp_path / uuid.uuid4().hex, count, **options)


@dataclass
class Control:
    verb: str  # of the action that it writes
    button: str | None
    key: str | None = None
    first: tuple = ()  # the keys, and other steps, that come before it

    def prepare(self, canvas, image):
        canvas.page.get_by_alt_text(image.name).dispatch_event("click")
        canvas.shows(image.id)
        for step in self.first:
            step(canvas) if callable(step) else canvas.press(step)
            canvas.saved()

    def find(self, canvas):
        return canvas.page.locator(f"#editor {self.button}").last


def open_history(canvas):
    canvas.button("History")
    expect(canvas.page.get_by_role("dialog", name="History")).to_be_visible()


def mark_a_part(canvas):
    canvas.button("Black text out")
    canvas.drag((5, 5), (40, 20))


CONTROLS = [
    Control("label", "#classes button", "1"),
    Control("label", "#classes button:first-child", "Enter", ("s", "p")),
    Control("accept", "[data-command=accept]", "Enter"),
    Control("accept", "[data-command=acceptAll]", "Shift+Enter"),
    Control("exclude", "[data-command=exclude]", "#"),
    Control("exclude", "[data-command=notAnItem]"),
    Control("include", "[data-command=exclude]", "#", ("#", "ArrowUp")),
    Control("unsure", "#note-dialog .primary", "Enter", ("!",)),
    Control("delete", "[data-command=remove]", "Delete"),
    Control("undo", "[data-command=undo]", "Control+z", ("1", "1")),
    Control("redo", "[data-command=redo]", "Control+y", ("1", "1", "Control+z", "Control+z")),
    Control("restore", "#history-dialog li button", None, ("1", "ArrowUp", open_history)),
    Control("mark text", "[data-command=textFree]"),
    Control("merge", "#objects button", None, (lambda canvas: canvas.button("Merge"),)),
    Control("black out", "#blackout-dialog .primary", None, (mark_a_part,)),
]


def held(canvas, control):
    """One without a key of its own is reached with Tab, and pressed with Enter."""
    if control.key is None:
        canvas.press("Tab")
        control.find(canvas).focus()
    *modifiers, key = (control.key or "Enter").split("+")
    for modifier in modifiers:
        canvas.page.keyboard.down(modifier)
    hold(canvas.page, key)
    for modifier in modifiers:
        canvas.page.keyboard.up(modifier)


def double_clicked(canvas, control):
    double_click(canvas.page, control.find(canvas))


@pytest.mark.slow
@pytest.mark.parametrize("slip", [double_clicked, held])
def test_a_slip_of_the_hand_writes_once_and_leaves_the_next_image_alone(page, kit, slip):
    tables = kit(len(CONTROLS) + 1, tables=True)
    canvas = tables.open(page)
    for control, image in zip(CONTROLS, tables.ids, strict=False):
        control.prepare(canvas, tables.state(image))
        before, following = tables.verbs(), tables.state(image + 1).objects
        slip(canvas, control)
        canvas.saved()
        assert tables.verbs() == [*before, control.verb], control
        assert tables.state(image + 1).objects == following, control


def test_every_write_of_a_stale_tab_is_refused_in_plain_words(page, kit, workspace):
    tables = kit(len(CONTROLS) + 1, tables=True)
    canvas = tables.open(page)
    for control, image in zip(CONTROLS, tables.ids, strict=False):
        control.prepare(canvas, tables.state(image))
        state = tables.state(image)
        edit(workspace, image, *({"key": o.key, "label": "new"} for o in state.objects), tab="two")
        if control.verb == "black out":
            black_out(workspace, state.picture, Box(60, 60, 9, 9), workspace.owner_id)
        before = tables.verbs()
        control.find(canvas).click()
        if control.verb == "black out":
            expect(page.locator("#notice")).to_contain_text("changed")
        else:
            alert = page.locator("#alerts div")
            expect(alert).to_contain_text(f"Your change to {state.name} was not made.")
            alert.get_by_role("button").first.click()
        canvas.saved()
        assert tables.verbs() == before, control


def test_refused_drawing_is_not_lost_and_use_mine_counts_once(page, kit, workspace):
    photos = kit(2)
    canvas, image = photos.open(page), photos.ids[0]
    edit(workspace, image, {"key": photos.state(image).objects[0].key, "label": "mask"}, tab="two")
    page.route("**/editor/save", lambda route: route.abort())
    canvas.press("Alt+b")
    canvas.drag((20, 20), (60, 20))
    canvas.press("1")
    canvas.shows(image + 1)
    page.unroute("**/editor/save")
    canvas.saved()
    before = photos.verbs()
    assert (photos.labels(), masks_of(workspace, photos.dataset, image)) == (["mask", None], [None])
    double_click(page, page.get_by_role("button", name="Use mine"))
    canvas.saved()
    assert photos.verbs() == [*before, "mask", "label"]
    assert photos.labels() == ["bed pan", None]
    assert masks_of(workspace, photos.dataset, image)[0][20, 40]
    expect(page.locator("#done")).to_have_text("Labelled 00.png as bed pan.")
    canvas.press("Control+z")
    expect(page.locator("#done")).to_have_text("Undone: Labelled 00.png as bed pan.")
    canvas.saved()
    assert photos.labels() == ["mask", None]


def test_the_hinted_click_inside_a_wrong_mask_outlines_it_again_once(page, kit, workspace):
    tables = kit(1, tables=True)
    canvas, before = tables.open(page), tables.verbs()
    expect(page.locator("#objects")).to_contain_text("suggested mask")
    page.mouse.dblclick(*canvas.on_screen(20, 40))
    expect(page.locator("#done")).to_have_text("Drew the mask of object A of 00.png.")
    canvas.saved()
    assert tables.verbs() == [*before, "mask"]
    assert [m.sum() for m in masks_of(workspace, tables.dataset, *tables.ids)] == [900, 400, 400]


@pytest.mark.parametrize("classes", [[], [*"abcde", "syringe", "5ml syringe", "bed pan"]])
def test_a_typed_name_arrives_whole_and_changes_nothing_else(page, kit, classes):
    names = ["speculum", "bed pan", "5ml syringe", "eye pad", "pen", "3-way tap", "0.9% saline"]
    photos = kit(len(names) + 1, classes=classes)
    canvas = photos.open(page)
    for name in names:
        page.keyboard.type(f"{name}\n", delay=20)
    canvas.shows(photos.ids[-1])
    canvas.saved()
    assert photos.labels() == [*names, None]
    assert set(photos.classes()) == {*names, *classes}
    expect(canvas.stage).to_have_attribute("data-cursor", "select")


def test_numbers_of_one_and_two_digits_each_label_one_photo(page, kit):
    photos = kit(9, classes=[f"item {number}" for number in range(1, 19)])
    canvas = photos.open(page)
    page.keyboard.type("12" + "7" + "1\n" + "18\n" + "19" + "3" + "10" + "1")
    canvas.shows(photos.ids[7])  # after a pause, 1 is not the start of 12
    canvas.saved()
    assert photos.labels() == [*(f"item {n}" for n in (12, 7, 1, 18, 3, 10, 1)), None, None]


def test_a_class_keeps_its_key_when_others_go_in_an_open_tab_too(page, kit, workspace):
    photos = kit(3, classes=["tube", "syringe", "swab", "mask"])
    canvas, ids = photos.open(page), photos.classes()
    page.route("**/editor/images", lambda route: route.abort())  # so the tab has not heard yet
    canvas.saved()
    merge_classes(workspace, photos.dataset.id, ids["tube"], ids["syringe"], workspace.owner_id)
    delete_class(workspace, photos.dataset.id, ids["swab"], workspace.owner_id)
    canvas.press("1", "3")
    expect(page.locator("#alerts")).to_contain_text('merged, so the label is "syringe"')
    expect(page.locator("#alerts")).to_contain_text("That class has been deleted")
    page.unroute("**/editor/images")
    expect(page.locator("#classes button")).to_have_text(["2syringe", "4mask"])
    canvas.press("1")
    expect(page.locator("#notice")).to_have_text("No class has the number 1.")
    canvas.press("4")
    canvas.saved()
    assert photos.labels() == ["syringe", None, "mask"]


def test_a_key_with_a_modifier_decides_nothing(page, kit):
    tables = kit(1, tables=True)
    canvas, before = tables.open(page), tables.verbs()
    for modifier in ("Alt", "Control", "Meta"):
        canvas.press(*(f"{modifier}+{key}" for key in ("2", "Backspace", "Delete", "Enter", "#")))
    canvas.press("3")
    canvas.saved()
    assert (tables.verbs(), tables.labels()) == ([*before, "label"], ["mask"])


def test_keys_go_to_the_image_after_a_control_and_never_behind_an_open_one(page, kit):
    other, photos = kit(2), kit(6)
    canvas = photos.open(page)

    def labels_the_next(dataset, number):
        canvas.shows(dataset.ids[number])
        at_rest(page)
        canvas.press("2")
        canvas.shows(dataset.ids[number + 1])

    def choose(dataset):
        page.get_by_role("combobox", name="Dataset").click()
        page.keyboard.type(dataset.dataset.name)
        page.get_by_role("option", name=dataset.dataset.name).click()

    page.get_by_role("button", name="Options").click()
    expect(page.get_by_text("Suggest labels")).to_be_visible()
    canvas.press("1", "#", "Escape")
    expect(page.get_by_text("Suggest labels")).to_be_hidden()
    labels_the_next(photos, 0)
    page.get_by_label("Which images").focus()
    page.get_by_label("Which images").select_option("todo")
    labels_the_next(photos, 0)  # it still lacks a mask
    page.get_by_label("Mask opacity").click()
    canvas.press("ArrowRight")
    labels_the_next(photos, 2)
    choose(other)
    labels_the_next(other, 0)
    page.get_by_role("link", name="Home").click()
    expect(canvas.stage).to_be_hidden()
    page.get_by_role("link", name="Annotate").first.click()
    canvas.shows(other.ids[0])
    canvas.press("Enter")
    canvas.shows(other.ids[1])
    canvas.saved()
    assert photos.labels() == ["speculum", None, "speculum", None, None, None]
    assert other.labels() == ["speculum", None]


def test_a_stale_tab_moves_only_the_option_that_was_clicked(page, kit, workspace):
    photos = kit(1)
    tabs = [photos.open(tab).page for tab in (page, page.context.new_page())]

    def options():
        now = find_dataset(workspace, photos.dataset.name)
        return now.suggest_labels, now.suggest_on_test_images

    for tab, label, expected in [
        (tabs[0], "Suggest labels", (False, False)),
        (tabs[1], "Also on test images", (False, True)),
    ]:
        tab.get_by_role("button", name="Options").click()
        tab.get_by_text(label).click()
        eventually(lambda expected=expected: options() == expected, 30)


def test_nobody_is_offered_what_their_role_forbids(visitor, kit):
    tables, annotator, viewer = kit(1, tables=True), visitor("annotator"), visitor("viewer")
    tables.open(annotator)
    expect(annotator.locator("#burned-in")).to_contain_text("An administrator can black it out.")
    expect(annotator.get_by_role("button", name="Black")).to_have_count(0)
    viewer.goto(annotator.url)
    expect(viewer.get_by_text("That takes the role of annotator")).to_be_visible()
    expect(viewer.locator("#editor")).to_have_count(0)
    expect(viewer.get_by_role("button", name="Options")).to_have_count(0)


@pytest.mark.parametrize("pointer", ["touch", "pen"])
def test_on_a_phone_all_fits_and_a_double_tap_decides_once(visitor, kit, pointer):
    page = visitor(viewport={"width": 390, "height": 844}, has_touch=True, is_mobile=True)
    tables = kit(2, tables=True)
    canvas, device, before = tables.open(page), page.context.new_cdp_session(page), tables.verbs()
    assert canvas.view[0] * SIZE[0] > 330
    edges = "(all) => all.map((each) => each.getBoundingClientRect().right)"
    assert max(page.locator("#editor :is(button, input, select)").evaluate_all(edges)) <= 390

    def tap(x, y, at=None):
        when = {"timestamp": at or time.time()}
        if pointer == "touch":
            for kind, points in [("touchStart", [{"x": x, "y": y}]), ("touchEnd", [])]:
                device.send(
                    "Input.dispatchTouchEvent", when | {"type": kind, "touchPoints": points}
                )
            return
        for kind in ("mousePressed", "mouseReleased"):
            event = {"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1}
            device.send("Input.dispatchMouseEvent", when | event | {"pointerType": "pen"})

    canvas.stage.evaluate("(stage) => stage.scrollIntoView({block: 'center'})")
    expect(page.locator("#classes")).to_be_in_viewport()
    tap(*canvas.on_screen(60, 40))
    expect(page.locator("#objects [aria-current=true] b")).to_have_text("B")
    (row := page.locator("#classes button").first).scroll_into_view_if_needed()
    box, now = row.bounding_box(), time.time()
    tap(box["x"] + 60, box["y"] + 20, now)
    tap(box["x"] + 66, box["y"] + 20, now + 0.25)
    expect(page.locator("#notice")).to_have_text("A double click counts once.")
    expect(page.locator("#done")).to_have_text("Labelled object B of 00.png as bed pan.")
    canvas.saved()
    assert tables.verbs() == [*before, "label"]
