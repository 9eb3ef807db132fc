"""Works out and stores what the pages show of a large run, before anybody asks."""

from contextlib import suppress

from sqlalchemy import select

from db.errors import UserError
from db.tables import Run
from db.words import Role
from db.workspace import Workspace
from engine.analysis.comparing.folds import curves_by_fold, pooled_curves
from engine.analysis.comparing.runs import compare_runs, shared_roles
from engine.analysis.results import imbalance
from engine.analysis.results.confusions import disagreements
from engine.analysis.results.metrics import Evaluation, RunMetrics, load_metrics, read_metrics
from engine.analysis.results.predictions import ROLES
from engine.analysis.results.standouts import weakest_fold
from engine.analysis.review.neighbours import Neighbours
from engine.analysis.review.queues import Wanted, doubt_queue, mistake_queue
from engine.basics.progress import Progress
from engine.platform.derived import forget
from engine.training.records import RunInfo, each_finding, get_run, list_runs

STAGE = "Working out the figures"


def work_ahead_of_job(workspace: Workspace, job_id: int, progress: Progress) -> None:
    with workspace.db.read() as session:
        ids = session.scalars(select(Run.id).filter_by(job_id=job_id).order_by(Run.id)).all()
    for run in (get_run(workspace, key) for key in ids):
        forget(workspace, f"run-{run.id}-*")  # an earlier start may have got this far
        if run.is_finished:  # which it is not if it was cancelled
            work_ahead(workspace, run, progress)


def work_ahead(workspace: Workspace, run: RunInfo, progress: Progress) -> None:
    """Store the figures of a run whose predictions are in, and its comparison with the last."""
    progress(STAGE, 0)
    metrics = read_metrics(workspace, run.alone)
    doubt_queue(metrics)
    if not run.is_outside:
        Neighbours(workspace, metrics.objects)  # which stores the features that it searches
    for done, evaluation in enumerate(metrics.evaluations):
        progress(STAGE, (done + 1) / (len(metrics.evaluations) + 2))
        mistake_queue(metrics, evaluation, Wanted())
        if evaluation.folds:
            weakest_fold(metrics, evaluation)
        if evaluation.folds and ROLES[evaluation.split] is Role.TEST:
            disagreements(metrics, evaluation)
        for label in evaluation.focus:
            _against_the_rest(metrics, evaluation, label)
    _compare_with_last(workspace, metrics)


def _against_the_rest(metrics: RunMetrics, evaluation: Evaluation, label: int) -> None:
    on = (metrics, evaluation, label)
    pooled_curves(*on)
    if evaluation.folds:
        curves_by_fold(*on)
    imbalance.calibration_of(*on)
    imbalance.trade_off(*on)
    imbalance.each_method(*on)
    imbalance.twin_less_others(*on)
    for detail in imbalance.details_known(metrics, evaluation):
        imbalance.by_detail(*on, detail)


def _compare_with_last(workspace: Workspace, metrics: RunMetrics) -> None:
    """Make the comparison that Compare opens with."""
    run = metrics.run
    runs = (r for r in list_runs(workspace, run.dataset) if r.job.id < run.job.id and r.has_results)
    for last in each_finding(workspace, before) if (before := next(runs, None)) else ():
        if last.finding_id == run.finding_id:
            both = [load_metrics(workspace, last.alone), metrics]
            with suppress(UserError):  # they cannot be compared
                for role in (None, *shared_roles(both)[1:]):
                    compare_runs(both, role)
