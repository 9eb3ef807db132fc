"""A shared reading, from setting it up to judging a vendor against its labels."""

import pytest
from playwright.sync_api import expect

from engine.api.workspace import Workspace
from tests.browser.presses import double_click
from tests.browser.sharing import served
from tests.films import cohort, ward
from tests.readers import add_readers, read

COVID, CLEAR = 1, 2
TALL = {"width": 1440, "height": 2000}  # so that no scrolling closes a list


@pytest.fixture
def server(tmp_path):
    def fill(workspace, folder):
        ward(workspace, folder, cohort(1, "covid") + cohort(2, "clear"))

    with served(tmp_path, fill) as running:
        yield running


def choose(page, label, option):
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option, exact=True).click()


def test_a_blind_reader_and_an_adjudicator_set_the_truth_for_a_vendor(server, visitor, tmp_path):
    workspace = server.workspace
    bo = add_readers(workspace, "Bo")["Bo"]
    ann, chief = visitor("annotator", "Ann"), visitor("administrator", "Chief", viewport=TALL)
    chief.goto("/read?view=new")
    expect(chief.get_by_text("takes 158 positive patients")).to_be_visible()
    for name in ("Ann", "Bo"):
        choose(chief, "Who reads?", name)
        chief.keyboard.press("Escape")
    expect(chief.get_by_label("How many of them read each film?")).to_have_value("2")
    chief.get_by_role("button", name="Start the reading").click()
    expect(chief.get_by_text("0 of 6 turns are read")).to_be_visible()
    read(workspace, 1, bo, lambda key: COVID if key == 2 else CLEAR)

    ann.goto("/gallery?dataset=1")
    expect(ann.get_by_text('You have 3 images of "ward" to read')).to_be_visible()
    expect(ann.get_by_text("There is no dataset")).to_be_visible()
    ann.get_by_role("button", name="Read them").click()
    expect(ann.locator("#count")).to_have_text("1 of 3")
    assert ".png" not in ann.locator("#viewer").inner_html()
    double_click(ann, ann.get_by_role("button", name="covid"))
    expect(ann.locator("#count")).to_have_text("2 of 3")
    ann.keyboard.press("ArrowLeft")
    expect(ann.get_by_role("button", name="covid")).to_have_attribute("aria-pressed", "true")
    for then in ("2 of 3", "3 of 3"):
        ann.keyboard.press("2")
        expect(ann.locator("#count")).to_have_text(then)
    ann.keyboard.press("2")
    expect(ann.get_by_text("The last one: clear.")).to_be_visible()
    ann.keyboard.press("Enter")
    expect(ann.get_by_text("The answers are the same for 2 of 3 films")).to_be_visible()

    chief.reload()
    chief.get_by_role("button", name="Adjudicate 1 dispute").click()
    expect(chief.get_by_text("1 read it as: covid")).to_be_visible()
    chief.keyboard.press("1")
    chief.get_by_role("button", name="Save and finish").click()
    expect(chief.get_by_text("2 agreed and 1 adjudicated")).to_be_visible()
    chief.get_by_role("button", name="Set the labels").click()
    expect(chief.get_by_text("which changed 2 labels")).to_be_visible()
    assert list(Workspace(workspace).dataset("ward").objects().label) == ["clear", "covid", "clear"]

    (sheet := tmp_path / "vendor.csv").write_text("file;AI score\nf0.png;12,5\nf1.png;80")
    chief.get_by_role("button", name="Train or judge a model").click()
    expect(chief.get_by_text("A new model")).to_be_visible()
    chief.get_by_text("Judge a vendor's model").click()
    chief.locator("details input[type=file]").set_input_files(sheet)
    expect(chief.get_by_role("button", name="Judge these scores")).to_be_visible()
    choose(chief, "What does a high score stand for?", "covid")
    expect(chief.get_by_text("It has a score for 2 of the dataset's films")).to_be_visible()
    chief.get_by_role("button", name="Judge these scores").click()
    expect(chief.get_by_text("There is no score for 1 of 3 labelled films")).to_be_visible()
    chief.get_by_text("Without a score (1)").click()
    expect(chief.get_by_alt_text("f2.png")).to_be_visible()
