import shutil
import sqlite3
from contextlib import closing

import pytest

from db.errors import UserError
from db.workspace import Workspace
from engine.datasets.curation.bin import look_in_bin, restore_class
from engine.datasets.curation.classes import (
    add_class,
    current_classes,
    delete_class,
    list_classes,
    merge_classes,
    rename_class,
    set_digit,
)
from engine.datasets.curation.labels import set_label
from engine.datasets.curation.undo import undo_action
from engine.datasets.curation.versions import object_history, restore_object
from engine.operations.erasure import empty_bin
from tests.formats.contents import FOLDER
from tests.kits import one_of_each
from tests.support import bring_in, edit, labels_of, noise, save, state_of

pytestmark = pytest.mark.both_databases

BAG, SYRINGE, TUBE = 1, 2, 3  # each is the id of a class, and of its one object
OWNER = 1


@pytest.fixture
def kit(workspace, tmp_path):
    return one_of_each(workspace, tmp_path / "in", "bag", "syringe", "tube")


def keys(workspace, dataset_id):
    return {row.name: row.digit for row in list_classes(workspace, dataset_id)}


def labels(workspace, kit):
    return [label for (label,) in labels_of(workspace, kit).values()]


def test_a_class_keeps_its_key_whatever_becomes_of_the_others(workspace, kit):
    merge = merge_classes(workspace, kit.id, BAG, SYRINGE, OWNER)
    add_class(workspace, kit.id, "airway", OWNER)
    rename_class(workspace, kit.id, TUBE, "cannula", OWNER)
    assert keys(workspace, kit.id) == {"syringe": 2, "cannula": 3, "airway": 4}
    undo_action(workspace, kit.id, merge.action_id, OWNER)
    assert keys(workspace, kit.id) == {"bag": 1, "syringe": 2, "cannula": 3, "airway": 4}


def test_two_classes_swap_keys(workspace, kit):
    set_digit(workspace, kit.id, TUBE, 1, OWNER)
    assert keys(workspace, kit.id) == {"tube": 1, "syringe": 2, "bag": 3}


@pytest.mark.parametrize(("binned", "stays"), [(BAG, TUBE), (TUBE, BAG)])
def test_a_class_from_the_bin_takes_no_key_from_another(workspace, kit, binned, stays):
    delete_class(workspace, kit.id, binned, OWNER)
    set_digit(workspace, kit.id, stays, binned, OWNER)
    restore_class(workspace, kit.id, binned, OWNER)
    now = current_classes(workspace, kit.id)
    assert (now[stays].digit, now[binned].digit) == (binned, stays)


@pytest.mark.parametrize("erased", [False, True])
def test_an_old_version_follows_every_merge_since(workspace, kit, erased):
    set_label(workspace, kit.id, [TUBE], None, OWNER)
    merge_classes(workspace, kit.id, TUBE, SYRINGE, OWNER)
    merge_classes(workspace, kit.id, SYRINGE, BAG, OWNER)
    if erased:
        empty_bin(workspace, kit.id, look_in_bin(workspace, kit.id), OWNER)
    first = object_history(workspace, TUBE)[-1]
    assert first.description == ("bag" if erased else "bag (was tube)")
    restore_object(workspace, TUBE, first.edit_id, OWNER)
    assert (labels(workspace, kit), keys(workspace, kit.id)) == (["bag"] * 3, {"bag": 1})


def test_an_undone_label_follows_the_merge(workspace, kit):
    done = set_label(workspace, kit.id, [TUBE], "bag", OWNER)
    merge_classes(workspace, kit.id, TUBE, SYRINGE, OWNER)
    undo_action(workspace, kit.id, done.action_id, OWNER)
    assert labels(workspace, kit) == ["bag", "syringe", "syringe"]
    assert "tube" not in keys(workspace, kit.id)


def test_a_label_from_a_stale_tab_goes_to_the_heir_but_a_change_of_class_does_not(workspace, kit):
    merge_classes(workspace, kit.id, TUBE, SYRINGE, OWNER)
    edit(workspace, BAG, {"key": state_of(workspace, kit, BAG).objects[0].key, "label": TUBE})
    assert labels(workspace, kit) == ["syringe"] * 3
    with pytest.raises(UserError, match="deleted or merged meanwhile"):
        delete_class(workspace, kit.id, TUBE, OWNER)


def test_an_import_files_a_merged_name_under_its_heir_and_says_so(workspace, kit, tmp_path):
    merge_classes(workspace, kit.id, TUBE, SYRINGE, OWNER)
    _, report = bring_in(workspace, save(noise(9), tmp_path / "new.png"), label="Tube")
    assert labels(workspace, kit) == ["bag", "syringe", "syringe", "syringe"]
    assert 'merged into "syringe"' in report.flagged[0].reason


def test_a_merge_that_is_undone_and_done_again_takes_the_labels_given_meanwhile(workspace, kit):
    merge = merge_classes(workspace, kit.id, TUBE, SYRINGE, OWNER)
    undo = undo_action(workspace, kit.id, merge.action_id, OWNER)
    set_label(workspace, kit.id, [BAG], "tube", OWNER)
    undo_action(workspace, kit.id, undo.action_id, OWNER)
    assert labels(workspace, kit) == ["syringe"] * 3


def test_a_workspace_of_the_first_format_keeps_its_keys_and_learns_of_its_merges(tmp_path):
    shutil.unpack_archive(FOLDER / "0001.zip", tmp_path)
    with closing(sqlite3.connect(tmp_path / "wardlens.sqlite")) as old, old:
        # "covid" was merged into "clear", as that format stored it.
        old.executescript("""
            INSERT INTO actions (id, dataset_id, user_id, author, verb, at)
                SELECT 900, 1, 1, author, 'merge classes', at FROM actions LIMIT 1;
            INSERT INTO edits (action_id, subject, subject_id, before, after) VALUES
                (900, 'objects', 1, '{"class_id": 1}', '{"class_id": 2}'),
                (900, 'classes', 1, '{"deleted": false}', '{"deleted": true}');
            UPDATE objects SET class_id = 2 WHERE class_id = 1;
            UPDATE classes SET deleted = 1 WHERE id = 1;
        """)
    workspace = Workspace(tmp_path)
    assert current_classes(workspace, 1)[1].name == "clear"
    assert (keys(workspace, 1), sorted(keys(workspace, 2).values())) == ({"clear": 1}, [1, 2])
    restore_class(workspace, 1, 1, OWNER)
    assert keys(workspace, 1) == {"clear": 1, "covid": 2}
