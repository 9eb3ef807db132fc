"""A dataset's runs: training, scoring outside answers, and listing them."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from db.errors import UserError
from engine.analysis.results.outside import describe_unscored
from engine.api.arguments import PathLike, as_names, as_path
from engine.api.dataset.base import DatasetBase
from engine.api.frames import frame
from engine.api.reports import ShapeStudy
from engine.api.run import Run
from engine.api.scoring import Scored
from engine.datasets.intake.sources.files import on_disk
from engine.datasets.readings.rounds import list_rounds
from engine.inference.learning.retraining import teach_and_train
from engine.operations.jobs.supervisor import wait_for
from engine.platform.jobs import queue
from engine.training.launch import start_grid, start_run
from engine.training.outside.launch import Scoring, score_reader, score_sheet
from engine.training.outside.sheet import ScoreChoices
from engine.training.recipes import DEFAULT_RECIPE, RunRequest
from engine.training.records import RunInfo, list_runs
from engine.training.shapes import PAPER_EPOCHS, ShapeOptions, ShapeResult, queue_shape_study

if TYPE_CHECKING:
    import pandas as pd

RUN_COLUMNS = ("run", "recipe", "state", "name", "note", "in_use", "title", "description")


class Training(DatasetBase):
    def train(
        self,
        recipe: str = DEFAULT_RECIPE,
        *,
        classes: Sequence[str] = (),
        positive: str | None = None,
        seed: int = 0,
        **settings: Any,
    ) -> Run:
        """Train a model, test it in folds, and wait. Any other keyword is a recipe's setting."""
        return self.carry_out(RunRequest(recipe, as_names(classes), positive, seed, settings))[0]

    def train_grid(
        self,
        *,
        classes: Sequence[str] = (),
        positive: str | None = None,
        seed: int = 0,
        **settings: Any,
    ) -> list[Run]:
        """Train the paper recipe with each combination that its paper compares, and wait."""
        request = RunRequest("paper", as_names(classes), positive, seed, settings)
        return self.carry_out(request, grid=True)

    def carry_out(self, request: RunRequest, *, grid: bool = False) -> list[Run]:
        """Start the runs of a request and wait for them. An interrupt cancels them all."""
        asked = (self.store, self.info, request, self._owner)
        return self._wait_for(start_grid(*asked) if grid else [start_run(*asked)])

    def learn(self, *, keep_back: bool = True) -> Run:
        """Teach it what people corrected in inspections, train as its model in use was, and wait.

        With `keep_back`, the latest few do not teach yet, and so can try the new model.
        """
        run, said = teach_and_train(self.store, self.info, self._owner, keep_back=keep_back)
        self._console.caution(*said)
        return self._wait_for([run])[0]

    def _wait_for(self, runs: Sequence[RunInfo]) -> list[Run]:
        self._console.caution(*runs[0].notes)
        try:
            with self._console.working() as progress:
                for run in runs:
                    wait_for(self.store, run.job.id, progress)
        except KeyboardInterrupt:
            for run in runs:
                queue.cancel(self.store, run.job.id)
            raise
        return [Run(self._features, self._console, run.id) for run in runs]

    def score(
        self,
        sheet: PathLike,
        *,
        columns: Mapping[str, str | None] | None = None,
        positive: str | None = None,
        threshold: float | str | None = None,
        thresholds: Mapping[str, float | str] | None = None,
        scale: int | None = None,
        encoding: str | None = None,
        name: str | None = None,
    ) -> Run:
        """Make a run of a sheet of outside scores, such as a vendor's."""
        choices = ScoreChoices(
            columns or {}, positive, threshold, thresholds or {}, scale, encoding
        )
        run = self.take_scores(sheet, choices, name).run
        self._console.caution(*describe_unscored(run.results))
        return run

    def take_scores(self, sheet: PathLike, choices: ScoreChoices, name: str | None) -> Scored:
        """Do the same, and say what became of each row and film."""
        with self._console.working():
            file = on_disk(as_path(sheet))
            scoring = score_sheet(self.store, self.info, file, choices, self._owner, name)
        return self._scored(scoring)

    def score_reader(self, reading: int, reader: str, positive: str | None = None) -> Run:
        """Make a run of one reader's answers in a shared reading."""
        if reading not in [each.id for each in list_rounds(self.store, self.info.id)]:
            raise UserError(f'"{self.name}" has no reading {reading}.')
        return self._scored(score_reader(self.store, reading, reader, positive, self._owner)).run

    def _scored(self, scoring: Scoring) -> Scored:
        runs = [Run(self._features, self._console, run.id) for run in scoring.runs]
        self._console.caution(*scoring.runs[0].notes)
        return Scored(runs, scoring.unused)

    def runs(self) -> "pd.DataFrame":
        """List its runs, the newest first."""
        runs = list_runs(self.store, self.info)
        rows = (
            (r.id, r.recipe, r.job.state, r.name, r.remark, r.in_use, r.title, r.description)
            for r in runs
        )
        return frame((dict(zip(RUN_COLUMNS, row, strict=True)) for row in rows), RUN_COLUMNS)

    def study_shapes(
        self, masks: PathLike | None = None, *, epochs: int = PAPER_EPOCHS, search: bool = False
    ) -> ShapeStudy:
        """Train and score the paper recipe's shape autoencoder, on its masks or an .npz file's."""
        with self._console.working() as progress:
            options = ShapeOptions(epochs=epochs, search=search)
            data = as_path(masks).read_bytes() if masks else None
            job_id = queue_shape_study(self.store, self.info, options, data)
            return ShapeStudy(wait_for(self.store, job_id, progress).result_as(ShapeResult))
