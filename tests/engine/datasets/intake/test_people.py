"""One id on two people, and one id on everyone."""

import pytest

import wardlens
from db.errors import UserError
from engine.datasets.curation.grouping import stored_groups
from engine.datasets.intake import from_paths
from engine.datasets.intake.plan import ImportOptions
from engine.datasets.intake.summary import summarise
from tests.hospital import bring_films, dicom, write
from tests.imports import planned
from tests.support import all_bytes, images_of, labels_of

ANN = {"PatientName": "Test^Annabel", "PatientBirthDate": "19500101", "IssuerOfPatientID": "North"}
BOB = {"PatientName": "Sample^Bob", "PatientBirthDate": "19900101", "IssuerOfPatientID": "South"}


def films_of(*people):
    return {f"{n}.dcm": dicom(n, PatientID="12345", **tags) for n, tags in enumerate(people, 1)}


def groups(workspace, dataset):
    with workspace.db.read() as session:
        return [group for _, group in sorted(stored_groups(session, dataset.id).items())]


@pytest.mark.parametrize(
    ("first", "second", "people"),
    [
        (ANN, BOB, 2),
        (ANN, BOB | {"PatientName": "Test^Bob", "IssuerOfPatientID": "North"}, 2),
        ({"IssuerOfPatientID": "North"}, {"IssuerOfPatientID": "South"}, 2),
        (ANN, ANN | {"PatientName": "Married^Annabel"}, 1),
        (ANN, ANN | {"PatientBirthDate": "19500110"}, 1),
        (ANN, ANN | {"IssuerOfPatientID": "South"}, 1),
        ({"PatientName": "Müller^Jo^K"}, {"PatientName": "JO MUELLER"}, 1),
        (ANN, {"PatientName": "Anonymous"}, 1),
    ],
)
def test_names_birth_dates_and_issuers_tell_people_apart_but_a_slip_does_not(first, second, people):
    plan = planned(films_of(first, second), kind="radiograph")
    assert summarise(plan, ImportOptions(kind="radiograph")).patients == people


@pytest.mark.both_databases
def test_each_person_keeps_their_group_through_later_imports_and_sheets(workspace, tmp_path):
    files = films_of({}, ANN, BOB, BOB, ANN)  # the first is like a film from before they were kept
    for name, data in files.items():
        dataset, _ = bring_films(workspace, write(tmp_path / name[0], {name: data}))
    assert groups(workspace, dataset) == [1, 1, 3, 3, 1]
    assert bring_films(workspace, write(tmp_path / "all", files))[1].duplicates == 5
    sheets = {
        "a.csv": "patient,label\n12345,x",
        "b.csv": "file,patient,label\n2,12345,x\n3,12345,y",
    }
    _, report = bring_films(workspace, labels=write(tmp_path, sheets) / "a.csv")
    assert "Two people have the patient id" in report.missing[0].reason
    _, report = bring_films(workspace, labels=tmp_path / "b.csv")
    assert (report.updated, report.conflicts) == (2, [])
    assert list(labels_of(workspace, dataset).values()) == [[None], ["x"], ["y"], [None], [None]]
    assert groups(workspace, dataset) == [1, 1, 3, 3, 1]
    assert not any(text in all_bytes(workspace.root).lower() for text in (b"annabel", b"19500101"))


def test_erasing_an_id_of_two_people_shows_both_and_asks_which(tmp_path):
    with wardlens.open(tmp_path / "w") as workspace:
        dataset = workspace.dataset("chest", "radiograph")
        dataset.add(write(tmp_path / "in", films_of(ANN, BOB | {"InstitutionName": "South"}, BOB)))
        with pytest.raises(UserError, match=r"(?s)1: 1 image.*1.dcm.*2: 2 images.*from South"):
            workspace.erase("12345", confirm=True)
        assert workspace.erase("12345", which=1, confirm=True).erased == 1
        left = images_of(workspace.store, dataset.info)
        assert [image.name for image in left] == ["2.dcm", "3.dcm"]
        assert workspace.erase("12345", confirm=True).erased == 2


@pytest.mark.parametrize("shared", ["REDACTED", "Study patient", "PAT-000123"])
def test_an_anonymisers_one_id_is_no_patient_and_leaves_the_folders_classes(
    workspace, tmp_path, shared
):
    files = {f"{('covid', 'normal')[n % 2]}/{n}.dcm": dicom(n, PatientID=shared) for n in range(10)}
    dataset, _ = bring_films(workspace, write(tmp_path / "in", files))
    images = images_of(workspace, dataset)
    assert {(i.patient, i.objects[0].label) for i in images} == {(None, "covid"), (None, "normal")}
    assert len(set(groups(workspace, dataset))) == 10


def test_the_many_films_of_one_real_patient_keep_their_id():
    files = {f"2024-01-{n + 10}/1.dcm": dicom(n, PatientID="A1043") for n in range(12)}
    assert {entry.patient for entry in planned(files, kind="radiograph").entries} == {"A1043"}


def test_films_from_before_people_were_told_apart_are_still_recognised(workspace, tmp_path):
    dataset, _ = bring_films(workspace, write(tmp_path / "in", films_of({}, {})))
    _, report = bring_films(workspace, write(tmp_path / "in", films_of(ANN, BOB)))
    assert (report.added, report.duplicates, groups(workspace, dataset)) == (0, 2, [1, 1])


def test_a_crowd_under_one_id_is_told_apart_by_name(monkeypatch):
    monkeypatch.setattr(from_paths, "CROWD", 1)
    ann, bob, again = planned(films_of(ANN, BOB, ANN), kind="radiograph").entries
    assert "12345" != ann.patient == again.patient != bob.patient
