import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.metrics import f1_score, recall_score

import wardlens
from engine.api.console import Console
from engine.api.dataset import training
from tests.films import cohort, film, ward
from tests.support import noise, run_here, save, shape_photo, write_films, write_shapes

pytestmark = pytest.mark.usefixtures("shrinker")


@pytest.fixture
def opened(workspace):
    with wardlens.open(workspace.root, quiet=True) as opened:
        yield opened


@pytest.fixture
def films(workspace, opened, tmp_path, monkeypatch):
    """Three films a patient, and four that test. Its jobs run in this process."""
    rows = [{"label": "covid" if n < 12 else "-clear", "patient": f"p{n // 3}"} for n in range(36)]
    ward(workspace, tmp_path / "in", rows)
    tests = cohort(2, "covid") + cohort(2, "-clear")
    ward(workspace, tmp_path / "tests", tests, first_seed=100, role="test")
    monkeypatch.setattr(training, "wait_for", lambda store, job, _: run_here(store, job))
    return opened.dataset("WARD")


@pytest.fixture
def run(films):
    return films.train(positive="covid", folds=2)


def test_the_predictions_are_the_csv_and_give_the_metrics(run, tmp_path):
    table = run.predictions()
    run.write_predictions(tmp_path / "p.csv")
    written = pd.read_csv(tmp_path / "p.csv")
    assert list(table.columns) == list(written.columns)
    assert table.score_covid.tolist() == pytest.approx(written.score_covid.tolist())
    assert (set(table.label), set(written.label)) == ({"covid", "-clear"}, {"covid", "'-clear"})

    held_out = table.query("split == 'out_of_fold'")
    truth, called = held_out.label == "covid", held_out.predicted == "covid"
    own = run.metrics().query("split == 'out_of_fold' and label == 'covid'")
    figures = own.set_index(["method", "metric"])
    assert figures.value["weighted_logistic", "f1"] == pytest.approx(f1_score(truth, called))
    assert figures.value["always_majority", "sensitivity"] == 0
    assert set(own["count"]) == {12}
    folds = run.metrics(by_fold=True).set_index(["split", "fold", "label", "metric"]).value
    second = held_out.fold == 2
    assert folds["out_of_fold", 2, "covid", "sensitivity"] == pytest.approx(
        recall_score(truth[second], called[second])
    )
    assert run.summary()[0] in repr(run)
    assert "Beside guessing" in repr(run.report())


def test_a_torch_dataset_has_the_runs_own_folds(films, run):
    parts = [run.torch_dataset(1, part, size=32) for part in ("train", "held_out", "test")]
    objects = films.objects().set_index("object")
    assert sorted(key for part in parts for key in part.objects) == list(objects.index)
    judged = run.predictions().query("split == 'out_of_fold' and fold == 1")
    assert sorted(parts[1].objects) == sorted(judged.object)
    assert set(objects.group[parts[0].objects]).isdisjoint(objects.group[parts[1].objects])
    assert objects.role[parts[2].objects].tolist() == ["test"] * 4
    picture, label = pickle.loads(pickle.dumps(parts[2]))[0]
    assert (picture.shape, picture.max(), run.info.classes[label]) == ((3, 32, 32), 1, "covid")
    with pytest.raises(wardlens.UserError, match="no fold 3: it has 1 and 2"):
        run.torch_dataset(3)


def test_each_image_gets_one_answer_and_an_array_that_of_its_file(run, tmp_path):
    new = save(film(999, "covid"), tmp_path / "new.png")
    (broken := tmp_path / "broken.png").write_bytes(b"no image")
    answers = run.predict([new, np.asarray(Image.open(new)), broken, np.zeros((9, 9))])
    assert answers[0].objects[0].label == "covid"
    assert answers[0].objects == answers[1].objects
    assert [bool(answer.error) for answer in answers] == [False, False, True, True]
    assert list(answers[0].to_dict()) == ["file", "objects"]


def test_an_erasure_needs_confirming_and_reaches_a_run_that_is_open(opened, run):
    assert "f0.png" in set(run.predictions().file)
    with pytest.raises(wardlens.UserError, match='3 images in "ward"'):
        opened.erase("p0")
    assert opened.erase("p0", confirm=True).erased == 3
    assert "f0.png" not in set(run.predictions().file)
    assert len(run.torch_dataset(1)) + len(run.torch_dataset(1, "held_out")) == 33


def test_a_model_moves_and_every_write_is_in_the_log(opened, films, run, tmp_path):
    films.label(films.objects().object[:2], "mass")
    run.export(tmp_path / "model.safetensors")
    loaded = opened.load_model(tmp_path / "model.safetensors")
    loaded.edit(name="moved", use=True)
    assert opened.run("ward").id == loaded.id
    assert films.runs().in_use.tolist() == [True, False]
    assert films.objects().label.value_counts()["mass"] == 2
    said = opened.log(dataset="ward", user="owner").What.tolist()
    assert {"Started run 1", "Run 1: the model", "Put run 2 in use"} <= set(said)
    assert any(each.startswith("Label") for each in said)
    assert (tmp_path / "model.safetensors").stat().st_mode & 0o077 == 0


def test_runs_are_compared_by_number_or_as_they_are(opened, films, run):
    compared = opened.compare(run, films.train(positive="covid", folds=2).id, on="teach")
    assert compared.table().set_index("metric").change["f1"] == 0
    assert compared.to_dict()["objects"] == 36


def test_an_interrupt_cancels_the_run(films, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(training, "wait_for", interrupted)
    with pytest.raises(KeyboardInterrupt):
        films.train(folds=2)
    assert films.runs().state.tolist() == ["cancelled"]


def test_pixels_and_masks_are_those_that_were_imported(opened, tmp_path):
    kit = opened.dataset("kit", "equipment")
    assert kit.objects().empty
    assert kit.add(write_shapes(tmp_path / "in", 1)).classes == {"bar": 1, "ring": 1}
    (photo, mask), ring = shape_photo("ring", 1), kit.objects().set_index("label").loc["ring"]
    assert np.array_equal(kit.pixels(ring.object), photo)
    assert np.array_equal(kit.mask(ring.object), mask)
    assert kit.pixels(ring.object, crop=True).shape == (ring.height, ring.width, 3)
    kit.checklist("Trolley", {"bar": 2}, critical="ring")
    assert kit.checklists().to_numpy().tolist() == [
        ["Trolley", "ring", 1, True],
        ["Trolley", "bar", 2, False],
    ]


def test_a_film_of_a_tested_patient_has_the_role_of_its_group(opened, tmp_path):
    chest = opened.dataset("chest", "radiograph")
    chest.add(write_films(tmp_path / "a", [("x", "p1", "A"), ("x", "p2", "A")]))
    chest.add(write_films(tmp_path / "b", [("x", "p2", "A")], first_seed=2), role="test")
    assert chest.objects().role.tolist() == ["teach", "test", "test"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda w, _: w.dataset("new", "ct"), 'equipment or radiograph in place of "ct"'),
        (lambda w, _: w.dataset("absent"), 'No dataset is called "absent"'),
        (lambda w, _: w.dataset("kit").pixels(2), "no object 2"),
        (lambda w, _: w.dataset("kit").features("vgg"), 'in place of "vgg"'),
        (lambda w, _: w.dataset("kit").train(fold=3), 'no setting "fold"'),
        (lambda w, at: w.dataset("kit").add(at, columns={"colour": "A"}), 'not "colour"'),
        (lambda w, at: w.dataset("kit").export(at / "out", "voc"), 'in place of "voc"'),
        (lambda w, at: w.load_model(at / "absent"), "A file could not be read"),
    ],
)
def test_a_slip_is_the_one_user_error(opened, tmp_path, call, message):
    opened.dataset("kit", "equipment").add(save(noise(0), tmp_path / "0.png"), label="bar")
    with pytest.raises(wardlens.UserError, match=message):
        call(opened, tmp_path)


def test_progress_is_a_line_for_each_stage_and_in_a_notebook_a_bar(capsys, monkeypatch):
    def work(console):
        with console.working() as progress:
            for stage, done in (("One", 0), ("One", 0.5), ("Two", 0.25)):
                progress(stage, done)
        return capsys.readouterr().err

    assert (work(Console()), work(Console(quiet=True))) == ("One\nTwo\n", "")
    monkeypatch.setitem(sys.modules, "ipykernel", sys)
    shown = work(Console())
    assert "\rTwo" in shown and " 25%" in shown
