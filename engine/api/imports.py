"""An import from start to end, in this process."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from db.errors import UserError
from db.workspace import Workspace as Store
from engine.api.arguments import one_of
from engine.api.outcome import Receipt
from engine.basics.progress import Progress
from engine.basics.wording import counted, listed
from engine.datasets.curation.datasets import dataset_named, ensure_dataset
from engine.datasets.intake.entries import Remark
from engine.datasets.intake.importer import import_now
from engine.datasets.intake.labels.headers import HEADERS
from engine.datasets.intake.labels.sheets import SheetChoices
from engine.datasets.intake.paths.folders import Meaning
from engine.datasets.intake.plan import LAYOUTS, ImportOptions, Plan
from engine.datasets.intake.planner import plan_import
from engine.datasets.intake.prepare import look_at
from engine.datasets.intake.report import ImportReport
from engine.datasets.intake.samples import draw_samples, side_by_side
from engine.datasets.intake.sources.files import gather, on_disk
from engine.datasets.intake.summary import Summary, summarise
from engine.datasets.intake.updates import Updates, plan_updates

CLASSES_NAMED, REASONS_GIVEN = 50, 3


@dataclass(frozen=True)
class Given:
    paths: Sequence[Path]
    labels: Path | None
    masks: Path | None


@dataclass(frozen=True, repr=False)
class Imported(Receipt):
    added: int
    duplicates: int
    updated: int
    skipped: list[Remark]  # with the rows that have no file
    conflicts: list[Remark]
    flagged: list[Remark]
    unlisted: list[str]  # files without a row
    classes: dict[str, int]
    columns: dict[str, str]
    notes: list[str]
    layout: str
    images: int  # that were understood to be there
    patients: int
    sources: dict[str, int]
    test_images: int
    tables: int
    dry_run: bool


def sheet_choices(
    columns: Mapping[str, str | None],
    keep: Sequence[str],
    classes: Mapping[str, str | None],
    findings: bool | None = None,
    separator: str | None = None,
    encoding: str | None = None,
) -> SheetChoices:
    if unknown := sorted(columns.keys() - HEADERS.keys()):
        raise UserError(f'A column can be the {" or ".join(HEADERS)}, but not "{unknown[0]}".')
    # A DataFrame gives labels such as 0 and 1 as numbers.
    named = {str(label): name and str(name) for label, name in classes.items()}
    if separator and findings is False:
        raise UserError("A separator stands between findings, so a film cannot have one class.")
    lists = {"findings": findings, "separator": separator or None, "encoding": encoding}
    return SheetChoices.model_validate({"columns": columns, "keep": keep, "classes": named} | lists)


def folder_meanings(folders: str | Sequence[str]) -> tuple[Meaning, ...]:
    words = re.findall(r"[^\s,/\\]+", folders) if isinstance(folders, str) else folders
    return tuple(one_of(Meaning, word.casefold()) for word in words)


def import_files(
    store: Store,
    name: str,
    given: Given,
    options: ImportOptions,
    progress: Progress,
    *,
    dry_run: bool = False,
    preview: Path | None = None,
) -> Imported:
    """Import into the dataset of this name. A new one is created only if anything can go in."""
    kind, existing = options.kind, dataset_named(store, name)
    options = options.for_dataset(store, existing)
    plan = _planned(given, options)
    updates = plan_updates(store, existing, plan, overwrite=options.overwrite)
    plan.notes += updates.notes
    if not updates.size:
        _require_an_image(plan, updates, options, decode=dry_run or not existing)
    if preview:
        _write_preview(plan, options, preview)
    if dry_run:
        skipped, unlisted = [*plan.skipped, *updates.skipped], [*plan.unlisted, *updates.unlisted]
        report = ImportReport(
            0, 0, 0, skipped, updates.conflicts, [], updates.missing, unlisted, None
        )
        changing = f" It would update {counted(updates.size, 'image')}." if updates.size else ""
        outcome = f"Nothing was imported, as this is a dry run.{changing}"
    else:
        dataset = ensure_dataset(store, name, kind, store.owner_id)
        report = import_now(store, dataset, plan, options, store.owner_id, progress, updates)
        if report.did_nothing:
            _fail([*report.skipped, *report.missing])
        outcome = report.sentence
    summary = summarise(plan, options)
    return Imported(
        added=report.added,
        duplicates=report.duplicates,
        updated=report.updated,
        skipped=report.skipped + report.missing,
        conflicts=report.conflicts,
        flagged=report.flagged,
        unlisted=report.unlisted,
        classes=summary.classes,
        columns={word: header for sheet in plan.sheets for word, header in sheet.columns.items()},
        notes=plan.notes,
        layout=summary.layout,
        images=summary.images,
        patients=summary.patients,
        sources=summary.sources,
        test_images=summary.test_images,
        tables=summary.tables,
        dry_run=dry_run,
        sentences=[outcome, *_sentences(plan, summary, report)],
    )


def _planned(given: Given, options: ImportOptions) -> Plan:
    if options.layout and options.layout not in LAYOUTS:
        raise UserError(f'A layout is one of {", ".join(LAYOUTS)}, but not "{options.layout}".')
    if options.tables and options.singles:
        raise UserError("Photos are either tables or singles: give only one of the two.")
    encoding = options.sheet.encoding
    # YOLO's own tools take data.yaml for the dataset around it.
    paths = [p.parent if p.suffix in (".yaml", ".yml") and p.is_file() else p for p in given.paths]
    plan = plan_import(
        gather(paths, encoding=encoding),
        options,
        on_disk(given.labels) if given.labels else None,
        gather([given.masks] if given.masks else [], encoding=encoding),
    )
    if plan.question:
        raise UserError(plan.question)
    return plan


def _require_an_image(
    plan: Plan, updates: Updates, options: ImportOptions, *, decode: bool
) -> None:
    """Fail unless there is an image. With `decode`, it must also be one that can be read."""
    faults = []
    for entry in plan.entries:
        try:
            if decode and options.traits:
                look_at(entry, options.traits)
        except UserError as error:
            faults.append(Remark(entry.file.name, str(error)))
        else:
            return
    _fail([*faults, *plan.skipped, *updates.skipped, *updates.missing])


def _fail(remarks: Sequence[Remark]) -> NoReturn:
    """Give each reason why nothing went in, with the first file that has it."""
    firsts = {remark.reason: remark.file for remark in reversed(remarks)}
    reasons = list(dict.fromkeys(remark.reason for remark in remarks))[:REASONS_GIVEN]
    said = (f"{firsts[reason]}: {reason}" for reason in reasons)
    raise UserError(" ".join(["No image was found to import.", *said]))


def _write_preview(plan: Plan, options: ImportOptions, path: Path) -> None:
    if options.traits is None:
        raise UserError("To draw a preview for a new dataset, give its kind.")
    try:
        with path.open("xb") as file:
            side_by_side(draw_samples(plan, options.traits)).save(file, "PNG")
    except OSError as error:
        raise UserError(f"The preview cannot be written to {path}: {error.strerror}.") from error


def _sentences(plan: Plan, summary: Summary, report: ImportReport) -> Iterator[str]:
    if plan.entries:
        yield from summary.sentences()
    if summary.classes and not plan.has_findings:
        named = [f"{name} ({count:,})" for name, count in summary.classes.items()]
        yield f"Classes: {listed(named, CLASSES_NAMED)}."
    for sheet in plan.sheets:
        if not sheet.fault:
            read = ", ".join(f'{word} from "{name}"' for word, name in sheet.columns.items())
            yield f"{sheet.name}: {read}."
    if plan.has_findings and (counts := plan.class_counts.most_common()):
        present = ", ".join(f"{name} {count:,}" for name, count in counts)
        yield f"{counted(len(counts), 'finding')}, with the films that have each: {present}."
    yield from plan.notes
    remarks = {
        "Skipped": report.skipped,
        "Conflicts": report.conflicts,
        "Flagged": report.flagged,
        "Rows without a file": report.missing,
    }
    lists = {title: [f"{r.file}: {r.reason}" for r in each] for title, each in remarks.items()}
    for title, lines in (lists | {"Files without a row": report.unlisted}).items():
        if lines:
            yield f"{title} ({len(lines):,}):"
            yield from (f"  {line}" for line in lines)
