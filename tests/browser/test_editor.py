import io
import time

import numpy as np
import pytest
from hypothesis import given, settings
from PIL import Image
from playwright.sync_api import expect

from engine.datasets.curation.classes import add_class
from engine.datasets.curation.versions import object_history
from engine.ml.masks.rle import Rle
from tests.bitmaps import bitmaps, runs_of
from tests.browser.canvas import Canvas
from tests.support import (
    bring_in,
    edit,
    eventually,
    labels_of,
    masks_of,
    save,
    shape_photo,
    state_of,
    write_films,
    write_shapes,
)

CLASSES = ["clear", "pneumonia", "bronchitis"]
with_suggestions = pytest.mark.parametrize("server", [True], indirect=True, ids=["suggesting"])


def films(workspace, folder, count):
    dataset, _ = bring_in(
        workspace,
        write_films(folder, [("", f"p{n}", "A") for n in range(count)]),
        kind="radiograph",
    )
    for name in CLASSES:
        add_class(workspace, dataset.id, name, workspace.owner_id)
    return dataset


def labels(workspace, dataset):
    return [label for (label,) in labels_of(workspace, dataset).values()]


def blank_photo(workspace, folder, size=(400, 300), **options):
    return bring_in(workspace, save(Image.new("RGB", size, "teal"), folder / "1.jpg"), **options)[0]


def test_fifty_labels_at_ten_a_second_all_land_on_the_right_images(page, workspace, tmp_path):
    dataset = films(workspace, tmp_path / "in", 50)
    digits = np.random.default_rng(0).integers(1, 4, 51)  # one too many, which must do nothing
    canvas, started = Canvas(page, "/annotate"), time.monotonic()
    for number, digit in enumerate(digits):
        time.sleep(max(0, started + number / 10 - time.monotonic()))
        canvas.press(str(digit))
    expect(page.get_by_text("That was the last image")).to_be_visible()
    canvas.saved()
    assert labels(workspace, dataset) == [CLASSES[digit - 1] for digit in digits[:50]]


def test_a_stroke_drawn_while_zoomed_lands_on_the_right_pixels_and_survives_a_reload(
    page, workspace, tmp_path
):
    dataset = blank_photo(workspace, tmp_path, (4624, 3468))
    canvas = Canvas(page)
    page.mouse.move(*canvas.on_screen(3000, 1000))
    page.mouse.wheel(0, -1500)
    scale = eventually(lambda: canvas.view[0] > 2 and canvas.view[0])
    canvas.press("Alt+b")
    page.route("**/editor/save", lambda route: route.abort())  # so the reload comes before the save
    canvas.drag((2960, 1000), (3040, 1000))
    expect(page.locator("#saved")).to_have_text("Not saved")
    assert masks_of(workspace, dataset) == [None]
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    page.unroute("**/editor/save")
    canvas.shows(1)
    expect(page.locator("#objects")).not_to_contain_text("no mask")

    (mask,) = masks_of(workspace, dataset)
    ys, xs = np.nonzero(mask) + np.array([[0.5], [0.5]])
    radius = 12 / scale  # the brush is 24 screen pixels wide
    assert np.hypot(xs - xs.clip(2960, 3040), ys - 1000).max() < radius + 0.5
    assert len(xs) == pytest.approx(80 * 2 * radius + np.pi * radius**2, rel=0.15)


def test_edits_made_while_the_server_restarts_arrive_afterwards(page, server, workspace, tmp_path):
    dataset = films(workspace, tmp_path / "in", 6)
    canvas = Canvas(page, "/annotate")
    canvas.press("1")
    canvas.saved()
    page.wait_for_load_state("networkidle")
    server.stop()
    canvas.press("2", "3", "Control+z", "1")
    expect(page.locator("#saved")).to_have_text("Not saved")
    assert labels(workspace, dataset) == ["clear", *[None] * 5]
    server.start()
    canvas.saved()
    assert labels(workspace, dataset) == ["clear", "pneumonia", "clear", None, None, None]
    canvas.shows(4)
    canvas.press("3")
    eventually(lambda: labels(workspace, dataset)[3] == "bronchitis")


def test_the_later_of_two_tabs_is_refused_and_may_then_decide_again(page, workspace, tmp_path):
    dataset = films(workspace, tmp_path / "in", 2)
    first, second = Canvas(page), Canvas(page.context.new_page())
    first.press("1")
    first.saved()
    second.press("2")
    expect(second.page.get_by_text("In another tab, owner changed this image")).to_be_visible()
    expect(second.page.get_by_role("button", name="Undo")).to_be_disabled()
    second.button("Keep theirs")
    second.press("ArrowLeft")
    expect(second.page.locator("#objects")).to_have_text("clear")
    assert labels(workspace, dataset) == ["clear", None]
    second.press("3")
    second.saved()
    versions = [version.description for version in object_history(workspace, 1)]
    assert versions == ["bronchitis", "clear", "No label"]


def test_a_number_finds_a_class_that_the_tab_has_not_heard_of(page, workspace, tmp_path):
    dataset = films(workspace, tmp_path / "in", 2)
    canvas = Canvas(page)
    page.evaluate("Object.defineProperty(document, 'hidden', {value: true})")  # so it asks nothing
    add_class(workspace, dataset.id, "mass", workspace.owner_id)
    canvas.press("4")
    canvas.shows(2)
    canvas.saved()
    assert labels(workspace, dataset) == ["mass", None]


def test_typing_finds_a_class_or_adds_one_and_other_keys_set_aside(page, workspace, tmp_path):
    dataset = films(workspace, tmp_path / "in", 6)
    canvas = Canvas(page)
    for text in ("bron", "cl", "rib fracture"):  # C and R are Streamlit's keys
        page.keyboard.type(text)
        canvas.press("Enter")
    canvas.press("4", "!")
    page.get_by_label("Note").fill("too dark")
    canvas.press("Enter")
    canvas.shows(6)
    canvas.press("#", "?")
    expect(page.get_by_role("dialog", name="Keys")).to_be_visible()
    canvas.saved()
    assert labels(workspace, dataset) == [
        "bronchitis",
        "clear",
        "rib fracture",
        "rib fracture",
        None,
        None,
    ]
    assert [
        (o.status, o.note) for n in (5, 6) for o in state_of(workspace, dataset, n).objects
    ] == [("unsure", "too dark"), ("excluded", None)]
    expect(page.get_by_role("button", name="Move", exact=True)).to_have_attribute(
        "aria-pressed", "true"
    )


def test_polygon_eraser_split_merge_undo_and_history(page, workspace, tmp_path):
    dataset = blank_photo(workspace, tmp_path, tables=True)
    canvas = Canvas(page)

    def areas():
        canvas.saved()
        return [int(mask.sum()) for mask in masks_of(workspace, dataset)]

    canvas.press("Alt+p")
    for corner in [(100, 100), (300, 100), (300, 200), (100, 200)]:
        canvas.click(*corner)
    canvas.press("Enter")
    assert areas() == [200 * 100]
    canvas.press("Alt+e")
    canvas.click(150, 150)
    (holed,) = areas()
    assert not masks_of(workspace, dataset)[0][150, 150]
    canvas.button("Split")
    canvas.drag((250, 50), (350, 50), (350, 250), (250, 250))
    assert areas() == [holed - 5000, 5000]
    canvas.button("Merge")
    canvas.click(120, 120)
    assert areas() == [holed]
    canvas.press("Control+z", "Control+z")
    assert areas() == [holed]
    canvas.press("Control+Shift+z")
    assert areas() == [holed - 5000, 5000]
    canvas.click(120, 120)
    canvas.button("History")
    page.get_by_role("button", name="Restore").last.click()
    eventually(lambda: areas() == [200 * 100, 5000])
    canvas.press("Delete")
    assert areas() == [5000]


def test_a_finger_and_a_pen_paint_and_two_fingers_only_zoom(page, workspace, tmp_path):
    dataset = blank_photo(workspace, tmp_path)
    canvas, device = Canvas(page), page.context.new_cdp_session(page)
    canvas.press("Alt+b")

    def touch(*moments):
        for number, places in enumerate(
            [[canvas.on_screen(*place) for place in places] for places in moments]
        ):
            points = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(places)]
            device.send(
                "Input.dispatchTouchEvent",
                {"type": "touchMove" if number else "touchStart", "touchPoints": points},
            )
        device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    touch([(50, 50)], [(100, 50)])
    for kind, place in [
        ("mousePressed", (50, 250)),
        ("mouseMoved", (100, 250)),
        ("mouseReleased", (100, 250)),
    ]:
        x, y = canvas.on_screen(*place)
        device.send(
            "Input.dispatchMouseEvent",
            {"type": kind, "x": x, "y": y, "button": "left", "pointerType": "pen"},
        )
    scale = canvas.view[0]
    touch([(180, 150), (220, 150)], [(160, 150), (240, 150)])
    assert canvas.view[0] == pytest.approx(2 * scale, rel=0.05)
    canvas.saved()
    (mask,) = masks_of(workspace, dataset)
    assert (mask[50, 75], mask[250, 75], mask[100:200].any()) == (True, True, False)


def test_the_editors_spans_are_the_masks_pixels_and_give_its_run_lengths_back(page):
    page.goto("/inspect")  # the lightest of our pages

    def in_the_editor(mask):
        return page.evaluate(
            """async (given) => {
                const mask = (await import('/editor/code/mask.js')).Mask.decode(...given);
                return [mask.columns, mask.runs(), mask.box];
            }""",
            [mask.counts, mask.width, mask.height],
        )

    @settings(max_examples=50)
    @given(bitmaps())
    def agree(bitmap):
        columns, runs, box = in_the_editor(mask := Rle.encode(bitmap))
        edges = np.diff(bitmap, axis=0, prepend=False, append=False)
        assert columns == [np.flatnonzero(column).tolist() for column in edges.T]
        assert runs == runs_of(bitmap)
        assert box == (list(mask.box) if mask.area else None)

    agree()
    large = Rle.encode(np.pad(np.random.default_rng(0).random((37, 53)) < 0.5, 2000))
    assert Rle.of_runs(in_the_editor(large)[1], large.width, large.height) == large


@pytest.mark.parametrize("bits", [8, 16])
def test_window_level_and_invert_change_what_is_shown(page, workspace, tmp_path, bits):
    ramp = np.tile(np.linspace(0, 1, 400), (300, 1))
    film = (ramp * 255).round().astype(np.uint8) if bits == 8 else (ramp * 4095).astype(np.uint16)
    bring_in(workspace, save(Image.fromarray(film), tmp_path / "1.png"), kind="radiograph")
    canvas = Canvas(page)

    def shows(*expected):
        screen = Image.open(io.BytesIO(page.screenshot())).convert("L")
        greys = [
            screen.getpixel(tuple(map(round, canvas.on_screen(x, 150))))
            for x in (40, 100, 140, 300)
        ]
        return np.allclose(greys, 255 * np.array(expected), atol=8)

    eventually(lambda: shows(0.1, 0.25, 0.35, 0.75), 10)
    page.get_by_label("Level").fill("0.25")
    page.get_by_label("Window").fill("0.4")
    page.wait_for_timeout(1000)  # a 16-bit film is then drawn again from all its bits
    eventually(lambda: shows(0.125, 0.5, 0.75, 1), 10)
    page.get_by_label("Invert").check()
    eventually(lambda: shows(0.875, 0.5, 0.25, 0), 10)


@with_suggestions
def test_clicks_and_boxes_select_items_and_a_key_straight_after_labels_the_right_one(
    page, workspace, tmp_path
):
    (bar, bar_mask), (ring, ring_mask) = shape_photo("bar", 0), shape_photo("ring", 1)
    table = Image.fromarray(np.hstack([bar, ring]))
    dataset, _ = bring_in(workspace, save(table, tmp_path / "1.png"), tables=True)
    for name in ("bar", "ring"):
        add_class(workspace, dataset.id, name, workspace.owner_id)
    truths = [np.hstack([bar_mask, 0 * ring_mask]) > 0, np.hstack([0 * bar_mask, ring_mask]) > 0]
    canvas = Canvas(page)
    expect(canvas.stage).to_have_attribute("data-prepared", "true", timeout=300_000)
    canvas.click(*np.argwhere(truths[0]).mean(axis=0)[::-1])
    canvas.press("1")
    x, y, width, height = Rle.encode(truths[1]).box
    canvas.drag((x - 3, y - 3), (x + width + 3, y + height + 3))
    canvas.press("2")
    eventually(lambda: labels_of(workspace, dataset) == {"1.png": ["bar", "ring"]})
    for found, truth in zip(masks_of(workspace, dataset), truths, strict=True):
        assert (found & truth).sum() / (found | truth).sum() > 0.5
    canvas.shows(1)


@with_suggestions
def test_enter_accepts_a_suggested_label(page, workspace, tmp_path, dinov2):
    dataset, _ = bring_in(workspace, write_shapes(tmp_path, 3))
    edit(workspace, 6, {"key": state_of(workspace, dataset, 6).objects[0].key, "label": None})
    canvas = Canvas(page, "/annotate", image=6)
    expect(page.locator("#hint")).to_contain_text("Is this ring?", timeout=300_000)
    canvas.press("Enter")
    canvas.saved()
    assert object_history(workspace, 6)[0].description.startswith("ring (began as a suggestion)")


def test_a_mask_is_drawn_by_keyboard_alone(page, workspace, tmp_path):
    dataset = blank_photo(workspace, tmp_path)
    canvas = Canvas(page)
    right, down = ["Shift+ArrowRight"] * 20, ["Shift+ArrowDown"] * 20  # 4 screen pixels each
    canvas.press("Alt+p", "Shift+ArrowUp", "Shift+ArrowDown", ".", *right, ".", *down, ".", "Enter")
    canvas.saved()
    side = 80 / canvas.view[0]
    triangle = Rle.encode(*masks_of(workspace, dataset))
    assert triangle.box == pytest.approx((200, 150, side, side), abs=2)
    assert triangle.area == pytest.approx(side**2 / 2, rel=0.1)
    canvas.press("Alt+e", ",", *["Shift+ArrowUp"] * 20, ",")
    canvas.saved()
    trimmed = Rle.encode(*masks_of(workspace, dataset))
    assert trimmed.box.width == pytest.approx(side - 12 / canvas.view[0], abs=2)
