import json

import pytest

from db.words import ExportFormat
from engine.datasets.export.contents import read_contents
from engine.datasets.export.writing import write_folder
from tests.films import findings_in, ward_of_findings
from tests.support import bring_in


def export(workspace, folder, form):
    dataset = ward_of_findings(workspace, folder / "films", count=10)
    contents = read_contents(workspace, dataset, original_names=True, with_burned_in=False)
    write_folder(workspace, contents, form, folder / "out")
    return folder / "out"


@pytest.mark.parametrize("form", ExportFormat)
def test_an_export_imports_again_with_every_state(workspace, tmp_path, form):
    bring_in(workspace, export(workspace, tmp_path, form), kind="radiograph", name="again")
    assert findings_in(workspace, "again") == findings_in(workspace, "ward")
    assert findings_in(workspace, "again")["f7.png"] == "-Covid -Hernia ?Mass"


def test_coco_has_an_annotation_for_each_finding_that_is_present(workspace, tmp_path):
    coco = json.loads((export(workspace, tmp_path, "coco") / "annotations.json").read_text())
    names = {category["id"]: category["name"] for category in coco["categories"]}
    of_seventh = [names[a["category_id"]] for a in coco["annotations"] if a["image_id"] == 7]
    assert of_seventh == ["Covid", "Mass"]


def test_yolo_learns_no_uncertain_or_unread_finding_as_background(workspace, tmp_path):
    aside = export(workspace, tmp_path, ExportFormat.YOLO) / "images/unlabelled"
    assert sorted(path.name for path in aside.rglob("*.png")) == ["f7.png", "f8.png"]
