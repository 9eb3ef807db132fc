"""A dataset's images: bringing them in, reading and labelling them, and exporting them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from db.errors import UserError
from db.words import ExportFormat, Role
from engine.api import objects
from engine.api.arguments import PathLike, as_names, as_path, one_of
from engine.api.burned_in import BurnedIn, decide_on_text
from engine.api.dataset.base import DatasetBase
from engine.api.imports import Given, Imported, folder_meanings, import_files, sheet_choices
from engine.api.outcome import Exported, Segmented
from engine.api.reports import Audit
from engine.basics.wording import counted
from engine.datasets.curation.findings import State
from engine.datasets.curation.labels import set_label
from engine.datasets.curation.mask_jobs import SearchResult, queue_search
from engine.datasets.export.contents import read_contents
from engine.datasets.export.writing import write_folder
from engine.datasets.intake.plan import ImportOptions
from engine.ml.arrays import Bitmap, Pixels
from engine.ml.networks.registry import DEFAULT_BACKBONE, FROZEN
from engine.ml.segmenters.registry import DEFAULT_SEGMENTER
from engine.operations.current_check import current_check
from engine.operations.jobs.supervisor import wait_for
from engine.platform.people.events import note_export

if TYPE_CHECKING:
    import pandas as pd


class Contents(DatasetBase):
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
                columns or {}, as_names(keep), classes or {}, findings, separator, encoding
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

    def burned_in(self, *, black_out: Sequence[str] = (), clear: Sequence[str] = ()) -> BurnedIn:
        """List the images held back for text in their pixels, after deciding on the files named."""
        with self._console.working() as progress:
            decided = as_names(black_out), as_names(clear)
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
