import pytest

from engine.inference.recognition.checklists import ChecklistItem, find_checklist, save_checklist
from tests.inspecting import CLASSES, OWNER
from tests.kits import one_of_each


@pytest.fixture
def kit(workspace, tmp_path):
    return one_of_each(workspace, tmp_path, *CLASSES)


@pytest.fixture
def tray(workspace, kit):
    items = [ChecklistItem("tube", 1, True), ChecklistItem("syringe", 2), ChecklistItem("tape")]
    save_checklist(workspace, kit, "Tray", items, OWNER)
    return find_checklist(workspace, kit, "Tray")
