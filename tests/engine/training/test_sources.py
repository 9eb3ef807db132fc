import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from db.words import Role, Verdict
from engine.analysis.results.downloads import figures_json
from engine.analysis.results.metrics import load_metrics
from engine.analysis.results.sections import all_sections
from engine.analysis.results.summary import summarise
from engine.api.workspace import Workspace
from engine.ml.heads.novelty import are_unlike, fit_novelty
from tests.films import cohort, fair, film, ward
from tests.support import train_here

pytestmark = pytest.mark.usefixtures("shrinker")


def trained(workspace, dataset, **settings):
    run = train_here(workspace, dataset, positive="covid", settings={"folds": 2} | settings)
    assert run.job.error is None
    return load_metrics(workspace, run)


def test_a_source_held_out_is_judged_as_by_a_run_that_never_had_it(workspace, tmp_path):
    dataset = ward(workspace, tmp_path, fair(6, 10) + cohort(6, "clear", source="C"))
    pooled, apart = trained(workspace, dataset), trained(workspace, dataset, split="sources")
    expected = {p.example.object_id: p.scores for p in apart.predictions}
    assert [source.name for source in pooled.sources] == ["A", "B"]  # C lacks a class
    assert [source.count for source in pooled.sources] == [16, 16]
    for each in pooled.methods.with_sources_held_out():
        assert each.scores == pytest.approx(expected[each.example.object_id])
    assert "source_held_out" not in pooled.methods
    assert (apart.sources, summarise(pooled, pooled.evaluations[0]).warnings) == ([], [])


def test_a_model_that_fails_at_an_unseen_source_says_so_first(workspace, tmp_path):
    # The finding looks different at each source, so that neither teaches the other.
    rows = cohort(20, "covid") + cohort(20, "covid", source="B", shows="mass")
    rows += cohort(20, "clear") + cohort(20, "clear", source="B")
    metrics = trained(workspace, ward(workspace, tmp_path, rows))
    first = summarise(metrics, metrics.evaluations[0]).sentences[0]
    assert first.startswith("The model does much worse at a source that it has not learned from")
    sections = list(all_sections(workspace, metrics))
    assert sections[0].warnings == [first]
    (table,) = (section.rows for section in sections if section.title == "Each source held out")
    assert [row["Judged"] for row in table] == ["Pooled", "Held out"] * 2
    at_b = [p for p in metrics.methods.with_sources_held_out() if p.example.source == "B"]
    auroc = roc_auc_score([p.label for p in at_b], [p.scores[1] for p in at_b])
    stored = figures_json(workspace, metrics)["sources_held_out"]["B"]
    assert stored["held_out"]["auroc"]["value"] == pytest.approx(auroc)
    assert stored["pooled"]["auroc"]["value"] > 0.95


def test_a_group_is_unlike_only_if_its_films_depart_in_the_same_way():
    rng = np.random.default_rng(0)
    novelty, new = fit_novelty(rng.normal(size=(200, 384))), rng.normal(size=(30, 384))
    shifted = new + rng.normal(0, 0.5, 384)
    groups = [new, 3 * new, shifted[:7], np.repeat(new[:2], 15, axis=0), shifted[:8]]
    assert [are_unlike(novelty.departures(each)) for each in groups] == [False] * 4 + [True]


def test_no_answer_on_an_unlike_group_is_confident_in_a_test_or_in_use(workspace, tmp_path, capsys):
    dataset = ward(workspace, tmp_path, cohort(40, "covid") + cohort(40, "clear"))
    away = cohort(6, "covid", source="B") + cohort(6, "clear", source="B")
    ward(workspace, tmp_path / "test", away + cohort(12, "covid"), 100, role=Role.TEST)
    metrics = trained(workspace, dataset, error_rate=0.3)
    confident = [p for p in metrics.evaluations[0].predictions if p.verdict is Verdict.CONFIDENT]
    assert {p.example.source for p in confident} == {"A"}
    assert metrics.run.notes[-1].startswith('The test films from "B" are unlike the teaching')

    run = Workspace(workspace).run(metrics.run.id)
    home = [np.asarray(film(900 + n, "covid")) for n in range(4)]
    framed = [np.asarray(film(n + 200, "covid", frame=True)) for n in range(16)]
    alone = run.predict(home + [np.asarray(film(n + 300)) for n in range(8)])
    assert {answer.caution for answer in alone} == {None}
    assert "confident" in {answer.objects[0].verdict for answer in alone[:4]}
    among = run.predict(home + framed)
    assert "confident" not in {answer.objects[0].verdict for answer in among}
    assert "threshold does not carry over" in among[0].to_dict()["caution"]
    assert among[0].caution in capsys.readouterr().err
