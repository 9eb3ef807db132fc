from datetime import datetime

import pytest

import wardlens
from dashboard.report.inspections import checklist_page
from tests.inspecting import CLASSES, Inspector
from tests.kits import one_of_each


@pytest.fixture
def kit(workspace, tmp_path):
    one_of_each(workspace, tmp_path, *CLASSES)
    with wardlens.open(workspace.root) as opened:
        yield opened.dataset("kit")


def test_a_checklist_comes_from_a_sheet_and_its_inspections_are_listed(kit, workspace, tmp_path):
    (sheet := tmp_path / "tray.csv").write_text("Item,Quantity\nSyringe,2\nTape,1\n")
    kit.checklist("Tray", critical="tube", sheet=sheet, places="Bay 1")
    tray = kit.checklist("Tray", every_days=7)
    assert (tray.places, tray.every_days) == (["Bay 1"], 7)
    nurse = Inspector(workspace, tray)
    nurse.photograph("tube", "syringe")
    nurse.finish()
    Inspector(workspace, tray)

    waiting, done = (each.to_dict() for each in kit.inspections(checklist="tray", place="bay 1"))
    assert (waiting["checklist"], waiting["finished"], len(waiting["items"])) == ("Tray", None, 3)
    assert datetime.fromisoformat(done["finished"]).tzinfo
    assert [(each["item"], each["by_model"], each["state"]) for each in done["items"]] == [
        ("tube", 1, "present"),
        ("syringe", 1, "missing"),
        ("Tape", 0, "missing"),
    ]
    assert kit.inspections(until="2020-01-01", csv=tmp_path / "none.csv") == []
    assert (tmp_path / "none.csv").read_text(encoding="utf-8-sig").startswith("inspection,")

    with pytest.raises(wardlens.UserError, match="Nothing was erased"):
        kit.erase_inspection(1)
    kit.erase_inspection(1, confirm=True)
    assert [each.id for each in kit.inspections()] == [2]


def test_a_printed_checklist_has_a_code_for_each_place_and_keeps_names_as_text(kit):
    tray = kit.checklist("<i>Tray", ["<b>tape"], places=["A & E", "Bay 2"])
    page = checklist_page(tray, "https://ward.example:8502")
    assert 'href="https://ward.example:8502/inspect?checklist=1&amp;place=A+%26+E"' in page
    assert (page.count("<svg"), page.count("&lt;b&gt;tape"), page.count("<i>")) == (2, 2, 0)
    assert "<svg" not in checklist_page(tray, None)
