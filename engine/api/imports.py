"""An import from start to end, in this process."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from db.errors import UserError
from db.workspace import Workspace as Store
from engine.api.outcome import Receipt
from engine.basics.progress import Progress
from engine.basics.wording import counted
from engine.datasets.curation.datasets import dataset_named, ensure_dataset
from engine.datasets.intake.entries import Remark
from engine.datasets.intake.importer import import_now
from engine.datasets.intake.labels.sheets import HEADERS, SheetChoices
from engine.datasets.intake.plan import ImportOptions, Plan
from engine.datasets.intake.planner import plan_import
from engine.datasets.intake.report import ImportReport
from engine.datasets.intake.sources.files import gather, on_disk
from engine.datasets.intake.updates import plan_updates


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


def sheet_choices(
    columns: Mapping[str, str | None],
    keep: Sequence[str],
    classes: Mapping[str, str | None],
    findings: bool | None = None,
    separator: str | None = None,
) -> SheetChoices:
    if unknown := sorted(columns.keys() - HEADERS.keys()):
        raise UserError(f'A column can be the {" or ".join(HEADERS)}, but not "{unknown[0]}".')
    # A DataFrame gives labels such as 0 and 1 as numbers.
    named = {str(label): name and str(name) for label, name in classes.items()}
    if separator and findings is False:
        raise UserError("A separator stands between findings, so a film cannot have one class.")
    lists = {"findings": findings, "separator": separator or None}
    return SheetChoices.model_validate({"columns": columns, "keep": keep, "classes": named} | lists)


def import_files(
    store: Store,
    name: str,
    paths: Sequence[Path],
    labels: Path | None,
    masks: Path | None,
    options: ImportOptions,
    progress: Progress,
) -> Imported:
    """Import into the dataset of this name. A new one is created only if anything can go in."""
    kind, existing = options.kind, dataset_named(store, name)
    options = options.for_dataset(store, existing)
    plan = plan_import(
        gather(paths),
        options,
        on_disk(labels) if labels else None,
        gather([masks] if masks else []),
    )
    updates = plan_updates(store, existing, plan, overwrite=options.overwrite)
    if not (plan.entries or updates.size):
        first = next(iter([*plan.skipped, *updates.skipped, *updates.missing]), None)
        why = f" {first.file}: {first.reason}" if first else ""
        raise UserError(f"No image was found to import.{why}")
    plan.notes += updates.notes
    dataset = ensure_dataset(store, name, kind, store.owner_id)
    report = import_now(store, dataset, plan, options, store.owner_id, progress)
    return Imported(
        added=report.added,
        duplicates=report.duplicates,
        updated=report.updated,
        skipped=report.skipped + report.missing,
        conflicts=report.conflicts,
        flagged=report.flagged,
        unlisted=report.unlisted,
        classes=dict(sorted(plan.class_counts.items())),
        columns={word: header for sheet in plan.sheets for word, header in sheet.columns.items()},
        notes=plan.notes,
        sentences=list(_sentences(plan, report)),
    )


def _sentences(plan: Plan, report: ImportReport) -> Iterator[str]:
    yield report.sentence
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
