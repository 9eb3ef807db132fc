import numpy as np
import pytest
from sqlalchemy import delete

from db.tables import Prediction
from db.workspace import Workspace
from engine.analysis.comparing.runs import compare_runs
from engine.analysis.results import imbalance
from engine.analysis.results.downloads import figures_json
from engine.analysis.results.metrics import load_metrics
from engine.analysis.results.standouts import weakest_fold
from engine.analysis.review.queues import Wanted, doubt_queue, mistake_queue
from engine.datasets.curation.bin import look_in_bin
from engine.datasets.curation.bulk import Selection
from engine.ml.masks.rle import Box
from engine.operations.blackout import black_out
from engine.operations.erasure import empty_bin
from engine.operations.jobs import idle_figures, tasks
from engine.platform.derived import Array, DerivedStore
from engine.training.managing import delete_run
from tests.films import cohort, ward
from tests.support import all_bytes, train_here

pytestmark = pytest.mark.usefixtures("shrinker")


def stored_files(workspace):
    return {path for path in (workspace.root / "derived").rglob("*") if path.is_file()}


def all_that_pages_show(workspace, runs):
    earlier, metrics = (load_metrics(workspace, run) for run in runs)
    on = (metrics, metrics.evaluations[0])
    weakest = weakest_fold(*on)
    return (
        figures_json(workspace, metrics),
        weakest and weakest.fold,
        list(mistake_queue(*on, Wanted())),
        list(doubt_queue(metrics)),
        imbalance.trade_off(*on, metrics.run.positive).sensitivity,
        compare_runs([earlier, metrics]).pairs[0].differences,
    )


@pytest.fixture
def runs(workspace, tmp_path, monkeypatch):
    """Two runs that count as large. Film 1 alone has its source."""
    monkeypatch.setattr(tasks, "FEW", 0)
    monkeypatch.setattr(idle_figures, "FEW", 0)
    rows = cohort(1, "clear", source="Pl4nted", shows="covid") + cohort(11, "clear")
    dataset = ward(workspace, tmp_path / "in", rows + cohort(12, "covid"))
    return [
        train_here(workspace, dataset, positive="covid", seed=seed, settings={"folds": 2})
        for seed in (0, 1)
    ]


def test_a_large_runs_figures_are_stored_at_its_end_and_mended_when_damaged(workspace, runs):
    files = stored_files(workspace)
    shown = all_that_pages_show(workspace, runs)
    assert stored_files(workspace) == files

    for path in files:
        path.write_bytes(path.read_bytes()[:-9] + bytes(9))
    idle_figures.work_ahead_everywhere(workspace.root)
    with workspace.db.write() as session:  # so that nothing can come from them but their methods
        session.execute(delete(Prediction).where(Prediction.object_id != 1))
    assert all_that_pages_show(Workspace(workspace.root), runs) == shown

    delete_run(workspace, runs[0], workspace.owner_id)
    assert {path.parent.name[:6] for path in stored_files(workspace)} == {"run-2-"}


def test_stored_figures_follow_a_black_out_and_an_erasure(workspace, runs):
    run, owner = runs[1], workspace.owner_id
    before = load_metrics(workspace, run)
    digest = before.examples[1].picture_digest
    black_out(workspace, digest, Box(0, 0, 9, 9), owner)
    assert load_metrics(workspace, run).examples[1].picture_digest not in ("", digest)
    assert b"Pl4nted" in all_bytes(workspace.root / "derived")

    Selection(workspace, run.dataset.id, [1], owner).delete()
    empty_bin(workspace, run.dataset.id, look_in_bin(workspace, run.dataset.id), owner)
    before.stored(list[str], lambda: ["Pl4nted"], "by a page that began before the erasure")
    after = load_metrics(workspace, run)
    assert b"Pl4nted" not in all_bytes(workspace.root)
    assert after.evaluations[0].scores == before.evaluations[0].scores
    assert after.predictions[after.predictions.erased].object_id.tolist() == [1]


def test_arrays_are_stored_as_they_are_even_if_empty(workspace):
    arrays = [np.zeros((0, 2)), np.arange(6, dtype=np.int16).reshape(2, 3).T, np.array([True])]
    DerivedStore(workspace, "test").write(list[Array], "key", arrays)
    read = DerivedStore(workspace, "test").read(list[Array], "key")
    assert [(a.dtype, a.shape, a.tolist()) for a in read] == [
        (a.dtype, a.shape, a.tolist()) for a in arrays
    ]
