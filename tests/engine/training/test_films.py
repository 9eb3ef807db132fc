from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from db.words import FINAL, Role, Split, Verdict
from engine.analysis.results import imbalance
from engine.analysis.results.downloads import predictions_csv
from engine.analysis.results.metrics import load_metrics
from engine.analysis.results.paper_tables import twin_paper_rows
from engine.analysis.results.sections import all_sections
from engine.analysis.results.summary import summarise
from engine.basics.progress import silent
from engine.datasets.curation.labels import set_label
from engine.datasets.pictures.stored import load_pixels
from engine.inference.recognition.heat import heat_map
from engine.inference.recognition.recogniser import Recogniser
from engine.ml.networks.registry import BACKBONES, FINE_TUNED
from engine.training.features import FeatureStore
from engine.training.launch import start_grid
from engine.training.methods import twin_paper
from engine.training.recipes import RunRequest
from engine.training.records import get_run
from tests.films import cohort, confounded, fair, film, ward
from tests.support import noise, run_here, train_here

pytestmark = pytest.mark.usefixtures("shrinker")

BRIEF_PAPER = {"epochs": 1, "twin_epochs": 30, "repeats": 1}


def trained(workspace, dataset, recipe="quick", positive="covid", **settings):
    run = train_here(workspace, dataset, recipe=recipe, positive=positive, settings=settings)
    assert run.job.error is None
    return load_metrics(workspace, run)


def recogniser_of(workspace, metrics):
    return Recogniser(FeatureStore(workspace), metrics.run, silent)


def rgb(image):
    return np.asarray(image.convert("RGB"))


def test_a_fair_dataset_gets_four_heads_confident_answers_and_no_finding(workspace, tmp_path):
    metrics = trained(workspace, ward(workspace, tmp_path, fair()), error_rate=0.2)
    (held_out,) = metrics.evaluations
    methods = imbalance.each_method(metrics, held_out, metrics.run.positive)
    aurocs = {method: focus.estimates["auroc"].value for method, focus in methods.items()}
    assert aurocs.pop("source_alone") < 0.6
    assert list(aurocs) == ["weighted_logistic", "plain_logistic", "tuned_threshold", "twin"]
    assert min(aurocs.values()) > 0.95
    assert (metrics.run.findings, held_out.trust.confidently_wrong) == ([], 0)
    assert held_out.trust.confident > 80

    recogniser = recogniser_of(workspace, metrics)
    (ill,), (odd,) = recogniser.recognise_each([rgb(film(999, "covid")), rgb(noise(0, (6, 6)))])
    assert (ill.box.width, odd.box.width) == (64, 6)
    assert recogniser.recognise(rgb(film(999, "covid")))[0].scores == pytest.approx(ill.scores)
    assert (metrics.run.classes[ill.label], odd.verdict) == ("covid", Verdict.UNKNOWN)
    assert {e.class_id for e in ill.nearest} == {metrics.run.class_ids[ill.label]}
    heat = heat_map(recogniser.classifier, rgb(film(999, "covid")), ill.label)
    assert set(np.unravel_index(heat.argmax(), heat.shape)) <= {1, 2}  # where the spot is


def test_a_score_that_the_source_explains_says_so_first_and_with_every_answer(workspace, tmp_path):
    metrics = trained(workspace, ward(workspace, tmp_path, confounded()), error_rate=0.2)
    (held_out,), (finding,) = metrics.evaluations, metrics.run.findings
    assert held_out.focus[metrics.run.positive].estimates["auroc"].value > 0.85
    assert finding.startswith("Where a film came from may explain this result")
    assert summarise(metrics, held_out).sentences[0] == finding
    assert Verdict.CONFIDENT not in {prediction.verdict for prediction in metrics.predictions}
    assert predictions_csv(metrics.run, metrics.predictions, {}).count(b"may explain") == 130
    (seen,) = recogniser_of(workspace, metrics).recognise(rgb(film(999)))
    assert (seen.verdict, seen.reason) == (Verdict.CHECK, finding)
    only_negatives, _ = imbalance.by_detail(metrics, held_out, metrics.run.positive, "source")
    assert only_negatives.estimates["auroc"].value is None


def test_a_model_that_holds_up_within_the_source_is_not_accused(workspace, tmp_path):
    rows = cohort(25, "covid", source="B") + cohort(15, "clear", source="B") + cohort(90, "clear")
    assert trained(workspace, ward(workspace, tmp_path, rows)).run.findings == []


def test_with_labels_shuffled_between_patients_every_head_is_a_coin_toss(workspace, tmp_path):
    # Each patient's two films look alike, so any leak between folds would show as skill.
    rng = np.random.default_rng(0)
    shown, labels = (rng.choice(["covid", "mass", "clear"][:n], 100) for n in (3, 2))
    rows = [
        {"label": labels[n // 2], "shows": shown[n // 2], "patient": f"p{n // 2}"}
        for n in range(200)
    ]
    metrics = trained(workspace, ward(workspace, tmp_path, rows))
    methods = imbalance.each_method(metrics, metrics.evaluations[0], 0)
    assert [f.estimates["auroc"].value for f in methods.values()] == pytest.approx(
        [0.5] * 4, abs=0.13
    )


def test_a_held_out_label_reaches_no_head_threshold_or_verdict_that_judges_it(workspace, tmp_path):
    dataset = ward(workspace, tmp_path, fair(8, 32))
    before = trained(workspace, dataset, sensitivity=0.9, error_rate=0.2)
    set_label(workspace, dataset.id, [1], "clear", workspace.owner_id)
    after = trained(workspace, dataset, sensitivity=0.9, error_rate=0.2)
    its_fold = next(j.fold for j in before.predictions if j.example.object_id == 1)
    for method in before.methods:
        old, new = (
            [(j.scores, j.verdict) for j in each.methods[method] if j.fold == its_fold]
            for each in (before, after)
        )
        assert old == new
    assert before.run.cutoffs[its_fold] == after.run.cutoffs[its_fold]
    assert before.run.cutoffs[FINAL] != after.run.cutoffs[FINAL]


def test_the_threshold_for_a_sensitivity_is_the_one_that_a_run_for_it_uses(workspace, tmp_path):
    faint = cohort(8, "covid", shows="nothing")
    dataset = ward(workspace, tmp_path, faint + fair(10, 30))
    usual, eager = trained(workspace, dataset), trained(workspace, dataset, sensitivity=0.95)
    on = (usual, usual.evaluations[0], usual.run.positive)
    plain, picked = (
        imbalance.trade_off(*on, prevalence=0.02),
        imbalance.trade_off(*on, sensitivity=0.95),
    )
    own = usual.evaluations[0].scores.classes[usual.run.positive]
    assert plain.missed_per_thousand == pytest.approx(20 * (1 - own.recall))
    assert plain.false_alarms_per_thousand == pytest.approx(980 * own.false_alarms / 60)
    assert len(picked.missed) < len(plain.missed)
    wrong = {j.example.object_id for j in eager.predictions if not j.right}
    assert wrong == {j.example.object_id for j in (*picked.missed, *picked.false_alarms)}
    (by_usual,), (by_eager,) = (
        recogniser_of(workspace, f).recognise(rgb(film(999))) for f in (usual, eager)
    )
    assert by_eager.scores[usual.run.positive] > by_usual.scores[usual.run.positive]


def test_the_papers_split_tests_a_fifth_of_each_source_and_class_in_each_repeat(
    workspace, tmp_path
):
    metrics = trained(
        workspace, ward(workspace, tmp_path, fair(10, 30)), split="holdout", repeats=2
    )
    counts = Counter((j.split, j.fold, j.example.source, j.label) for j in metrics.predictions)
    assert counts == {
        (Split.HOLDOUT, repeat, source, label): count
        for repeat in (1, 2)
        for source in "AB"
        for label, count in enumerate((6, 2))
    }
    assert len({j.example.object_id for j in metrics.predictions}) == 32


def test_a_source_that_alone_has_a_class_cannot_be_held_out(workspace, tmp_path):
    metrics = trained(workspace, ward(workspace, tmp_path, confounded()), split="sources")
    assert {j.example.source for j in metrics.predictions} == {"A"}
    assert metrics.run.notes == [
        'How a model does on "B" without having learned there cannot be measured: the other '
        "sources lack a class."
    ]
    assert "cannot be measured" in metrics.run.findings[0]
    assert all(section.title for section in all_sections(workspace, metrics))


def test_balancing_gives_every_source_the_same_mix_and_drops_one_that_lacks_a_class(
    workspace, tmp_path
):
    rows = [
        *cohort(20, "covid", source="A"),
        *cohort(10, "clear", source="A"),
        *cohort(10, "covid", source="B"),
        *cohort(20, "clear", source="B"),
        *cohort(9, "clear", source="C"),
    ]
    metrics = trained(workspace, ward(workspace, tmp_path, rows), balance_sources=True)
    counts = Counter((j.example.source, j.label) for j in metrics.predictions)
    assert counts == {(source, label): 10 for source in "AB" for label in (0, 1)}
    assert "same mix of classes: 29 films" in metrics.run.notes[0]


@pytest.mark.parametrize("recipe", ["thorough", "ablation"])
def test_three_classes_without_a_positive_one_are_each_reported(workspace, tmp_path, recipe):
    dataset = ward(
        workspace, tmp_path, cohort(8, "covid") + cohort(8, "mass") + cohort(20, "clear")
    )
    ward(workspace, tmp_path / "test", cohort(2, "mass", source="C"), 100, role=Role.TEST)
    metrics = trained(workspace, dataset, recipe, None, folds=2)
    assert [evaluation.scores.accuracy > 0.9 for evaluation in metrics.evaluations] == [True, True]
    assert len(metrics.methods) == {"thorough": 4, "ablation": 10}[recipe]
    titles = [section.title for section in all_sections(workspace, metrics)]
    assert [titles.count(f"{name} against the rest") for name in metrics.run.classes] == [2, 2, 2]


@pytest.fixture
def small_films(backbones, monkeypatch):
    for name in FINE_TUNED:
        monkeypatch.setitem(BACKBONES, name, replace(BACKBONES[name], size=64))


def test_adasyn_blends_training_films_only_and_the_saved_pair_repeats_its_answers(
    workspace, tmp_path, small_films, monkeypatch
):
    dataset = ward(workspace, tmp_path, fair(5, 15))
    ward(workspace, tmp_path / "test", cohort(2, "covid"), 100, role=Role.TEST)
    blended, oversampled = [], twin_paper.oversampled
    monkeypatch.setattr(
        twin_paper,
        "oversampled",
        lambda *given: blended.append(len(given[0])) or oversampled(*given),
    )
    metrics = trained(
        workspace, dataset, "paper", treatment="adasyn", backbone="mobilenetv2", **BRIEF_PAPER
    )
    assert blended == [28]  # 70% of 40
    assert list(metrics.methods) == ["twin", "base", "source_alone"]
    recogniser = recogniser_of(workspace, metrics)
    for judged in metrics.evaluations[0].predictions:
        (seen,) = recogniser.recognise(load_pixels(workspace, judged.example.picture_file))
        assert seen.scores == pytest.approx(judged.scores, abs=0.05)


def test_the_grid_is_eight_runs_on_one_split_shown_as_the_papers_table(
    workspace, tmp_path, small_films
):
    request = RunRequest("paper", positive="covid", settings=BRIEF_PAPER | {"repeats": 2})
    runs = start_grid(workspace, ward(workspace, tmp_path, fair(5, 5)), request, workspace.owner_id)
    run_here(workspace, runs[1].job.id)
    rows = twin_paper_rows(workspace, get_run(workspace, runs[1].id))
    assert [(row["Backbone"], row["Trained with"]) for row in (rows[3], rows[14])] == [
        ("ResNet-18", "weighted loss + Twin"),
        ("MobileNetV2", "ADASYN"),
    ]
    judged = load_metrics(workspace, get_run(workspace, runs[1].id)).methods["twin"]
    shares = [np.mean([j.right for j in judged if j.fold == repeat]) for repeat in (1, 2)]
    assert rows[3]["Accuracy"] == f"{np.mean(shares):.3f} ± {np.std(shares, ddof=1):.3f}"
    assert (rows[4]["F1"], len(rows)) == ("queued", 16)


def test_a_handful_of_positives_from_a_source_of_their_own_is_a_finding_too(workspace, tmp_path):
    rows = cohort(5, "covid", source="B", shows="nothing") + cohort(30, "clear")
    (finding,) = trained(workspace, ward(workspace, tmp_path, rows), folds=2).run.findings
    assert "cannot be measured" in finding
