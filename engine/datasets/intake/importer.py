"""Carries out an import. Stopped at any moment, it leaves whole images only, and can go on."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count

from PIL import Image
from sqlalchemy import select
from sqlalchemy.orm import Session

from db.errors import UserError
from db.tables import Action, Import, ImportedFile
from db.words import Outcome
from db.workspace import Workspace
from engine.basics.batches import in_batches
from engine.basics.progress import Progress, silent
from engine.datasets.curation.catalogue import catalogue_of
from engine.datasets.curation.datasets import Dataset, get_dataset, set_has_findings
from engine.datasets.curation.history import Recorder
from engine.datasets.curation.mask_jobs import queue_search_if_needed
from engine.datasets.intake.entries import Remark
from engine.datasets.intake.people import tell_apart
from engine.datasets.intake.plan import ImportOptions, LooseDrawing, Plan
from engine.datasets.intake.prepare import PreparedImage, outlines_of, prepare_all
from engine.datasets.intake.record import Registrar
from engine.datasets.intake.report import REPAIRED, ImportReport, read_report
from engine.datasets.intake.revision import held_images
from engine.datasets.intake.updates import StoredFrame, Updates, plan_updates

# Small enough that someone labelling meanwhile waits a few hundredths of a second at most.
FILES_A_TRANSACTION = 128
ROWS_A_TRANSACTION = 256


def import_now(
    workspace: Workspace,
    dataset: Dataset,
    plan: Plan,
    options: ImportOptions,
    user_id: int,
    progress: Progress = silent,
    updates: Updates | None = None,
) -> ImportReport:
    """Import in this process, for a caller that waits."""
    with workspace.db.write() as session:
        import_id = begin_import(session, dataset, options, user_id).id
    return carry_out(workspace, import_id, plan, progress, updates)


def begin_import(
    session: Session, dataset: Dataset, options: ImportOptions, user_id: int
) -> Import:
    if options.tables and not dataset.traits.has_tables:
        raise UserError(f'"{dataset.name}" holds {dataset.kind}s, so it cannot take table photos.')
    # What shaped the plan quotes the user's files, and is not needed again.
    kept = options.model_dump(mode="json", exclude={"sheet", "label"})
    row = Import(dataset_id=dataset.id, user_id=user_id, options=kept)
    session.add(row)
    session.flush()
    return row


def carry_out(
    workspace: Workspace,
    import_id: int,
    plan: Plan,
    progress: Progress,
    updates: Updates | None = None,
) -> ImportReport:
    """Do a begun import. Called again, it passes over the files that it has dealt with.

    `updates` spares planning them again, if the caller has just done so.
    """
    if plan.has_findings:
        with workspace.db.write() as session:
            set_has_findings(session, session.get_one(Import, import_id).dataset_id, True)
    work = _Work(workspace, import_id, plan)
    work.enter_files(progress)
    updates = updates or plan_updates(
        workspace, work.dataset, plan, overwrite=work.options.overwrite
    )
    work.update(updates, progress)
    report = work.finish(updates)
    catalogue_of(workspace, work.dataset.id)  # so that no page has to read a large import
    progress("Importing images", 1)
    return report


class _Work:
    def __init__(self, workspace: Workspace, import_id: int, plan: Plan) -> None:
        self._workspace, self._import_id, self._plan = workspace, import_id, plan
        with workspace.db.read() as session:
            row = session.get_one(Import, import_id)
            self.dataset = get_dataset(session, row.dataset_id)
            query = select(ImportedFile).filter_by(import_id=import_id).order_by(ImportedFile.id)
            self._earlier = session.scalars(query).all()
        self.options = ImportOptions.model_validate(row.options)
        self._user_id = row.user_id
        self._outcomes: dict[int, Outcome] = {}  # by image, so that nothing is counted twice
        self._repeats = 0  # files that came twice in this import
        for file in self._earlier:
            if file.image_id:
                self._count(file.image_id, file.outcome)
        self._entered: set[int] = set()  # the images of this attempt's files

    def enter_files(self, progress: Progress) -> None:
        entries = self._plan.entries
        names = Counter(entry.file.name for entry in entries)
        done = {file.name for file in self._earlier if names[file.name] == 1}
        waiting = [entry for entry in entries if entry.file.name not in done]
        places = count(len(done))
        batches = prepare_all(
            self._workspace,
            in_batches(waiting, FILES_A_TRANSACTION),
            self.dataset.traits,
            self.options.role,
        )
        with closing(batches):
            for batch in batches:
                files = []
                for file in batch:
                    progress("Importing images", next(places) / len(entries))
                    files.append(file)
                self._enter(files)

    def update(self, updates: Updates, progress: Progress) -> None:
        for number, ids in enumerate(in_batches(updates.rows, ROWS_A_TRANSACTION)):
            progress("Updating labels", number * ROWS_A_TRANSACTION / len(updates.rows))
            with self._registrar() as (session, registrar):
                for image in held_images(session, self.dataset.id, ids):
                    row = updates.rows[image.row.id]
                    label = row.findings or row.label
                    with _skipping(registrar, image.name):
                        self._count(image.row.id, registrar.revise(image, label, row))
        for number, (image_id, loose) in enumerate(updates.drawings):
            progress("Importing masks", number / len(updates.drawings))
            try:
                self._draw(image_id, loose)
            except UserError as error:
                updates.skipped.append(Remark(loose.file, str(error)))

    def finish(self, updates: Updates) -> ImportReport:
        plan = self._plan
        with self._registrar() as (_, registrar):
            revised = (row.label for row in updates.rows.values() if row.label)
            registrar.remark_on_merged(sorted({*plan.class_counts, *revised}))
            for remark in (*plan.skipped, *updates.skipped):
                registrar.remark(remark.file, Outcome.SKIPPED, remark.reason)
            for remark in updates.missing:
                registrar.remark(remark.file, Outcome.MISSING, remark.reason)
            for name in (*plan.unlisted, *updates.unlisted):
                registrar.remark(name, Outcome.UNLISTED, "")
        if self.options.suggest_masks:
            queue_search_if_needed(self._workspace, self.dataset, self._user_id)
        counts = Counter(self._outcomes.values())
        with self._workspace.db.read() as session:
            return read_report(
                session,
                self._import_id,
                added=counts[Outcome.ADDED],
                duplicates=counts[Outcome.DUPLICATE] + self._repeats,
                updated=counts[Outcome.UPDATED],
            )

    def _enter(self, files: list[PreparedImage | Remark]) -> None:
        with self._registrar() as (session, registrar):
            ready = [file for file in files if isinstance(file, PreparedImage)]
            tell_apart(session, [file.columns for file in ready], self._workspace.pseudonym)
            added = registrar.enter_if_all_new(ready)
            for image_id in added or ():
                self._count(image_id, Outcome.ADDED)
                self._entered.add(image_id)
            for file in files:
                if isinstance(file, Remark):
                    registrar.remark(file.file, Outcome.SKIPPED, file.reason)
                    continue
                if file.repaired:
                    registrar.remark(file.entry.file.name, Outcome.FLAGGED, REPAIRED)
                if added is not None:
                    continue
                with _skipping(registrar, file.entry.file.name):
                    image_id, outcome = registrar.enter(file)
                    self._repeats += image_id in self._entered
                    self._count(image_id, outcome)
                    self._entered.add(image_id)

    def _draw(self, image_id: int, loose: LooseDrawing) -> None:
        with self._workspace.db.read() as session:
            if not (found := held_images(session, self.dataset.id, [image_id])):
                return  # it was deleted meanwhile
            row = found[0].row
            turn = None if row.turn is None else Image.Transpose(row.turn)
            frame = StoredFrame((row.picture.width, row.picture.height), turn)
        outlines = outlines_of(loose.drawing, None, row.layout, frame)
        with self._registrar() as (session, registrar):
            for image in held_images(session, self.dataset.id, [image_id]):
                self._count(image_id, registrar.draw(image, outlines))

    def _count(self, image_id: int, outcome: Outcome) -> None:
        if self._outcomes.get(image_id, Outcome.DUPLICATE) is Outcome.DUPLICATE:
            self._outcomes[image_id] = outcome

    @contextmanager
    def _registrar(self) -> Iterator[tuple[Session, Registrar]]:
        """Open a transaction. All those of one import are one action in the history."""
        with self._workspace.db.write() as session:
            row = session.get_one(Import, self._import_id)
            recorder = Recorder(session, self.dataset.id, self._user_id, "import")
            if row.action_id:
                recorder.action = session.get_one(Action, row.action_id)
            classes = self._plan.classes
            registrar = Registrar(self._workspace, recorder, row.id, self.options, classes)
            yield session, registrar
            registrar.save()
            row.action_id = recorder.action.id


@contextmanager
def _skipping(registrar: Registrar, name: str) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        registrar.remark(name, Outcome.SKIPPED, str(error))
