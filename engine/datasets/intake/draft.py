"""An import while it is being planned: its images, and what has been said of each so far."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from engine.datasets.intake.entries import Entry, Remark
from engine.datasets.intake.labels.matching import Catalogue
from engine.datasets.intake.people import count_people, marks_of
from engine.datasets.intake.plan import ImportOptions, Plan
from engine.datasets.intake.sources.files import InputFile, beside, on_disk


class Draft:
    def __init__(self, options: ImportOptions) -> None:
        self.options = options
        self.plan = Plan()  # all but its entries, which are filled in last
        self.images: Catalogue[InputFile] = Catalogue(str.casefold, _count_people)
        self.entries: dict[InputFile, list[Entry]] = {}  # two listings may describe one image
        self.described: set[InputFile] = set()  # by a listing: a sheet or a tool's annotations
        self.exported: set[InputFile] = set()  # by Wardlens, so that nothing is left to guess
        self.has_listing = False
        self._by_path: dict[Path, InputFile] = {}

    @property
    def files(self) -> list[InputFile]:
        """The images that have not been skipped."""
        return [file for file, entries in self.entries.items() if entries]

    def add(self, file: InputFile) -> None:
        known = self._by_path.setdefault(file.path, file) if file.path else file
        if known is not file and known.name == file.name:
            return  # it was given twice
        tags = file.tags
        patient, accession = (tags.patient, tags.accession) if tags else (None, None)
        self.images.add(
            file, file.name, [patient and patient.casefold()], accession and accession.casefold()
        )
        self.entries[file] = [Entry(file)]

    def beside(self, listing: InputFile, reference: str) -> InputFile | None:
        """Add an image that was not given, but that a listing which the user named points to."""
        if (path := beside(listing, reference)) is None:
            return None
        if path.resolve() not in self._by_path:
            self.add(on_disk(path, reference.replace("\\", "/")))
        return self._by_path[path.resolve()]

    def change(self, file: InputFile, **values: Any) -> None:
        self.entries[file] = [replace(entry, **values) for entry in self.entries[file]]

    def skip(self, file: InputFile, reason: str) -> None:
        self.entries[file] = []
        self.plan.skipped.append(Remark(file.name, reason))


def _count_people(files: list[InputFile]) -> int:
    return count_people(marks_of(file.tags.person) for file in files if file.tags)
