"""A dataset: bringing images in, reading them as tables and arrays, and training on them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING, Any, TypeAlias

from db.errors import UserError
from db.words import ExportFormat, Kind, Role
from engine.analysis.results.outside import describe_unscored
from engine.api import objects
from engine.api.arguments import PathLike, as_path, one_of
from engine.api.burned_in import BurnedIn, decide_on_text
from engine.api.console import Console
from engine.api.frames import frame
from engine.api.imports import Given, Imported, folder_meanings, import_files, sheet_choices
from engine.api.inspections import (
    InspectionRecord,
    as_day,
    erase_numbered,
    find_inspections,
    sheet_items,
)
from engine.api.outcome import Erased, Exported, Segmented
from engine.api.readings import SharedReading
from engine.api.reports import Audit, ShapeStudy
from engine.api.run import Run
from engine.api.scoring import Scored
from engine.basics.wording import counted
from engine.datasets.curation import datasets
from engine.datasets.curation.findings import State
from engine.datasets.curation.labels import set_label
from engine.datasets.curation.mask_jobs import SearchResult, queue_search
from engine.datasets.export.contents import read_contents
from engine.datasets.export.writing import write_folder
from engine.datasets.intake.plan import ImportOptions
from engine.datasets.intake.sources.files import on_disk
from engine.datasets.readings.design import Design
from engine.datasets.readings.managing import start_round
from engine.datasets.readings.rounds import list_rounds
from engine.inference.inspections.records import InspectionFilter
from engine.inference.learning.retraining import teach_and_train
from engine.inference.recognition import checklists
from engine.inference.recognition.checklists import Checklist, ChecklistItem
from engine.ml.arrays import Bitmap, Pixels
from engine.ml.networks.registry import DEFAULT_BACKBONE, FROZEN
from engine.ml.segmenters.registry import DEFAULT_SEGMENTER
from engine.operations.current_check import current_check
from engine.operations.jobs.supervisor import wait_for
from engine.platform.jobs import queue
from engine.platform.people.events import note_export
from engine.training.features import FeatureStore
from engine.training.launch import start_grid, start_run
from engine.training.outside.launch import Scoring, score_reader, score_sheet
from engine.training.outside.sheet import ScoreChoices
from engine.training.recipes import DEFAULT_RECIPE, RunRequest
from engine.training.records import RunInfo, list_runs
from engine.training.shapes import PAPER_EPOCHS, ShapeOptions, ShapeResult, queue_shape_study

if TYPE_CHECKING:
    import pandas as pd

# Classes, each by itself or with its quantity.
Items: TypeAlias = Mapping[str, int] | Iterable[str | tuple[str, int]]
RUN_COLUMNS = ("run", "recipe", "state", "name", "note", "in_use", "title", "description")


class Dataset:
    """Images and classes of one kind. If it does not exist, `add` creates it as a `kind`."""

    def __init__(
        self, features: FeatureStore, console: Console, name: str, kind: Kind | None = None
    ) -> None:
        self.name, self.store, self._kind = name, features.workspace, kind
        self._features, self._console, self._owner = features, console, self.store.owner_id

    def __repr__(self) -> str:
        info = self.info
        has = datasets.count_contents(self.store, info)
        return (
            f'<Dataset "{info.name}" ({info.kind}): {counted(has.images, info.image_noun)}, '
            f"{has.labelled:,} of {counted(has.objects, 'object')} labelled>"
        )

    @property
    def info(self) -> datasets.Dataset:
        """Its `id`, `name` and `kind`."""
        return datasets.find_dataset(self.store, self.name)

    def add(
        self,
        *paths: PathLike,
        layout: str | None = None,
        tables: bool = False,
        singles: bool = False,
        role: str | None = None,
        label: str | None = None,
        labels: PathLike | None = None,
        masks: PathLike | None = None,
        columns: Mapping[str, str | None] | None = None,
        keep: Sequence[str] = (),
        classes: Mapping[str, str | None] | None = None,
        findings: bool | None = None,
        separator: str | None = None,
        folder_classes: bool | None = None,
        folders: str | Sequence[str] = (),
        patient_from: str | None = None,
        encoding: str | None = None,
        overwrite: bool = False,
        suggest_masks: bool = True,
        dry_run: bool = False,
        preview: PathLike | None = None,
    ) -> Imported:
        """Import images, folders, archives, annotations and sheets, as `wardlens import` does."""
        options = ImportOptions(
            kind=self._kind,
            layout=layout,
            tables=tables,
            singles=singles,
            role=one_of(Role, role) if role else None,
            label=label,
            folder_classes=folder_classes,
            folders=folder_meanings(folders),
            patient_from=patient_from,
            suggest_masks=suggest_masks,
            overwrite=overwrite,
            sheet=sheet_choices(
                columns or {}, _names(keep), classes or {}, findings, separator, encoding
            ),
        )
        sheet, drawn, pictures = (as_path(p) if p else None for p in (labels, masks, preview))
        given = Given([as_path(path) for path in paths], sheet, drawn)
        with self._console.working() as progress:
            return import_files(
                self.store, self.name, given, options, progress, dry_run=dry_run, preview=pictures
            )

    def objects(self) -> "pd.DataFrame":
        """Give a row for each object, labelled or not."""
        with self._console.working() as progress:
            return objects.object_table(self.store, self.info.id, progress)

    def pixels(self, object_id: int, *, crop: bool = False) -> Pixels:
        """Give an object's image, or with `crop` its box, as (height, width, 3) in 8-bit RGB."""
        return objects.pixels_of(self.store, self.info.id, object_id, crop=crop)

    def mask(self, object_id: int, *, suggested: bool = False) -> Bitmap | None:
        """Give an object's mask, as large as its image. One that nobody accepted is `suggested`."""
        return objects.mask_of(self.store, self.info.id, object_id, suggested=suggested)

    def features(self, backbone: str = DEFAULT_BACKBONE) -> "pd.DataFrame":
        """Give a frozen network's features, with a row for each object that could train or test."""
        if backbone not in FROZEN:
            raise UserError(f'Give {" or ".join(FROZEN)} in place of "{backbone}".')
        features = self._features.using(FROZEN[backbone])
        with self._console.working() as progress:
            return objects.feature_table(features, self.info.id, progress)

    def label(
        self, object_ids: Iterable[int], name: str | None, state: str | None = State.PRESENT
    ) -> None:
        """Give objects a class, or with None take theirs away. The history can undo it.

        Among findings, set one to present, absent or uncertain, or with None to not read.
        """
        ids, said = [int(key) for key in object_ids], one_of(State, state) if state else None
        set_label(self.store, self.info.id, ids, name, self._owner, said)

    def segment(self, segmenter: str = DEFAULT_SEGMENTER, *, accept: bool = False) -> Segmented:
        """Suggest masks where there are none, and with `accept` accept all of them unseen."""
        job_id = queue_search(self.store, self.info, segmenter, self._owner, accept=accept)
        with self._console.working() as progress:
            counts = wait_for(self.store, job_id, progress).result_as(SearchResult)
        masks = f"{counted(counts.suggested, 'mask')}, {counts.doubtful:,} of them doubtful"
        said = [f"Accepted {masks}." if accept else f"Waiting on the Annotate page: {masks}."]
        if counts.not_found:
            photos = counted(counts.not_found, "photo")
            said.append(f"Nothing was found on {photos}: draw a box on each in Annotate.")
        return Segmented(**counts.model_dump(), sentences=said)

    def audit(self) -> Audit:
        """Check it for what could make a score untrue."""
        with self._console.working() as progress:
            return Audit(self.store, current_check(self.store, self.info, progress))

    def start_reading(
        self,
        readers: Sequence[str],
        *,
        each: int | None = None,
        sample: int | None = None,
        by: Sequence[str] = (),
        equal: bool = False,
        with_labels: bool = False,
        adjudicator: str | None = None,
        classes: Sequence[str] = (),
        seed: int | None = None,
    ) -> SharedReading:
        """Share its objects, or a `sample` stratified `by` some details, among blind readers."""
        drawing: dict[str, Any] = {"size": sample, "by": _names(by), "equal": equal, "seed": seed}
        design = Design(readers=_names(readers), each=each, with_labels=with_labels, **drawing)
        key = start_round(
            self.store,
            self.info,
            design,
            self._owner,
            adjudicator=adjudicator,
            classes=_names(classes),
        )
        return SharedReading(self.store, key)

    def readings(self) -> list[SharedReading]:
        """List its shared readings, the newest first."""
        return [
            SharedReading(self.store, each.id) for each in list_rounds(self.store, self.info.id)
        ]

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
        return self.carry_out(RunRequest(recipe, _names(classes), positive, seed, settings))[0]

    def train_grid(
        self,
        *,
        classes: Sequence[str] = (),
        positive: str | None = None,
        seed: int = 0,
        **settings: Any,
    ) -> list[Run]:
        """Train the paper recipe with each combination that its paper compares, and wait."""
        request = RunRequest("paper", _names(classes), positive, seed, settings)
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
        if reading not in [each.id for each in self.readings()]:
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

    def checklist(
        self,
        name: str,
        items: Items = (),
        *,
        critical: Items = (),
        sheet: PathLike | None = None,
        places: Sequence[str] | None = None,
        every_days: int | None = None,
    ) -> Checklist:
        """Give the checklist of this name. With anything more, first define or change it."""
        given = _items(critical, critical=True) + _items(items, critical=False)
        given += sheet_items(self.store, self.info, sheet) if sheet else []
        if given or places is not None or every_days is not None:
            earlier = checklists.checklist_named(self.store, self.info, name)
            checklists.save_checklist(
                self.store,
                self.info,
                name,
                given or (earlier.items if earlier else []),
                self._owner,
                earlier,
                places=places and _names(places),
                every_days=every_days,
            )
        return checklists.find_checklist(self.store, self.info, name)

    def checklists(self) -> "pd.DataFrame":
        """Give a row for each item of each checklist."""
        columns = ("checklist", "item", "quantity", "critical")
        rows = (
            (each.name, item.name, item.quantity, item.critical)
            for each in checklists.list_checklists(self.store, self.info)
            for item in each.items
        )
        return frame((dict(zip(columns, row, strict=True)) for row in rows), columns)

    def inspections(
        self,
        *,
        checklist: str | None = None,
        place: str | None = None,
        since: date | str | None = None,
        until: date | str | None = None,
        practice: bool = False,
        csv: PathLike | None = None,
    ) -> list[InspectionRecord]:
        """List its inspections, the latest first. `csv` also gets a row for each of their items."""
        of = checklists.find_checklist(self.store, self.info, checklist).id if checklist else None
        wanted = InspectionFilter(self.info.id, practice, of, place, as_day(since), as_day(until))
        return find_inspections(self.store, wanted, csv)

    def erase_inspection(
        self,
        number: int,
        *,
        photos_only: bool = False,
        confirm: bool | Callable[[str], bool] = False,
    ) -> Erased:
        """Erase an inspection, or only its photos, for good. `confirm` is as for a patient."""
        return erase_numbered(
            self.store, self.info.id, number, photos_only=photos_only, confirm=confirm
        )

    def burned_in(self, *, black_out: Sequence[str] = (), clear: Sequence[str] = ()) -> BurnedIn:
        """List the images held back for text in their pixels, after deciding on the files named."""
        with self._console.working() as progress:
            decided = _names(black_out), _names(clear)
            return decide_on_text(self.store, self.info.id, *decided, progress)

    def export(
        self,
        folder: PathLike,
        format: str = ExportFormat.COCO,
        *,
        original_names: bool = False,
        with_burned_in: bool = False,
    ) -> Exported:
        """Write its images, labels, masks, groups and folds to a new or empty folder."""
        form, info = one_of(ExportFormat, format), self.info
        with self._console.working() as progress:
            contents = read_contents(
                self.store,
                info,
                original_names=original_names,
                with_burned_in=with_burned_in,
                progress=progress,
            )
            note_export(self.store, self._owner, contents.describe(form), info.id)
            write_folder(self.store, contents, form, as_path(folder), progress)
        if contents.held_back:
            self._console.caution(
                f"Held back {counted(contents.held_back, 'image')} for burned-in text: "
                "`wardlens burned-in` lists them. Decide on each in the editor, or add "
                "--with-burned-in."
            )
        said = f"Exported {counted(len(contents.images), 'image')} to {folder}."
        return Exported(len(contents.images), contents.held_back, sentences=[said])


def _names(names: Sequence[str]) -> tuple[str, ...]:
    """One name by itself is no list of its letters."""
    return (names,) if isinstance(names, str) else tuple(names)


def _items(items: Items, *, critical: bool) -> list[ChecklistItem]:
    given: Iterable[Any] = [items] if isinstance(items, str) else items
    given = given.items() if isinstance(given, Mapping) else given
    pairs = ((each, 1) if isinstance(each, str) else each for each in given)
    return [ChecklistItem(name, int(quantity), critical) for name, quantity in pairs]
