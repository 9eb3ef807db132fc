import numpy as np
import pytest

from db.words import NOT_AN_ITEM, Role, Status
from engine.datasets.curation.bulk import Selection
from engine.datasets.curation.classes import add_class, delete_class, list_classes, merge_classes
from engine.datasets.curation.grouping import image_groups
from engine.datasets.curation.labels import set_label
from engine.datasets.curation.undo import undo_action
from engine.inference.inspections.photos import add_outline
from engine.inference.learning.items import start_kit
from engine.inference.learning.lessons import Waiting, teach_lessons, waiting_lessons
from engine.inference.recognition.checklists import ChecklistItem, find_checklist, save_checklist
from engine.ml.masks.rle import Rle
from tests.inspecting import CLASSES, OWNER, Inspector, square
from tests.support import encoded, images_of, noise


@pytest.fixture
def kit(workspace):
    dataset = start_kit(workspace, "kit", OWNER)
    for name in CLASSES:
        add_class(workspace, dataset.id, name, OWNER)
    items = [ChecklistItem("bag"), ChecklistItem("torch")]
    save_checklist(workspace, dataset, "Tray", items, OWNER)
    return dataset


def inspect(workspace, kit, *words, said=(), data=None, **options):
    """`said` has a person's word on each object in turn: a name, an identity, or nothing."""
    inspector = Inspector(workspace, find_checklist(workspace, kit, "Tray"), **options)
    inspector.photograph(*words, data=data)
    for number, word in enumerate(said, 1):
        if word in ("not_an_item", "unlisted"):
            inspector.say(number, None, word)
        elif word:
            inspector.say(number, word)
    inspector.finish()
    return inspector


def taught(workspace, kit):
    return [[o.label or o.note for o in image.objects] for image in images_of(workspace, kit)]


@pytest.mark.both_databases
def test_only_a_persons_word_teaches_and_only_once(workspace, kit):
    words = "bag", "tube", "tube?", "tube?", "bag??", "bag??"
    inspect(workspace, kit, *words, said=[None, "tube", "syringe", None, "not_an_item", "unlisted"])
    inspect(workspace, kit, "bag", "tube")
    inspect(workspace, kit, "bag?", said=["bag"], practice=True)
    unfinished = Inspector(workspace, find_checklist(workspace, kit, "Tray"))
    unfinished.photograph("bag?")
    unfinished.say(1, "bag")
    assert waiting_lessons(workspace, kit) == Waiting(1, 2, 1, 0)

    teach_lessons(workspace, kit, OWNER)
    (image,) = images_of(workspace, kit)
    assert image.role is Role.TEACH
    assert [(o.label, o.status, o.note, o.mask_digest) for o in image.objects] == [
        ("tube", Status.ACTIVE, None, square(1).digest),
        ("syringe", Status.ACTIVE, None, square(2).digest),
        (None, Status.EXCLUDED, NOT_AN_ITEM, square(4).digest),
    ]
    assert teach_lessons(workspace, kit, OWNER).action_id is None
    assert waiting_lessons(workspace, kit) == Waiting(0, 0, 0, 0)


def test_an_item_that_the_edge_cuts_does_not_teach(workspace, kit):
    inspector = Inspector(workspace, find_checklist(workspace, kit, "Tray"))
    at_edge = Rle.encode(np.roll(square(0).decode(), -1, axis=1))
    photo = inspector.photograph()
    inspector.say(add_outline(workspace, inspector.key, photo, at_edge, None, OWNER), "bag")
    inspector.finish()
    assert waiting_lessons(workspace, kit).items == 0


def test_the_latest_are_kept_back_to_try_the_model_however_often_it_is_asked(workspace, kit):
    for name in ["bag"] * 6 + ["tube"] * 2:
        inspect(workspace, kit, "bag?", said=[name])
    for _ in range(2):
        teach_lessons(workspace, kit, OWNER)
        assert taught(workspace, kit) == [["bag"]] * 6
    assert waiting_lessons(workspace, kit).kept_back == 2
    teach_lessons(workspace, kit, OWNER, keep_back=False)
    assert taught(workspace, kit)[6:] == [["tube"]] * 2


def test_labels_follow_the_classes_as_they_are_now(workspace, kit):
    inspect(workspace, kit, "bag?", "bag?", "bag?", said=["syringe", "tube", "torch"])
    merge_classes(workspace, kit.id, 2, 1, OWNER)
    delete_class(workspace, kit.id, 3, OWNER)
    teach_lessons(workspace, kit, OWNER)
    assert taught(workspace, kit) == [["bag", "torch"]]
    assert [each.name for each in list_classes(workspace, kit.id)] == ["bag", "torch"]


@pytest.mark.both_databases
def test_an_amendment_reaches_the_table_unless_it_was_edited_since(workspace, kit):
    inspector = inspect(workspace, kit, "bag?", "bag?", said=["bag", "bag"])
    teach_lessons(workspace, kit, OWNER)
    inspector.say(1, "tube", reason="Looked again")
    inspector.say(2, None, None, reason="Not sure")
    teach_lessons(workspace, kit, OWNER)
    assert taught(workspace, kit) == [["tube"]]
    assert waiting_lessons(workspace, kit).inspections == 0
    set_label(workspace, kit.id, [1], "syringe", OWNER)
    assert waiting_lessons(workspace, kit).inspections == 0


def test_an_undone_lesson_waits_again_and_a_deleted_one_does_not(workspace, kit):
    inspect(workspace, kit, "bag?", said=["bag"])
    undo_action(workspace, kit.id, teach_lessons(workspace, kit, OWNER).action_id, OWNER)
    assert taught(workspace, kit) == []
    teach_lessons(workspace, kit, OWNER)
    assert taught(workspace, kit) == [["bag"]]
    Selection(workspace, kit.id, [1], OWNER).delete()
    assert waiting_lessons(workspace, kit).inspections == 0


def test_one_photo_in_two_inspections_teaches_once_by_the_later_word(workspace, kit):
    for name in ("bag", "tube"):
        inspect(workspace, kit, "bag?", said=[name], data=encoded(noise(1)))
    for _ in range(2):
        teach_lessons(workspace, kit, OWNER)
    assert taught(workspace, kit) == [["tube"]]


def test_an_item_that_was_then_noted_as_missing_does_not_teach(workspace, kit):
    inspector = Inspector(workspace, find_checklist(workspace, kit, "Tray"))
    inspector.photograph("bag?")
    inspector.say(1, "bag")
    inspector.count("bag", remark="missing")
    inspector.finish()
    assert waiting_lessons(workspace, kit).inspections == 0


def test_tables_of_one_arrangement_share_a_group_though_most_items_have_no_label(workspace, kit):
    for words in (("bag?", "tube", "syringe"),) * 2 + (("bag?", "syringe", "tube"),):
        inspect(workspace, kit, *words, said=["bag"])
    teach_lessons(workspace, kit, OWNER)
    groups = image_groups(workspace, kit.id)
    assert groups[1] == groups[2] != groups[3]
