"""Classes, sources, patients and groups from the names of folders and files."""

from itertools import permutations, product

import pytest

from db.errors import UserError
from engine.datasets.curation.grouping import stored_groups
from engine.datasets.intake.plan import ImportOptions
from engine.datasets.intake.planner import plan_import
from engine.datasets.intake.sources.files import gather
from tests.hospital import write
from tests.imports import PHOTO, planned
from tests.support import bring_in, encoded, noise


def films(names, **options):
    return planned(names, kind="radiograph", **options)


def said(plan):
    return [(entry.label, entry.details.source, entry.patient) for entry in plan.entries]


@pytest.mark.parametrize("order", list(permutations(range(3))))
@pytest.mark.parametrize(
    ("sites", "people"),
    [
        (("North", "St Mary Hospital"), [f"patient{n}" for n in range(8)]),
        (("Leeds", "York"), [f"10{n}234" for n in range(8)]),
        (
            ("site_a", "site_b"),
            [f"{a} {b}" for a, b in product(("Ann", "Bob"), ["Lee", "Fox", "Orr", "Day"])],
        ),
    ],
)
def test_site_class_and_patient_are_found_in_any_order(order, sites, people):
    rows = [(("normal", "covid")[n % 2], sites[n // 4], name) for n, name in enumerate(people)]
    names = [f"export/{'/'.join(row[place] for place in order)}/1.png" for row in rows]
    plan = films(names)
    assert (said(plan), plan.question) == (rows, None)


def test_two_levels_that_could_be_the_class_are_a_question_with_an_answer():
    names = [f"{a}/{b}/1.jpg" for a, b in product(("leeds", "york"), ("bag", "tube"))]
    assert '"leeds" and "york" or the folders "bag" and "tube"' in planned(names).question
    plan = planned(names, folders=("source", "class"))
    assert (said(plan)[1], plan.question) == (("tube", "leeds", None), None)
    with pytest.raises(UserError, match="2 levels of folders, not 3"):
        planned(names, folders=("source", "class", "ignore"))


@pytest.mark.parametrize(
    "folders",
    [
        ("Ann Poe", "Jane Doe", "John Roe"),
        ("jane_doe", "john_roe"),
        ("DOE^JANE", "ROE^JOHN"),
        ("JaneDoe", "JohnRoe"),
        ("Smith", "Müller", "Okafor"),
        ("Иванов Иван", "Петрова Анна"),
        ("Doe Jane 2024-01-05", "Roe John 2024-02-07"),
    ],
)
def test_people_are_patients_and_become_classes_only_on_request(folders):
    names = [f"{folder}/{n}.png" for folder in folders for n in (1, 2)]
    assert said(films(names)) == [(None, None, name.split("/")[0]) for name in names]
    assert set(films(names, folder_classes=True).class_counts) == set(folders)


@pytest.mark.parametrize(
    "folders",
    [
        ("Lung Opacity", "Viral Pneumonia", "No Finding"),
        ("Mass", "Nodule", "Edema", "Hernia", "Effusion", "Fibrosis", "Emphysema", "Pneumothorax"),
        ("正常", "肺炎"),
        ("0", "1"),
        ("frontal", "lateral"),
        ("with tube", "without tube"),
    ],
)
def test_findings_are_classes_however_few_their_films(folders):
    plan = films([f"{folder}/1.png" for folder in folders])
    assert said(plan) == [(folder, None, None) for folder in folders]


def test_one_persons_folder_alone_or_among_classes_names_no_class():
    assert said(films(["Jane Doe/1.png"])) == [(None, None, None)]
    mixed = films(["normal/1.png", "covid/1.png", "Jane Doe/1.png"])
    assert said(mixed)[1:] == [("covid", None, None), (None, None, "Jane Doe")]


def test_beside_a_sheet_folders_give_patients_but_class_folders_do_not():
    names = ["p10/p10001/s501/a.jpg", "p10/p10001/s502/b.jpg", "p11/p11002/s503/c.jpg"]
    plan = films(dict.fromkeys(names, PHOTO) | {"s.csv": "file,label\na,x\nb,x\nc,y"})
    assert [entry.patient for entry in plan.entries] == ["p10001", "p10001", "p11002"]
    sorted_films = {"kerley b/a.jpg": PHOTO, "air trapping/b.jpg": PHOTO, "golden s/c.jpg": PHOTO}
    plan = films(sorted_films | {"s.csv": "file,label\na,kerley b\nb,air trapping\nc,golden s"})
    assert [entry.patient for entry in plan.entries] == [None] * 3


@pytest.mark.parametrize(
    ("names", "options", "patients"),
    [
        (["person12_bacteria_3", "person12_virus_5"], {}, ["person12"] * 2),
        (["IM-0115-0001-0002", "NORMAL2-IM-0115-0001"], {}, ["IM-0115", "NORMAL2-IM-0115"]),
        (["00000013_005", "00000014_000"], {}, ["00000013", "00000014"]),
        (["cxr_sub-07_ses-2", "P-01_pa"], {}, ["sub-07", "P-01"]),
        (["20240105_001", "20240106_001"], {}, [None, None]),
        (["IM-0001-0001", "IM-0001-0002"], {}, [None, None]),
        (["IMG_0001", "step2"], {}, [None, None]),
        (["x_AB-7_1", "x_AB-8_1"], {"patient_from": "name:2-3"}, ["AB-7", "AB-8"]),
        (["person1_1", "person2_1"], {"patient_from": "none"}, [None, None]),
    ],
)
def test_a_patient_is_read_from_a_name_where_plain_or_where_pointed_at(names, options, patients):
    plan = films([f"{name}.png" for name in names], **options)
    assert [entry.patient for entry in plan.entries] == patients


def test_a_film_that_its_name_or_folder_calls_lateral_has_that_view():
    plan = films(["view2_lateral.png", "bilateral.png", "pa and lateral.png"])
    assert [entry.details.view for entry in plan.entries] == ["Lateral", None, None]
    plan = films([f"{a}/{b}/1.png" for a, b in product(("normal", "covid"), ("PA", "lateral"))])
    assert [(e.label, e.details.view) for e in plan.entries[:2]] == [
        ("normal", "PA"),
        ("normal", "lateral"),
    ]


@pytest.mark.parametrize(
    "names",
    [
        ["A-1.png", "A-1 (2).png", "A-12.png"],
        ["A-1_pa.png", "A-1_ap.png", "A-12_pa.png"],
        ["A-1/1.png", "A-1/2.png", "A-12/1.png"],
    ],
)
def test_rows_find_the_films_that_are_named_by_their_patient(names):
    plan = films(dict.fromkeys(names, PHOTO) | {"s.csv": "patientid,finding\nA-1,x\nA-12,y"})
    assert said(plan) == [("x", None, "A-1"), ("x", None, "A-1"), ("y", None, "A-12")]


def groups_of(workspace, folder, names, **options):
    files = {name: encoded(noise(number)) for number, name in enumerate(names)}
    dataset, _ = bring_in(workspace, write(folder, files), **options)
    with workspace.db.read() as session:
        return [group for _, group in sorted(stored_groups(session, dataset.id).items())]


@pytest.mark.both_databases
def test_augmented_copies_of_one_photo_are_one_group(workspace, tmp_path):
    names = [
        *("bag/IMG_1.png", "bag/IMG_1_aug2.png", "bag/IMG_1_jpg.rf.0a.png", "bag/IMG_1_rot90.png"),
        *("bag/IMG_2_jpg.rf.0b.png", "tube/IMG_1_jpg.rf.0c.png"),
    ]
    assert groups_of(workspace, tmp_path / "in", names) == [1, 1, 1, 1, 5, 6]


def test_one_id_at_two_sites_is_two_patients_but_in_two_classes_one(workspace, tmp_path):
    names = ["North/covid/p1/a.png", "North/normal/p1/a.png", "South/covid/p1/a.png"]
    names += ["South/normal/p2/a.png"]
    assert groups_of(workspace, tmp_path / "in", names, kind="radiograph") == [1, 1, 3, 4]


def test_a_later_sheet_may_rename_a_patient_who_was_read_from_a_name(workspace, tmp_path):
    groups_of(workspace, tmp_path / "in", ["person1_a.png", "person2_a.png"], kind="radiograph")
    write(tmp_path / "in", {"s.csv": "file,patient,label\nperson1_a,S1,x\nperson2_a,S2,x"})
    _, report = bring_in(workspace, tmp_path / "in", kind="radiograph")
    assert (report.added, report.updated, report.conflicts) == (0, 2, [])


def test_splits_that_are_given_one_by_one_keep_their_roles(tmp_path):
    write(tmp_path, {"train/x/a.jpg": PHOTO, "test/x/b.jpg": PHOTO})
    for given, roles in {("train", "test"): ["teach", "test"], ("test",): [None]}.items():
        plan = plan_import(gather([tmp_path / name for name in given]), ImportOptions())
        assert [entry.role for entry in plan.entries] == roles
