from operator import methodcaller

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageEnhance, ImageOps

from db.words import Role
from engine.analysis.audit import concerns, confounds
from engine.analysis.audit.checks import check_json, latest_check, start_check
from engine.analysis.results.metrics import load_metrics
from engine.datasets.curation import near_copies
from engine.datasets.curation.grouping import image_groups, stored_groups
from engine.datasets.curation.labels import set_label
from engine.operations.sample import FOLDER
from engine.platform.jobs import queue
from tests.films import cohort, confounded, fair, ward
from tests.support import bring_in, images_of, run_here, save, shape_photo, train_here

pytestmark = pytest.mark.usefixtures("shrinker")


def findings_of(workspace, dataset):
    job_id = start_check(workspace, dataset)
    run_here(workspace, job_id)
    assert queue.get(workspace, job_id).error is None
    return check_json(workspace, latest_check(workspace, dataset).check)["findings"]


def severities(workspace, dataset):
    return {each["kind"]: each["severity"] for each in findings_of(workspace, dataset)}


def copies_in(workspace, dataset):
    groups, sets = image_groups(workspace, dataset.id), {}
    for image in images_of(workspace, dataset):
        sets.setdefault(groups[image.id], set()).add(image.name.rpartition("/")[2])
    return [each for each in sets.values() if len(each) > 1]


def test_a_fair_dataset_has_no_concerns_and_the_check_knows_when_it_is_outdated(
    workspace, tmp_path
):
    dataset = ward(workspace, tmp_path, fair())
    assert findings_of(workspace, dataset) == []
    checked = latest_check(workspace, dataset)
    assert (len(checked.check.points), checked.outdated) == (160, False)
    set_label(workspace, dataset.id, [1], "clear", workspace.owner_id)
    assert latest_check(workspace, dataset).outdated
    (doubt,) = findings_of(workspace, dataset)
    assert (doubt["kind"], doubt["files"]) == ("label_doubt", ["f0.png"])


def test_a_source_that_gives_the_label_away_is_serious_and_shows_in_the_border(workspace, tmp_path):
    first, *others = findings_of(workspace, ward(workspace, tmp_path, confounded()))
    assert (first["kind"], first["severity"]) == ("source_confound", "serious")
    assert "images reveal their source with an AUROC of 1.00" in first["message"]
    assert "border_confound" in {each["kind"] for each in others}


def test_a_large_check_lists_the_first_images_and_counts_the_others(
    workspace, tmp_path, monkeypatch
):
    monkeypatch.setattr(concerns, "MOST_LISTED", 5)
    monkeypatch.setattr(confounds, "MOST_TAUGHT", 20)
    rows = cohort(20, "covid", source="A", patient="") + cohort(20, "clear", source="B")
    dataset = ward(workspace, tmp_path, rows)
    found = {each["kind"]: each for each in findings_of(workspace, dataset)}
    assert [
        (len(found[kind]["files"]), found[kind]["unlisted"])
        for kind in ("source_confound", "missing_patient")
    ] == [(5, 15), (5, 15)]
    assert latest_check(workspace, dataset).check.sentence.startswith(
        "The check of 40 labels has 1 serious concern and "
    )


def test_within_one_source_the_view_is_checked(workspace, tmp_path):
    rows = cohort(30, "covid", view="AP") + cohort(10, "clear", view="AP") + cohort(60, "clear")
    assert severities(workspace, ward(workspace, tmp_path, rows)) == {"view_confound": "warning"}


def test_small_classes_and_missing_patients_are_named(workspace, tmp_path):
    rows = cohort(8, "covid", patient="one") + cohort(12, "clear", patient="")
    found = severities(workspace, ward(workspace, tmp_path, rows))
    assert (found["few_patients"], found["missing_patient"]) == ("serious", "warning")


@pytest.mark.parametrize(
    "rows", [cohort(1, "covid"), cohort(6, ""), cohort(1, "covid") + cohort(1, "clear")]
)
def test_a_dataset_that_has_hardly_begun_can_be_checked(workspace, tmp_path, rows):
    assert set(severities(workspace, ward(workspace, tmp_path, rows))) <= {
        "few_patients",
        "label_doubt",
    }


def test_a_resized_copy_under_another_label_is_found_and_shares_its_fold(workspace, tmp_path):
    films = sorted((FOLDER / "radiograph/images").iterdir())[:24]
    for number, path in enumerate(films):
        save(Image.open(path), tmp_path / "in" / ("ill" if number % 2 else "well") / path.name)
    copy = ImageEnhance.Brightness(Image.open(films[0])).enhance(0.9).resize((240, 240))
    save(copy, tmp_path / "in/ill/copy.jpg", quality=80)
    dataset, _ = bring_in(workspace, tmp_path / "in", kind="radiograph")
    assert copies_in(workspace, dataset) == [{"film_001.jpg", "copy.jpg"}]
    found = severities(workspace, dataset)
    assert (found["label_conflict"], found["duplicate"]) == ("serious", "warning")
    run = train_here(workspace, dataset)
    folds = {j.example.group_id: j.fold for j in load_metrics(workspace, run).predictions}
    assert len(folds) == 24

    bring_in(
        workspace,
        save(copy.resize((200, 200)), tmp_path / "test.png"),
        kind="radiograph",
        role=Role.TEST,
    )
    assert "or a copy of one: 2 films" in " ".join(train_here(workspace, dataset).notes)


def test_a_search_for_copies_that_is_stopped_goes_on_where_it_was(workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(near_copies, "IDS_A_QUERY", 2)
    originals = sorted((FOLDER / "radiograph/images").iterdir())[:8]
    for path in originals:
        save(Image.open(path), tmp_path / "in" / path.name)
        save(Image.open(path).resize((240, 240)), tmp_path / "in" / f"copy of {path.name}")
    dataset, _ = bring_in(workspace, tmp_path / "in", kind="radiograph")

    def stop_late(stage, done):
        if done > 0.85:
            raise queue.GiveWay

    with pytest.raises(queue.GiveWay):
        near_copies.find_near_copies(workspace, dataset.id, stop_late)
    with workspace.db.read() as session:
        assert 8 < len(set(stored_groups(session, dataset.id).values())) < 16
    assert copies_in(workspace, dataset) == [{p.name, f"copy of {p.name}"} for p in originals]


@pytest.mark.parametrize("kind", ["radiograph", "equipment"])
def test_mirrored_turned_and_negative_copies_are_found(workspace, tmp_path, kind):
    changes = [
        ImageOps.invert,
        *(methodcaller("transpose", turn) for turn in Image.Transpose),
    ]
    originals = sorted((FOLDER / kind / "images").iterdir())[: len(changes)]
    for path, change in zip(originals, changes, strict=True):
        save(Image.open(path), tmp_path / "in" / path.name)
        save(change(Image.open(path)), tmp_path / "in" / f"copy of {path.name}", quality=90)
    found = copies_in(workspace, bring_in(workspace, tmp_path / "in", kind=kind)[0])
    assert found == [{path.name, f"copy of {path.name}"} for path in originals]


@pytest.mark.parametrize("trim", [(3, 3, 3, 3), (5, 5, 5, 5), (4, 4, 0, 0), (0, 0, 0, 6)])
@pytest.mark.parametrize("order", [1, -1])
def test_trimmed_real_films_are_found_whichever_came_first(
    workspace, tmp_path, real_data, trim, order
):
    originals = sorted((real_data / "chest/images/nih").iterdir())[::200]
    for path in originals:
        film = Image.open(path)
        border = tuple(round(percent * film.width / 100) for percent in trim)
        save(ImageOps.crop(film, border), tmp_path / "in" / f"trimmed {path.name}", quality=90)
    for paths in (originals, [tmp_path / "in"])[::order]:
        found = copies_in(workspace, bring_in(workspace, *paths, kind="radiograph")[0])
    assert found == [{path.name, f"trimmed {path.name}"} for path in originals]


def test_one_item_moved_under_a_fixed_camera_makes_another_photo(workspace, tmp_path):
    scene = np.array(shape_photo("ring", 0, (640, 480))[0])
    scene[:, :120] = 10  # the table's edge, which is all that a sketch sees
    for name, top in (("one", 50), ("other", 400)):
        photo = scene.copy()
        photo[top : top + 4, 400:520] = 220
        save(Image.fromarray(photo), tmp_path / "in" / f"{name}.jpg")
    save(Image.open(tmp_path / "in/one.jpg").resize((400, 300)), tmp_path / "in/small.jpg")
    assert copies_in(workspace, bring_in(workspace, tmp_path / "in")[0]) == [
        {"one.jpg", "small.jpg"}
    ]


def test_the_known_copies_among_real_films_are_found(workspace, real_data):
    pairs = pd.read_csv(real_data / "chest/near-duplicates.csv").to_numpy()
    series = sorted((real_data / "chest/images/nih").glob("00000061_*"))  # of one patient
    paths = [real_data / "chest" / name for name in pairs.ravel()]
    dataset, _ = bring_in(workspace, *paths, *series, kind="radiograph")
    assert len(series) > 1
    assert sorted(map(sorted, copies_in(workspace, dataset))) == sorted(
        sorted(name.rpartition("/")[2] for name in pair) for pair in pairs
    )
