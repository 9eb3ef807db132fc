"""A run: its predictions and figures, and its model."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from db.errors import UserError
from db.words import MaskOrigin
from engine.analysis.results import downloads
from engine.analysis.results.findings import load_findings
from engine.analysis.results.metrics import RunMetrics, load_metrics
from engine.analysis.results.summary import NO_DIAGNOSIS, summarise
from engine.analysis.study.analysis_file import analysis_csv, analysis_rows
from engine.analysis.study.write_up import report_tables
from engine.api import frames
from engine.api.adapting import Adapted, outcome_of, with_films_chosen
from engine.api.answers import Answer, NewImage, answer_all
from engine.api.arguments import PathLike, as_path, one_of, write_private
from engine.api.console import Console
from engine.api.inspections import record_inspection
from engine.api.reports import Report, try_trade_off
from engine.api.trials import Tried, try_beside_present
from engine.basics.progress import Progress
from engine.basics.wording import listed
from engine.datasets.curation.file_names import file_names
from engine.inference.adapting import FILMS, start_adapting
from engine.inference.portable import export_model
from engine.inference.recognition.checklists import find_checklist
from engine.inference.recognition.findings import cautions_of
from engine.inference.recognition.recogniser import with_present_names
from engine.operations.erasure import count_erasures
from engine.operations.jobs.supervisor import wait_for
from engine.platform.jobs import queue
from engine.platform.people.events import note_export
from engine.training.features import FeatureStore
from engine.training.managing import annotate_run, delete_run, put_in_use
from engine.training.records import RunInfo, get_run, model_in_use, run_of_finding

if TYPE_CHECKING:
    import pandas as pd
    from torch import Tensor

    from engine.api.folds import FoldDataset


class Run:
    """One recipe, trained and tested on a snapshot of a dataset."""

    def __init__(
        self, features: FeatureStore, console: Console, run_id: int, *, alone: bool = False
    ) -> None:
        self.id, self.store = run_id, features.workspace
        self._features, self._console, self._alone = features, console, alone
        self._results: tuple[object, RunMetrics] | None = None

    def __repr__(self) -> str:
        info = self.info
        said = self.summary() if info.has_results else info.cautions or [f"It is {info.job.state}."]
        return "\n".join([f"{info.dataset.name}: {info.title} · {info.description}", *said])

    @property
    def info(self) -> RunInfo:
        """Its `recipe`, `settings`, `seed`, `classes`, `name` and more, as they are now."""
        info = get_run(self.store, self.id)
        return info.alone if self._alone else info

    @property
    def results(self) -> RunMetrics:
        """Its figures. They are kept until the run is edited or anything is erased."""
        now = self.info, count_erasures(self.store)
        if self._results is None or self._results[0] != now:
            self._results = now, load_metrics(self.store, now[0])
        return self._results[1]

    def summary(self) -> list[str]:
        """Say how it did, with any warning first."""
        if (info := self.info).is_lead:
            return load_findings(self.store, info).sentences
        results = self.results
        return summarise(results, results.evaluations[0]).sentences

    def findings(self) -> "pd.DataFrame":
        """Give a row for each finding of a run of several, with its counts and figures."""
        if not (info := self.info).finding_id:
            raise UserError(f"Run {self.id} is of a dataset with one class an image.")
        table = load_findings(self.store, info)
        self._console.caution(*table.warnings)
        return frames.frame(table.records)

    def finding(self, name: str) -> "Run":
        """Give the part of it that tells one finding from its absence, as a run of two classes."""
        part = run_of_finding(self.store, get_run(self.store, self.id), name)
        return Run(self._features, self._console, part.id, alone=True)

    def predictions(self, method: str | None = None, masks: str = "given") -> "pd.DataFrame":
        """Give a row for each object and model that judged it, as in the predictions CSV."""
        columns, rows = self._predictions(method, masks)
        return frames.frame(rows, columns).astype({"object": "Int64", "group": "Int64"})

    def metrics(self, *, by_fold: bool = False) -> "pd.DataFrame":
        """Give a row for each figure, with its 95% interval and its count, or each fold's."""
        results = self.results
        if results.run.is_lead:
            import pandas as pd

            names = [part.name for part in results.run.parts]
            each = (self.finding(n).metrics(by_fold=by_fold).assign(about=n) for n in names)
            return pd.concat(each, ignore_index=True)
        self._console.caution(*results.run.findings)
        if by_fold:
            return frames.frame(frames.fold_rows(results), frames.FOLD_COLUMNS)
        table = frames.frame(frames.metric_rows(results), frames.METRIC_COLUMNS)
        return table.astype(dict.fromkeys(("value", "low", "high"), float))

    def report(
        self,
        *,
        prevalence: float | None = None,
        threshold: float | None = None,
        sensitivity: float | None = None,
    ) -> Report:
        """Give all that is said of it. For films, also try a prevalence or another threshold."""
        asked = {"prevalence": prevalence, "threshold": threshold, "sensitivity": sensitivity}
        return Report(self.store, self.results, try_trade_off(self.results, **asked))

    def predict(
        self,
        images: NewImage | Iterable[NewImage],
        *,
        checklist: str | None = None,
        record: bool = False,
        place: str | None = None,
        heat_maps: PathLike | None = None,
    ) -> list[Answer]:
        """Classify files, folders of them or arrays with the final model.

        Nothing is stored, unless `record` keeps each photo as an unfinished inspection at `place`.
        """
        info = with_present_names(self.store, self.info)
        wanted = find_checklist(self.store, info.dataset, checklist) if checklist else None
        if (record and not wanted) or (place and not record):
            raise UserError("Recording an inspection needs a checklist, and a place needs both.")
        if heat_maps and not info.dataset.traits.has_heat_maps:
            raise UserError("Only a model of radiographs has heat maps.")
        given = [images] if isinstance(images, str | os.PathLike | np.ndarray) else images
        folder = as_path(heat_maps) if heat_maps else None
        keep = None
        if record and wanted:
            keep = partial(record_inspection, self.store, wanted, info, place or "")
        with self._console.working() as progress:
            answers = answer_all(self._features, info, given, wanted, keep, folder, progress)
        self._console.caution(*{answer.caution for answer in answers if answer.caution})
        self._console.caution(*cautions_of(self.store, info), NO_DIAGNOSIS)
        return answers

    def adapt(self, source: str, *, films: int = FILMS) -> "Adapted[Run]":
        """Adapt its model to the hospital whose films have this `source`.

        The first call chooses `films` patients to teach, and sets the others to test. Each call
        then lists what is `to_read`, and once nothing is, it trains the adapted `run` and waits.
        """
        now = with_films_chosen(self._features, self._console, self.info, source, films)
        if not now.is_ready:
            return outcome_of(self.store, now, None)
        started = start_adapting(self.store, now, self.store.owner_id)
        try:
            with self._console.working() as progress:
                wait_for(self.store, started.job.id, progress)
        except KeyboardInterrupt:
            queue.cancel(self.store, started.job.id)
            raise
        return outcome_of(self.store, now, Run(self._features, self._console, started.id))

    @property
    def in_use(self) -> bool:
        """Whether the dataset's name stands for its model."""
        present = model_in_use(self.store, self.info.dataset)
        return present is not None and present.job.id == self.info.job.id

    def trial(self) -> Tried:
        """Try its model beside the one in use, on inspections that neither learned from."""
        with self._console.working() as progress:
            return try_beside_present(self._features, self.info, progress)

    def torch_dataset(
        self,
        fold: int,
        part: str = "train",
        *,
        size: int = 224,
        transform: "Callable[[Tensor], Any] | None" = None,
    ) -> "FoldDataset":
        """Give what a fold's model may `train` on, what it has `held_out`, or the `test` set."""
        from engine.api.folds import FoldDataset  # only now, since it loads torch

        return FoldDataset(self.store, self.info, fold, part, size, transform)

    def edit(self, *, name: str | None = None, note: str | None = None, use: bool = False) -> None:
        """Name or annotate it, or make it the dataset's model in use."""
        annotate_run(self.store, self.info, name, note)
        if use:
            put_in_use(self.store, self.info, self.store.owner_id)

    def delete(self) -> None:
        """Delete it with its predictions and its model, for good."""
        delete_run(self.store, self.info, self.store.owner_id)

    def export(self, file: PathLike) -> None:
        """Write its final model as one file, which `Workspace.load_model` reads."""
        self.save(file, "the model", lambda _: export_model(self.store, self.info))

    def write_predictions(
        self, file: PathLike, method: str | None = None, masks: str = "given"
    ) -> None:
        """Write the predictions CSV, with the original file names."""
        data = downloads.records_csv(*self._predictions(method, masks))
        self.save(file, "the predictions, with file names", lambda _: data)

    def write_tables(self, file: PathLike) -> None:
        """Write the report's tables as CSV."""
        self.save(file, "the tables", lambda _: report_tables(self.store, self.results))

    def analysis(self) -> "pd.DataFrame":
        """Give a row for each film: its pseudonym, details, label, scores and readings."""
        return frames.frame(analysis_rows(self.store, self.results))

    def write_analysis(self, file: PathLike) -> None:
        """Write the same as CSV, from which another program gives the report's figures again."""
        self.save(file, "the analysis file", lambda _: analysis_csv(self.store, self.results))

    def save(self, file: PathLike, what: str, content: Callable[[Progress], bytes]) -> None:
        """Write something of this run to a file that only its owner can read, and log `what`."""
        with self._console.working() as progress:
            write_private(file, content(progress))
        note_export(self.store, self.store.owner_id, f"Run {self.id}: {what}", self.info.dataset.id)

    def _predictions(
        self, method: str | None, masks: str
    ) -> tuple[list[str], list[dict[str, object]]]:
        results = self.results
        if method not in (None, *results.methods):
            known = listed(list(results.methods), 20)
            raise UserError(f'This run has no method "{method}": it has {known}.')
        raw = one_of(MaskOrigin, masks) is MaskOrigin.AUTOMATIC
        if raw and not results.raw:
            raise UserError(
                "This run was not tested from raw photos: train with --set raw_photos=true."
            )
        if (info := results.run).is_lead:
            return downloads.findings_predictions(self.store, info, method, with_names=True)
        names = file_names(self.store, {example.image_id for example in results.examples})
        given = results.methods[method] if method else results.predictions
        answers: Sequence[downloads.Answer] = results.raw_answers if raw else given
        rows = [downloads.prediction_record(info, answer, names) for answer in answers]
        return downloads.prediction_columns(info), rows
