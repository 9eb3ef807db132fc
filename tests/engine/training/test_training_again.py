"""What a run of films takes over from the last one, and the order in which its results come."""

import numpy as np
import pytest
from sqlalchemy import delete, select

from db.tables import Feature, Prediction
from db.tables.derived import OF_SEVERAL
from db.words import FINAL
from engine.basics.progress import silent
from engine.datasets.curation.labels import set_label
from engine.ml.checkpoints.store import NO_CHECKPOINTS
from engine.platform.jobs import queue
from engine.training.job import prepare_training
from engine.training.launch import start_run
from engine.training.methods import film_features
from engine.training.recipes import RunRequest
from engine.training.records import get_run, model_in_use
from tests.early_results import stopped_before_the_rivals
from tests.films import cohort, ward
from tests.support import run_here, train_here

pytestmark = pytest.mark.usefixtures("shrinker")

REQUEST = {"positive": "covid", "settings": {"folds": 3}}


@pytest.fixture
def dataset(workspace, tmp_path):
    return ward(workspace, tmp_path, cohort(10, "covid") + cohort(20, "clear"))


@pytest.fixture
def fits(monkeypatch):
    """The features to which components have been fitted."""
    seen, fit = [], film_features.fit_components
    monkeypatch.setattr(
        film_features, "fit_components", lambda rows, block: seen.append(rows) or fit(rows, block)
    )
    return seen


def answers(workspace, run):
    columns = Prediction.__table__.c["method", "object_id", "fold", "verdict", "scores"]
    with workspace.db.read() as session:
        rows = session.execute(select(*columns).filter_by(run_id=run.id)).all()
    return sorted(map(tuple, rows))


def from_nothing(workspace, dataset, **request):
    with workspace.db.write() as session:
        session.execute(delete(Feature).where(Feature.key.startswith(OF_SEVERAL)))
    return train_here(workspace, dataset, **REQUEST | request)


@pytest.mark.both_databases
def test_after_label_fixes_the_components_are_reused_and_no_answer_shows_it(
    workspace, dataset, fits
):
    before = train_here(workspace, dataset, **REQUEST)
    set_label(workspace, dataset.id, [1, 2], "clear", workspace.owner_id)
    again = train_here(workspace, dataset, **REQUEST)
    assert len(fits) == 4  # three folds and the final model, all in the first run
    assert answers(workspace, again) != answers(workspace, before)
    assert answers(workspace, again) == answers(workspace, from_nothing(workspace, dataset))


def test_when_the_folds_change_no_fold_inherits_components(workspace, dataset, fits):
    train_here(workspace, dataset, **REQUEST)
    fits.clear()
    redealt = train_here(workspace, dataset, **REQUEST, seed=1)
    assert [len(rows) for rows in fits] == [20, 20, 20]  # the final model's films are the same
    assert answers(workspace, redealt) == answers(
        workspace, from_nothing(workspace, dataset, seed=1)
    )


def test_models_that_share_components_judge_none_of_their_films(workspace, dataset, monkeypatch):
    monkeypatch.setattr(film_features, "MOST_ROWS", 8)
    run = start_run(workspace, dataset, RunRequest(**REQUEST), workspace.owner_id)
    training, _ = prepare_training(workspace, run, silent, lambda model: NO_CHECKPOINTS)
    samples = {m: set(film_features.component_rows(training, m)) for m in (1, 2, 3, FINAL)}
    assert samples[1] != samples[2] == samples[3] == samples[FINAL]
    assert not any(rows & set(training.eval_rows(model)) for model, rows in samples.items())


def test_a_large_run_which_reads_in_batches_answers_as_a_small_one(workspace, dataset, monkeypatch):
    small = answers(workspace, train_here(workspace, dataset, **REQUEST))
    monkeypatch.setattr(film_features, "FEW_FILMS", 10)
    monkeypatch.setattr(film_features, "FILMS_AT_ONCE", 7)
    monkeypatch.setattr("engine.training.storing.ROWS_A_WRITE", 50)
    large = answers(workspace, train_here(workspace, dataset, **REQUEST))
    assert [row[:-1] for row in large] == [row[:-1] for row in small]
    assert np.allclose([row[-1] for row in large], [row[-1] for row in small], atol=1e-3)


def test_the_results_come_first_and_a_new_start_adds_the_rivals(workspace, dataset):
    run = stopped_before_the_rivals(workspace, dataset, REQUEST)
    shown = answers(workspace, run)
    assert (run.job.active, run.has_results, len(shown)) == (True, True, 30)
    run_here(workspace, run.job.id)
    whole = answers(workspace, run)
    assert (len(whole), whole[-30:]) == (4 * 30, shown)


def test_a_cancel_takes_away_no_results_that_were_shown(workspace, dataset):
    run = stopped_before_the_rivals(workspace, dataset, REQUEST)
    queue.cancel(workspace, run.job.id)
    assert get_run(workspace, run.id).has_results
    assert model_in_use(workspace, dataset).id == run.id
