"""A workspace: finding its datasets and runs, and looking after the whole."""

from collections.abc import Callable
from dataclasses import asdict
from datetime import date
from typing import TYPE_CHECKING, Self

from db.errors import UserError
from db.words import EventKind, Kind, Role
from db.workspace import Workspace as Store
from engine.analysis.comparing.runs import compare_runs
from engine.api.arguments import PathLike, as_path, one_of, workspace_folder
from engine.api.console import Console, user_errors
from engine.api.dataset import Dataset
from engine.api.frames import frame
from engine.api.inspections import PhotosKept
from engine.api.outcome import BackedUp, Erased, Restored, Verified
from engine.api.people import People
from engine.api.readings import SharedReading
from engine.api.reports import Compared
from engine.api.run import Run
from engine.basics.wording import counted, listed
from engine.datasets.curation import datasets
from engine.datasets.curation.namesakes import one_person
from engine.datasets.curation.patients import find_patient, patient_code
from engine.datasets.readings.rounds import load_round
from engine.inference.inspections.deleting import set_photo_days
from engine.inference.portable import import_model, read_model_file
from engine.operations import erasure, verifying
from engine.operations.backups import restore_backup, write_backup
from engine.platform.people.accounts import list_accounts
from engine.platform.people.events import LogFilter, log_rows
from engine.training.features import FeatureStore
from engine.training.records import find_model

if TYPE_CHECKING:
    import pandas as pd

DATASET_COLUMNS = ("name", "kind", "images", "tables", "test_images", "objects", "labelled")
LOG_COLUMNS = ("When", "Who", "Kind", "Dataset", "What")
NOBODY = "No image has that patient id or accession number: check it, leading zeros included."


def open(folder: PathLike | None = None, *, quiet: bool = False) -> "Workspace":
    """Open the workspace in a folder, or create it. By default, it is the command's own."""
    with user_errors():
        return Workspace(Store(workspace_folder(folder)), quiet=quiet)


def restore(file: PathLike, folder: PathLike | None = None, *, quiet: bool = False) -> Restored:
    """Bring a backup back into a new or empty folder. What it could not bring is in `lacks`."""
    with Console(quiet).working() as progress:
        restore_backup(as_path(file), workspace_folder(folder), progress)
        with open(folder) as workspace:
            lacks = verifying.verify(workspace.store, progress).problems
    root = workspace.store.root
    return Restored(str(root), lacks, sentences=lacks or [f"Restored the workspace {root}."])


class Workspace:
    """One folder that holds everything. A server may be running on it meanwhile, or not."""

    def __init__(self, store: Store, *, quiet: bool = False) -> None:
        self.store, self.people = store, People(store)
        self._features, self._console = FeatureStore(store), Console(quiet)

    def __repr__(self) -> str:
        names = [f'"{each.name}"' for each in datasets.list_datasets(self.store)]
        return f"<Workspace {self.store.root}: {listed(names or ['no dataset'])}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.store.db.close()

    def dataset(self, name: str, kind: str | None = None, *, lazily: bool = False) -> Dataset:
        """Find a dataset. Given its kind, create it if need be: at once, or at its first `add`."""
        wanted = one_of(Kind, kind) if kind else None
        if wanted and not lazily:
            name = datasets.ensure_dataset(self.store, name, wanted, self.store.owner_id).name
        elif not lazily:
            name = datasets.find_dataset(self.store, name).name
        return Dataset(self._features, self._console, name, wanted)

    def datasets(self) -> "pd.DataFrame":
        """List the datasets, with their counts."""
        every = datasets.list_datasets(self.store)
        rows = (asdict(each) | asdict(datasets.count_contents(self.store, each)) for each in every)
        return frame(rows, DATASET_COLUMNS)

    def run(self, run: int | str) -> Run:
        """Find a run by its number, or a dataset's model in use by the dataset's name."""
        return Run(self._features, self._console, find_model(self.store, str(run)).id)

    def reading(self, number: int) -> SharedReading:
        """Find a shared reading by its number."""
        return SharedReading(self.store, load_round(self.store, number).info.id)

    def compare(self, *runs: Run | int, on: str | None = None) -> Compared:
        """Compare runs on the objects that they share: `test` ones, or held-out `teach` ones."""
        results = [(run if isinstance(run, Run) else self.run(run)).results for run in runs]
        return Compared(compare_runs(results, one_of(Role, on) if on else None))

    def load_model(self, file: PathLike, dataset: str | None = None) -> Run:
        """Load an exported model as a run without results, by default into its own dataset."""
        with user_errors():
            data = read_model_file(as_path(file))
            return self.run(import_model(self.store, data, dataset, self.store.owner_id).id)

    def log(
        self,
        *,
        kind: str | None = None,
        user: str | None = None,
        dataset: str | None = None,
        since: date | None = None,
        until: date | None = None,
    ) -> "pd.DataFrame":
        """Give the audit log, the latest entry first. Both days are included."""
        wanted = log_filter(self.store, kind, user, dataset, since, until)
        return frame(log_rows(self.store, wanted), LOG_COLUMNS)

    def erase(
        self,
        patient_id: str,
        *,
        which: int | None = None,
        confirm: bool | Callable[[str], bool] = False,
    ) -> Erased:
        """Erase a patient's images from every dataset, for good. An accession number will do.

        `confirm` is True, or a function that is told what would be erased and agrees or not.
        Where several people have the id, the error lists them, and `which` is one's number.
        """
        code = one_person(self.store, patient_code(self.store, str(patient_id)), which)
        patient = find_patient(self.store, code)
        if not patient.image_ids:
            notes = erasure.finish_erasure(self.store)  # an earlier try may have been killed
            raise UserError(" ".join([NOBODY, *notes, *erasure.unended_imports(self.store)]))
        asked = f"This patient has {patient.description}. Waiting imports will be stopped."
        if not (confirm(asked) if callable(confirm) else confirm):
            raise UserError(f"{asked} Nothing was erased: to do so, give confirm=True.")
        with user_errors():
            notes = erasure.erase_patient(self.store, patient, self.store.owner_id)
        return Erased(len(patient.image_ids), notes, sentences=[" ".join(notes)])

    def keep_inspection_photos(self, days: int | None) -> PhotosKept:
        """Delete the photos of inspections once they are this many days old. None keeps them."""
        return PhotosKept(days, sentences=[set_photo_days(self.store, days, self.store.owner_id)])

    def backup(self, file: PathLike) -> BackedUp:
        """Write the whole workspace to one new file, while people go on working."""
        path = as_path(file)
        with self._console.working() as progress:
            lacks = write_backup(self.store, path, self.store.owner_id, progress)
        if lacks:
            self._console.caution(f"The backup lacks {counted(len(lacks), 'item')}:", *lacks)
        said = (
            f"Wrote {path}. It holds the images and their file names: keep it as safe as the "
            "workspace."
        )
        return BackedUp(str(path), path.stat().st_size, lacks, sentences=[said])

    def check(self, *, repair: bool = False) -> Verified:
        """Verify the database against the stored files, after any repair that needs no original."""
        with self._console.working() as progress:
            repairs = verifying.repair(self.store) if repair else []
            found = verifying.verify(self.store, progress)
        tried = ["There was nothing that Wardlens could repair by itself."] if repair else []
        whole = (
            f"The database, {counted(found.pictures, 'picture')} and "
            f"{counted(found.runs, 'model')} are whole."
        )
        said = [*(repairs or tried), *(found.problems or [whole]), *found.notes]
        return Verified(not found.problems, repairs, **asdict(found), sentences=said)


def log_filter(
    store: Store,
    kind: str | None,
    user: str | None,
    dataset: str | None,
    since: date | None,
    until: date | None,
) -> LogFilter:
    """Look up the names by which the audit log is narrowed."""
    ids = {each.name.casefold(): each.id for each in list_accounts(store)}
    if user and user.casefold() not in ids:
        raise UserError(f'There is no account called "{user}".')
    return LogFilter(
        one_of(EventKind, kind) if kind else None,
        ids[user.casefold()] if user else None,
        datasets.find_dataset(store, dataset).id if dataset else None,
        since,
        until,
    )
