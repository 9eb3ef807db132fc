"""Finds the films that each row of a sheet means, among new files or a dataset's images."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Generic

from db.errors import UserError
from engine.basics.wording import counted, listed
from engine.datasets.decoding.details import with_zeros
from engine.datasets.intake.labels.headers import Word
from engine.datasets.intake.labels.sheets import KEYS, Row
from engine.datasets.intake.names import EXTENSION, Item, NameIndex, name_parts, same_name
from engine.datasets.intake.paths.file_names import possible_ids
from engine.datasets.intake.said_findings import combined

NOT_FOUND: dict[Word, str] = {
    "file": "It is listed, but no such file was found.",
    "accession": "No film has the accession number in this row.",
    "patient": "No film has the patient id in this row.",
}
SAID = ("label", "patient", "accession", "source", "view")


class NotFound(UserError):
    """Raised when nothing fits, as against too much. It may yet be found elsewhere."""


class Catalogue(Generic[Item]):
    """Films by name and by id. `code` turns an id into the form in which they are added."""

    def __init__(
        self, code: Callable[[str], str], count_people: Callable[[list[Item]], int] = lambda _: 1
    ) -> None:
        self._code, self._count_people = code, count_people
        self._names: NameIndex[Item] = NameIndex()
        self._ids: dict[tuple[Word, str], list[Item]] = defaultdict(list)
        self._patients: dict[Item, set[str]] = {}
        self.name_of: dict[Item, str] = {}

    def add(
        self,
        item: Item,
        name: str,
        patients: Iterable[str | None] = (),
        accession: str | None = None,
    ) -> None:
        self.name_of[item] = name
        self._names.add(name, item)
        self._patients[item] = set(filter(None, patients))
        for patient in self._patients[item]:
            self._ids["patient", patient].append(item)
        if accession:
            self._ids["accession", accession].append(item)

    def learn_ids(self, item: Item, row: Row) -> None:
        """Let other rows find a film by the patient and accession that this row gives it."""
        for word in KEYS[1:]:
            if (value := getattr(row, word)) and item not in self._with_id(word, value):
                self._ids[word, self._code(value)].append(item)
        if row.patient:
            self._patients[item].add(self._code(row.patient))

    def named(self, reference: str, listed_in: str = "") -> Item:
        items = self._names.find(reference, listed_in)
        if not items:
            raise NotFound(NOT_FOUND["file"])
        if len(items) > 1:
            raise UserError(
                f"It is listed, but {len(items)} files have this name: add its folder to it."
            )
        return items[0]

    def first_named(self, references: Sequence[str]) -> Item:
        """Look up the first of these names that fits anything."""
        return self.named(next((r for r in references if self.has("file", r)), references[0]))

    def has(self, word: Word, value: str) -> bool:
        if word == "file":
            return bool(self._names.find(value))
        return bool(self._with_id(word, value) or self._named_after(word, value))

    def find(self, word: Word, value: str, row: Row) -> list[Item]:
        if word == "file":
            return [self.named(value, row.sheet)]
        items = self._with_id(word, value) or self._named_after(word, value)
        if word == "patient" and self._count_people(items) > 1:
            raise UserError("Two people have the patient id in this row: name its files instead.")
        patients = [self._patients[item] for item in items if self._patients[item]]
        if word == "patient" or not patients or set.intersection(*patients):
            return items
        # Two hospitals, or an anonymiser, gave one number to several patients.
        of_patient = self._with_id("patient", row.patient) if row.patient else []
        if theirs := [item for item in items if item in of_patient]:
            return theirs
        raise UserError("Films of several patients have the accession number in this row.")

    def _with_id(self, word: Word, value: str) -> list[Item]:
        return self._ids.get((word, self._code(value)), [])

    def _named_after(self, word: Word, value: str) -> list[Item]:
        """Find the films of no known patient whose folder, or else whose own name, has this id."""
        if word != "patient":
            return []
        in_folder, in_name = self._by_id_in_path
        return in_folder.get(value.casefold()) or in_name.get(value.casefold(), [])

    @cached_property
    def _by_id_in_path(self) -> tuple[dict[str, list[Item]], dict[str, list[Item]]]:
        in_folder, in_name = defaultdict(list), defaultdict(list)
        for item, name in self.name_of.items():
            if not self._patients[item]:
                for folder in dict.fromkeys(name_parts(name)[:-1]):
                    in_folder[folder].append(item)
                for part in possible_ids(name):
                    in_name[part].append(item)
        # Within folders, a short number counts the films: 2/1.png is not of patient 1.
        counters = {part for part in in_name if in_folder and part.isdecimal() and len(part) < 3}
        is_counted = any(character.isdecimal() for folder in in_folder for character in folder)
        return in_folder, {p: v for p, v in in_name.items() if not (is_counted and p in counters)}


@dataclass
class Matches(Generic[Item]):
    agreed: dict[Item, Row] = field(default_factory=dict)  # all that a film's rows say, as one
    disputed: dict[Item, str] = field(default_factory=dict)
    missing: dict[Row, str] = field(default_factory=dict)
    ambiguous: dict[Row, str] = field(default_factory=dict)
    zeros_restored: int = 0

    @property
    def notes(self) -> list[str]:
        rows = counted(self.zeros_restored, "row")
        note = f"Matched by putting back the leading zeros that the sheet had lost: {rows}."
        return [note] if self.zeros_restored else []


def match_rows(
    rows: Sequence[Row], films: Catalogue[Item], pinned: Mapping[Row, Item] | None = None
) -> Matches[Item]:
    """Match a sheet's rows to films. `pinned` are the rows whose film is known already."""
    matches: Matches[Item] = Matches()
    # A spreadsheet takes the leading zeros off a whole column, so one that has any is intact.
    intact = {
        (row.sheet, word)
        for row in rows
        for word in KEYS
        if len(value := getattr(row, word) or "") > 1 and value.startswith("0")
    }

    def look_up(row: Row) -> list[Item]:
        words = [word for word in row.keys if getattr(row, word)]
        if not words:
            raise UserError(f"The row names no {' and no '.join(row.keys)}.")
        for word in words:
            value = getattr(row, word)
            if films.has(word, value):
                return films.find(word, value, row)
            if (row.sheet, word) not in intact:
                padded = [longer for longer in with_zeros(value) if films.has(word, longer)]
                if len(padded) > 1:
                    raise UserError(f"Its {word} has lost its leading zeros, and now fits several.")
                if padded:
                    matches.zeros_restored += 1
                    return films.find(word, padded[0], row)
        raise NotFound(NOT_FOUND[words[0]])

    claims: dict[Item, list[Row]] = defaultdict(list)
    # One sheet may say whose each file is, and another what each patient has.
    by_ids = any("file" not in row.keys for row in rows)
    for row in sorted(rows, key=lambda row: "file" not in row.keys):
        try:
            for item in [pinned[row]] if pinned and row in pinned else look_up(row):
                claims[item].append(row)
                if by_ids and row.file:
                    films.learn_ids(item, row)
        except NotFound as error:
            matches.missing[row] = str(error)
        except UserError as error:
            matches.ambiguous[row] = str(error)
    for item, its_rows in claims.items():
        others = _of_another_file(its_rows, films.name_of[item])
        matches.missing |= dict.fromkeys(others, NOT_FOUND["file"])
        try:
            matches.agreed[item] = _as_one([row for row in its_rows if row not in others])
        except UserError as error:
            matches.disputed[item] = str(error)
    return matches


def _of_another_file(rows: list[Row], name: str) -> list[Row]:
    """Tell whether a row is about a namesake: that for a.png, in a sheet with a.jpg too."""
    exact = {row.sheet for row in rows if row.file and same_name(row.file, name)}
    return [
        row
        for row in rows
        if row.sheet in exact
        and row.file
        and EXTENSION.search(row.file)
        and not same_name(row.file, name)
    ]


def _as_one(rows: list[Row]) -> Row:
    """Combine the rows about one film. They may fill in each other's blanks."""
    said: dict[tuple[bool, str], tuple[Any, Row]] = {}
    for row in rows:
        values = {(True, word): getattr(row, word) for word in SAID}
        values |= {(False, header): text for header, text in row.columns.items()}
        for key, value in values.items():
            if value is not None:
                first, earlier = said.setdefault(key, (value, row))
                if first.casefold() != value.casefold():
                    raise UserError(f"{_lines(earlier, row)} disagree about its {key[1]}.")
                said[key] = (min(first, value), earlier)  # one spelling, whichever row came first
    return replace(
        rows[0],
        findings=combined([row.findings for row in rows if row.findings]),
        left_out=any(row.left_out for row in rows),
        columns={name: value for (ours, name), (value, _) in said.items() if not ours},
        **{name: value for (ours, name), (value, _) in said.items() if ours},
    )


def _lines(first: Row, second: Row) -> str:
    if (first.sheet, first.worksheet) == (second.sheet, second.worksheet):
        return f"Lines {first.line} and {second.line} of the sheet"
    return f"The sheets ({listed([first.place, second.place])})"
