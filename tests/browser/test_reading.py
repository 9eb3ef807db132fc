"""A shared reading, from setting it up to the labels."""

import pytest
from playwright.sync_api import expect

from engine.api.workspace import Workspace
from tests.browser.presses import double_click
from tests.browser.sharing import served
from tests.films import cohort, ward
from tests.readers import add_readers, read

COVID, CLEAR = 1, 2


@pytest.fixture
def server(tmp_path):
    def fill(workspace, folder):
        ward(workspace, folder, cohort(1, "covid") + cohort(2, "clear"))

    with served(tmp_path, fill) as running:
        yield running


def choose(page, label, option):
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option, exact=True).click()
    page.keyboard.press("Escape")


def test_a_blind_reader_and_an_adjudicator_set_the_labels(server, visitor):
    workspace = server.workspace
    bo = add_readers(workspace, "Bo")["Bo"]
    ann, chief = visitor("annotator", "Ann"), visitor("administrator", "Chief")
    chief.goto("/read?view=new")
    expect(chief.get_by_text("takes 158 positive patients")).to_be_visible()
    choose(chief, "Who reads?", "Ann")
    choose(chief, "Who reads?", "Bo")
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
    expect(ann.get_by_text("The readers all agreed on 2 of 3 films")).to_be_visible()

    chief.reload()
    chief.get_by_role("button", name="Adjudicate 1 dispute").click()
    expect(chief.get_by_text("1 read it as: covid")).to_be_visible()
    chief.get_by_role("button", name="covid").click()
    expect(chief.get_by_text("2 agreed and 1 adjudicated")).to_be_visible()
    chief.get_by_role("button", name="Set the labels").click()
    expect(chief.get_by_text("which changed 2 labels")).to_be_visible()
    assert list(Workspace(workspace).dataset("ward").objects().label) == ["clear", "covid", "clear"]
