"""Works out what an import would bring in, without opening an image or changing anything."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from pydantic import BaseModel, ConfigDict

from db.errors import UserError
from db.words import Role
from engine.intake import sheets
from engine.intake.coco import read_coco
from engine.intake.entries import Entry, Skipped
from engine.intake.files import FileIndex, InputFile, identity, is_junk
from engine.intake.folders import folder_labels, in_test_folder
from engine.wording import counted, listed, tidy

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png")


class ImportOptions(BaseModel):
    model_config = ConfigDict(frozen=True)

    tables: bool = False
    role: Role | None = None  # by default tables test, and the rest teach
    label: str | None = None  # for images that get none from a sheet or a COCO file
    folder_classes: bool = True
    suggest_masks: bool = True


@dataclass
class Plan:
    entries: list[Entry] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def image_count(self) -> int:
        return len({identity(entry.file) for entry in self.entries})

    @property
    def class_counts(self) -> Counter[str]:
        return Counter(label for entry in self.entries for label in entry.labels)


def plan_import(
    files: Sequence[InputFile], options: ImportOptions, labels: InputFile | None = None
) -> Plan:
    """`labels` is a sheet about `files` alone. A sheet among `files` may also bring its own."""
    files = [
        file
        for file in files
        if not is_junk(file.name) and (labels is None or identity(file) != identity(labels))
    ]
    coco_files = [file for file in files if file.suffix == ".json"]
    sheet_files = [file for file in files if file.suffix in sheets.SUFFIXES]
    images = [file for file in files if file.suffix not in (".json", *sheets.SUFFIXES)]
    index = FileIndex(images)

    plan = Plan()
    unreadable = []
    for listing in coco_files + sheet_files:
        try:
            add = _add_coco if listing.suffix == ".json" else _add_sheet
            add(plan, listing, index, nearby=True)
        except UserError as error:
            unreadable.append(Skipped(listing.name, str(error)))
    if unreadable and len(unreadable) == len(files):
        raise UserError(f"{unreadable[0].file} cannot be imported. {unreadable[0].reason}")
    plan.skipped += unreadable
    if labels:
        try:
            _add_sheet(plan, labels, index, nearby=False)
        except UserError as error:
            raise UserError(f"{labels.name} cannot be used. {error}") from error

    # Where a listing gives the labels, folders are just where the files lie.
    has_listing = labels is not None or len(unreadable) < len(coco_files + sheet_files)
    described = {identity(entry.file) for entry in plan.entries}
    rest = [file for file in images if identity(file) not in described]
    use_folders = options.folder_classes and not (has_listing or options.tables or options.label)
    _add_unlisted(plan, rest, use_folders)
    if has_listing and (unlisted := [f.name for f in rest if f.suffix in IMAGE_SUFFIXES]):
        plan.notes.append(
            f"No row or COCO entry for {counted(len(unlisted), 'image')}: {listed(unlisted, 3)}."
        )
    plan.entries = _in_one_spelling(_with_options(entry, options) for entry in plan.entries)
    return plan


def _add_coco(plan: Plan, listing: InputFile, index: FileIndex, nearby: bool) -> None:
    images = read_coco(listing.read())
    sizes = [len(image.annotations) for image in images if image.annotations]
    # Decided for the whole file: a table with one object on it is still a table.
    tables = sum(size > 1 for size in sizes) > len(sizes) / 2
    for image in images:
        try:
            file = index.find(image.name, listing, nearby=nearby)
        except UserError as error:
            plan.skipped.append(Skipped(image.name, str(error)))
            continue
        index.add(file)
        plan.entries.append(
            Entry(file, annotations=image.annotations, annotated_size=image.size, is_table=tables)
        )


def _add_sheet(plan: Plan, listing: InputFile, index: FileIndex, nearby: bool) -> None:
    sheet = sheets.read_sheet(listing.read())
    if missing := [word for word in ("label", "patient") if word not in sheet.columns]:
        plan.notes.append(f"{listing.name} has no {' and no '.join(missing)} column.")
    rows: dict[Hashable, list[tuple[InputFile, sheets.Row]]] = defaultdict(list)
    for row in sheet.rows:
        try:
            if row.file is None:
                raise UserError("The row names no file.")
            file = index.find(row.file, listing, nearby=nearby)
            rows[identity(file)].append((file, row))
        except UserError as error:
            plan.skipped.append(Skipped(row.file or f"{listing.name}, line {row.line}", str(error)))
    for (file, row), *repeats in rows.values():
        if other := next((other for _, other in repeats if other != row), None):
            reason = f"Lines {row.line} and {other.line} of the sheet disagree about it."
            plan.entries.append(Entry(file, refusal=reason))
        else:
            plan.entries.append(Entry(file, row.label, row.patient, row.source, row.view))


def _add_unlisted(plan: Plan, files: Sequence[InputFile], use_folders: bool) -> None:
    # Other files are tried too, since only their content can tell, but they name no class.
    names = [file.name for file in files if file.suffix in IMAGE_SUFFIXES]
    labels = dict(zip(names, folder_labels(names), strict=True)) if use_folders else {}
    for file in files:
        is_test = use_folders and in_test_folder(file.name)
        plan.entries.append(Entry(file, labels.get(file.name), is_test=is_test))


def _with_options(entry: Entry, options: ImportOptions) -> Entry:
    fallback = tidy(options.label) if options.label and not entry.annotations else None
    return replace(entry, label=entry.label or fallback, is_table=entry.is_table or options.tables)


def _in_one_spelling(entries: Iterable[Entry]) -> list[Entry]:
    """ "COVID" and "covid" are one class, under whichever spelling is the commoner."""
    entries = list(entries)
    for column in ("label", "source", "view"):
        spellings = Counter(filter(None, (getattr(entry, column) for entry in entries)))
        usual = {text.casefold(): text for text, _ in reversed(spellings.most_common())}
        entries = [
            replace(entry, **{column: usual[text.casefold()]})
            if (text := getattr(entry, column))
            else entry
            for entry in entries
        ]
    return entries
