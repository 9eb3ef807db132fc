"""What an import was understood to be, for a person to check before it starts."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from db.words import Role
from engine.basics.wording import counted, listed
from engine.datasets.intake.entries import Entry
from engine.datasets.intake.paths.folders import Meaning
from engine.datasets.intake.people import count_people, marks_of
from engine.datasets.intake.plan import ImportOptions, Plan

SOURCES_NAMED = 6
LEVELS = {
    Meaning.CLASS: "classes",
    Meaning.PATIENT: "patients",
    Meaning.SOURCE: "sources",
    Meaning.VIEW: "views",
}


@dataclass(frozen=True)
class Summary:
    layout: str
    images: int
    classes: dict[str, int]
    patients: int
    without_patient: int | None  # images, where the dataset has patients
    sources: dict[str, int]
    test_images: int
    tables: int
    outlined: int  # images that bring masks or boxes
    has_findings: bool  # its classes are findings, of which a film has several

    def sentences(self) -> Iterator[str]:
        yield f"Understood as {self.layout}."
        nouns = ("finding", "findings") if self.has_findings else ("class", "classes")
        parts = [counted(len(self.classes), *nouns)]
        if self.without_patient is not None:
            parts.append(counted(self.patients, "patient"))
        parts += [counted(len(self.sources), "source"), counted(self.test_images, "test image")]
        parts += [counted(self.tables, "table")] if self.tables else []
        parts += [f"{self.outlined:,} with masks or boxes"] if self.outlined else []
        yield f"{counted(self.images, 'image')}: {listed(parts)}."
        if self.sources:
            named = [f"{name} ({count:,})" for name, count in self.sources.items()]
            yield f"Sources: {listed(named, SOURCES_NAMED)}."
        if self.without_patient:
            yield (
                f"No patient is known for {counted(self.without_patient, 'film')}, so films of one "
                "patient may fall on both sides of a split and flatter the model."
            )


def summarise(plan: Plan, options: ImportOptions) -> Summary:
    entries = list({entry.file: entry for entry in plan.entries}.values())
    has_tables = options.traits is None or options.traits.has_tables
    tables = [entry for entry in entries if entry.is_table and has_tables]
    sources = Counter(filter(None, map(_source, entries)))
    return Summary(
        layout=_layout(plan),
        images=len(entries),
        classes=dict(sorted(plan.class_counts.items())),
        patients=_count_patients(entries),
        without_patient=sum(not e.patient for e in entries) if options.of_patients else None,
        sources=dict(sources.most_common()),
        test_images=sum(
            entry.role_as(options.role, is_table=entry.is_table and has_tables) is Role.TEST
            for entry in entries
        ),
        tables=len(tables),
        outlined=sum(entry.drawing.has_shapes for entry in entries),
        has_findings=plan.has_findings,
    )


def _layout(plan: Plan) -> str:
    parts = [*plan.layouts]
    if plan.is_own_export:
        parts.append("a Wardlens export's sheet")
    elif usable := {sheet.name for sheet in plan.sheets if not sheet.fault}:
        parts.append("a sheet" if len(usable) == 1 else "sheets")
    if levels := [LEVELS[level.meaning] for level in plan.levels if level.meaning in LEVELS]:
        parts.append(f"folders of {', then '.join(levels)}")
    if any(entry.drawing.mask for entry in plan.entries):
        parts.append("mask files")
    return listed(parts) if parts else "plain images"


def _source(entry: Entry) -> str | None:
    return entry.details.source or (entry.file.tags.source if entry.file.tags else None)


def _count_patients(entries: list[Entry]) -> int:
    by_id = defaultdict(set)
    for entry in entries:
        if entry.patient:
            by_id[entry.patient.casefold()].add(entry.person)
    return sum(
        1 if len(people) == 1 else count_people(map(marks_of, sorted(people)))
        for people in by_id.values()
    )
