"""What is known of an image besides its pixels and its labels, and the form in which it is kept."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

Pseudonym: TypeAlias = Callable[[str], str]

LONGEST_ID = 20
# What people and anonymisers write where there is no id.
NO_ID = re.compile(
    r"[0\W_]*|x{3,}|[\W_]*(none|null|n/?a|no[ _-]?(patient[ _-]?)?id|not[ _-]?available|unknown|"
    r"anon(ym(e|ous|i[sz]ed|isiert)?|imo)?|removed|redacted|de-?identified|dummy|unbekannt|inconnu|"
    r"desconocido)[\W_]*",
    re.IGNORECASE,
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Details:
    patient: str | None = field(default=None, repr=False)
    accession: str | None = field(default=None, repr=False)
    source: str | None = None
    view: str | None = None
    device: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict, repr=False)
    burned_in: bool = False  # marked as having text in its pixels


def with_zeros(identifier: str) -> list[str]:
    """List what a number may have been before a spreadsheet took its leading zeros."""
    widths = range(len(identifier) + 1, LONGEST_ID + 1) if identifier.isdecimal() else ()
    return [identifier.zfill(width) for width in widths]


def stand_in(accession: str | None, pseudonym: Pseudonym) -> str | None:
    """Make a code in place of a missing patient's, so that one examination's films are a group."""
    return accession and pseudonym(f"examination {accession}")


def merged(
    known: Mapping[str, Any], said: Details, pseudonym: Pseudonym, *, replace: bool
) -> tuple[dict[str, Any], list[str]]:
    """Merge details into the `known` ones. Returns the columns to set, and the conflicts.

    Blanks are filled in. A value that differs is set only with `replace`.
    """

    def code(identifier: str | None, *columns: str) -> str | None:
        if identifier is None:
            return None
        if "patient" in columns and pseudonym(identifier) == known.get("namesake_of"):
            return str(known["tagged_patient"])  # another person has the id's plain code
        held = {known.get(column) for column in columns} - {None}
        spellings = [identifier, *with_zeros(identifier)] if held else []
        return next((c for c in map(pseudonym, spellings) if c in held), pseudonym(identifier))

    disputed = []

    def settled(old: Mapping[str, Any], new: Mapping[str, str | None]) -> dict[str, str]:
        given = {name: value for name, value in new.items() if value}
        differing = [n for n, v in given.items() if (old.get(n) or v).casefold() != v.casefold()]
        disputed.extend(differing)
        return {n: v for n, v in given.items() if not old.get(n) or (replace and n in differing)}

    # A sheet may know a patient by a study's number. The id in the file's tags is kept beside it.
    stand_ins = (known.get("tagged_patient"), stand_in(known.get("accession"), pseudonym))
    stated = {**known, "patient": None} if known.get("patient") in stand_ins else known
    values: dict[str, Any] = settled(
        stated,
        {
            "patient": code(said.patient, "patient", "tagged_patient"),
            "accession": code(said.accession, "accession"),
            "source": said.source,
            "view": said.view,
            "device": said.device,
        },
    )
    if "accession" in values and not (known.get("patient") or "patient" in values):
        values["patient"] = stand_in(values["accession"], pseudonym)
    if further := settled(known.get("columns") or {}, said.columns):
        values["columns"] = (known.get("columns") or {}) | further
    return {name: value for name, value in values.items() if value != known.get(name)}, disputed
