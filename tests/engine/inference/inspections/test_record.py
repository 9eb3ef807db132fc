import csv
import io
from dataclasses import astuple
from datetime import date, timedelta

import pytest
from sqlalchemy import update

from db.errors import UserError
from db.tables import Inspection, InspectionPhoto, now
from db.workspace import Workspace
from engine.basics.days import day_of, midnight
from engine.basics.progress import silent
from engine.datasets.curation.bin import look_in_bin
from engine.datasets.curation.bulk import Selection
from engine.inference.inspections import deleting, overview
from engine.inference.inspections.downloads import record_csv
from engine.inference.inspections.records import InspectionFilter, list_inspections
from engine.inference.recognition.checklists import find_checklist, save_checklist
from engine.operations import backups
from engine.operations.erasure import empty_bin
from engine.operations.inspection_erasure import erase_inspection
from engine.operations.verifying import verify
from tests.inspecting import OWNER, Inspector
from tests.support import all_bytes


def stored(workspace):
    return len(list(workspace.images.root.glob("*/*")))


@pytest.mark.both_databases
def test_the_record_adds_up_finished_real_inspections_only(workspace, kit, tray):
    first, second = Inspector(workspace, tray, place="=Bay"), Inspector(workspace, tray)
    first.photograph("tube", "syringe", "syringe")
    first.say(2, "bag")
    first.count("tape", remark="expired")
    first.finish()
    second.photograph("tube")
    second.count("tape", by_hand=1)
    today = day_of(second.finish().at)
    Inspector(workspace, tray).photograph("tube")
    learner = Inspector(workspace, tray, practice=True)
    learner.photograph("syringe")
    learner.finish()

    real = InspectionFilter(kit.id)
    assert overview.count_inspections(workspace, real) == (3, 2)
    assert [astuple(item) for item in overview.most_often_missing(workspace, real)] == [
        ("syringe", 2, 2, 0, 0, 0),
        ("tape", 2, 0, 0, 0, 1),
    ]
    assert [astuple(each) for each in overview.model_records(workspace, real)] == [(7, 2, 4, 1, 1)]
    assert [each.id for each in list_inspections(workspace, InspectionFilter(kit.id, True))] == [4]
    assert not list_inspections(
        workspace, InspectionFilter(kit.id, since=today + timedelta(days=2))
    )

    at_bay = list_inspections(workspace, InspectionFilter(kit.id, place="=Bay", until=today))
    rows = list(csv.DictReader(io.StringIO(record_csv(at_bay).decode("utf-8-sig"))))
    assert [(r["place"], r["item"], r["found"], r["state"]) for r in rows] == [
        ("'=Bay", "tube", "1", "present"),
        ("'=Bay", "syringe", "1", "missing"),
        ("'=Bay", "tape", "0", "expired"),
    ]


@pytest.mark.both_databases
def test_each_place_is_due_until_a_real_inspection_is_finished_there(workspace, kit, tray):
    assert overview.due_and_not_done(workspace, [tray], date.today()) == []
    save_checklist(workspace, kit, "Tray", tray.items, OWNER, tray, places="AB", every_days=7)
    weekly = find_checklist(workspace, kit, "Tray")
    day = day_of(Inspector(workspace, weekly, place="a").finish("None there").at)
    Inspector(workspace, weekly, place="B")
    Inspector(workspace, weekly, place="B", practice=True).finish()

    def due(days):
        found = overview.due_and_not_done(workspace, [weekly], day + timedelta(days=days))
        return [(each.place, each.since) for each in found]

    assert due(6) == [("B", None)]
    assert due(7) == [("B", None), ("A", day + timedelta(days=7))]


def test_a_day_that_was_left_out_stays_in_the_record(workspace, kit, tray):
    save_checklist(workspace, kit, "Tray", tray.items, OWNER, tray, every_days=1)
    daily = find_checklist(workspace, kit, "Tray")
    for day in (1, 2, 2, 5, 6):
        done = Inspector(workspace, daily, place=f"Bay {day}").finish("None there")
        with workspace.db.write() as session:
            session.get_one(Inspection, done.id).finished_at = midnight(date(2026, 3, day))

    def lapses(**days):
        found = overview.past_lapses(workspace, [daily], InspectionFilter(kit.id, **days))
        return [(lapse.first.day, lapse.last.day) for lapse in found]

    assert lapses() == lapses(since=date(2026, 3, 4)) == [(3, 4)]
    assert lapses(since=date(2026, 3, 5)) == lapses(until=date(2026, 3, 2)) == []


@pytest.mark.both_databases
def test_old_photos_are_deleted_but_not_their_record_or_a_dataset_s_copy(workspace, tray, tmp_path):
    nurse = Inspector(workspace, tray)
    nurse.photograph("tube")
    nurse.photograph("syringe", data=(tmp_path / "0.png").read_bytes())
    with workspace.db.write() as session:
        session.execute(update(InspectionPhoto).values(taken_at=now() - timedelta(days=31)))
    nurse.photograph()
    before = nurse.finish().lines
    assert (deleting.delete_old_photos(workspace), stored(workspace)) == (0, 5)
    assert "Deleted 2 older photos" in deleting.set_photo_days(workspace, 30, OWNER)
    assert [bool(photo.picture_digest) for photo in nurse.now.photos] == [False, False, True]
    assert (nurse.now.lines, nurse.now.photos[0].objects[0].mask) == (before, None)
    assert (stored(workspace), verify(workspace, silent).problems) == (4, [])


def test_a_retaken_or_discarded_photo_leaves_no_file(workspace, tray):
    nurse = Inspector(workspace, tray)
    nurse.photograph("tube", instead_of=nurse.photograph("syringe"))
    assert stored(workspace) == 4
    deleting.discard_inspection(workspace, nurse.key, OWNER)
    assert stored(workspace) == 3
    done = Inspector(workspace, tray).finish("None there")
    with pytest.raises(UserError, match="stays in the record"):
        deleting.discard_inspection(workspace, done.key, OWNER)


def test_an_erased_inspection_leaves_no_photo_and_no_note(workspace, kit, tray):
    nurse = Inspector(workspace, tray)
    nurse.photograph("syringe")
    nurse.finish("Used for Mrs Quillfeather")
    erase_inspection(workspace, nurse.key, OWNER, photos_only=True)
    assert (stored(workspace), nurse.lines["syringe"]) == (3, ("missing", 1, 0))
    assert b"Quillfeather" in all_bytes(workspace.root)
    erase_inspection(workspace, nurse.key, OWNER)
    assert b"Quillfeather" not in all_bytes(workspace.root)
    assert list_inspections(workspace, InspectionFilter(kit.id)) == []


def test_erasing_an_image_reaches_its_copy_in_an_inspection(workspace, kit, tray, tmp_path):
    nurse = Inspector(workspace, tray)
    nurse.photograph("tube", data=(tmp_path / "0.png").read_bytes())
    Selection(workspace, kit.id, [1], OWNER).delete()
    empty_bin(workspace, kit.id, look_in_bin(workspace, kit.id), OWNER)
    (photo,) = nurse.now.photos
    assert (photo.picture_digest, photo.objects[0].mask, stored(workspace)) == (None, None, 2)


def test_a_backup_holds_inspections_with_their_photos(workspace, tray, tmp_path):
    nurse = Inspector(workspace, tray)
    nurse.photograph("tube")
    done = nurse.finish()
    backups.write_backup(workspace, tmp_path / "backup.zip", OWNER, silent)
    backups.restore_backup(tmp_path / "backup.zip", tmp_path / "restored", silent)
    nurse.workspace = Workspace(tmp_path / "restored")
    assert (nurse.now, stored(nurse.workspace)) == (done, 4)
