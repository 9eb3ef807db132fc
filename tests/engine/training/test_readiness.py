import shutil

import pytest

from db.errors import UserError
from db.words import Role
from engine.analysis.audit.records import check_patient_ids
from engine.training.launch import start_run
from engine.training.readiness import check_readiness
from engine.training.recipes import RunRequest
from tests.support import bring_in, write_films, write_shapes

TEN = [(label, f"{label}{n}", "A") for label in ("covid", "clear") for n in range(5)]


def check(workspace, folder, rows, **request):
    dataset, _ = bring_in(workspace, write_films(folder / "in", rows), kind="radiograph")
    return check_readiness(workspace, dataset, RunRequest(**request))


def test_one_class_is_not_enough(workspace, tmp_path):
    assert "only one class" in check(workspace, tmp_path, TEN[:5]).problems[0]


def test_many_films_of_few_patients_are_not_enough(workspace, tmp_path):
    rows = TEN[5:] + [("covid", f"p{n % 2}", "A") for n in range(10)]
    (problem,) = check(workspace, tmp_path, rows).problems
    assert '5 patients to learn from and be tested on, but "covid" has 2 patients' in problem


def test_a_run_with_a_problem_does_not_start(workspace):
    dataset, _ = bring_in(workspace)
    with pytest.raises(UserError, match="no labelled photos"):
        start_run(workspace, dataset, RunRequest(), workspace.owner_id)


def test_the_positive_class_is_never_inferred(workspace, tmp_path):
    assert check(workspace, tmp_path, [*TEN, ("clear", "x", "A")]).positive is None


def test_missing_patient_ids_are_pointed_out(workspace, tmp_path):
    ready = check(workspace, tmp_path, [*TEN, ("clear", "", "A")])
    assert ready.problems == []
    assert ready.notes[0].startswith("No patient id for 1 film.")


def test_accession_numbers_do_not_pass_for_patient_ids(workspace, tmp_path):
    sheet = write_films(tmp_path, TEN)
    with_patients = sheet.read_text()
    sheet.write_text(with_patients.replace("patient", "accession number"))
    dataset, _ = bring_in(workspace, sheet, kind="radiograph")
    assert (
        "No patient id for 10 films." in check_readiness(workspace, dataset, RunRequest()).notes[0]
    )
    assert len(next(check_patient_ids(workspace, dataset)).sets[0]) == 10

    sheet.write_text(with_patients)
    bring_in(workspace, sheet, kind="radiograph")
    assert check_readiness(workspace, dataset, RunRequest()).notes == []


def test_a_test_films_patient_and_copies_never_teach(workspace, tmp_path):
    external = write_films(
        tmp_path / "external", [("covid", "covid0", "B"), ("clear", "new", "B")], 100
    )
    dataset, _ = bring_in(workspace, write_films(tmp_path / "in", TEN), kind="radiograph")
    shutil.copy(tmp_path / "in/9.png", tmp_path / "external/101.png")
    bring_in(workspace, external, kind="radiograph", role=Role.TEST)
    ready = check_readiness(workspace, dataset, RunRequest(settings={"folds": 4}))
    assert [e.image_id for e in ready.examples if e.role is Role.TEACH] == list(range(2, 10))
    assert ready.notes == [
        "Left out, sharing a patient with a test image, or a copy of one: 2 films."
    ]


def test_photos_without_masks_can_train_and_the_check_says_so(workspace, tmp_path):
    write_shapes(tmp_path)
    ready = check_readiness(workspace, bring_in(workspace, tmp_path / "photos")[0], RunRequest())
    assert ready.problems == []
    assert "No mask yet for 12 objects" in ready.notes[0]
    assert "outlines each by itself" in ready.notes[0]


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"recipe": "slow"}, 'No recipe is called "slow"'),
        ({"classes": ("flu",)}, 'no class "flu": it has clear and covid'),
        ({"classes": ("clear",), "positive": "covid"}, "not among the classes"),
        ({"settings": {"fold": 3}}, 'no setting "fold"'),
        ({"settings": {"folds": "one"}}, '"folds" is not valid'),
        ({"seed": -1}, "seed"),
    ],
)
def test_a_mistaken_request_is_named(workspace, tmp_path, request_, message):
    with pytest.raises(UserError, match=message):
        check(workspace, tmp_path, TEN, **request_)
