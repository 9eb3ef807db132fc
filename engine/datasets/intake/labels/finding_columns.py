"""Sheets with a column for each finding: which columns those are, and what their cells mean."""

import re
from collections.abc import Collection, Sequence

from engine.basics.spreadsheets import plain_number
from engine.basics.wording import tidy
from engine.datasets.curation.findings import NOT_READ, State
from engine.datasets.intake.labels.headers import header_key, meaning_of
from engine.datasets.intake.labels.tables import Table
from engine.datasets.intake.said_findings import means_no_finding

OWN_PREFIX = "finding: "  # of a column in Wardlens's exports
CELLS: dict[str, State | None] = {
    **dict.fromkeys(
        ["1", "+", "x", "y", "yes", "true", "present", "positive", "pos", "ja", "oui", "sí", "si"],
        State.PRESENT,
    ),
    **dict.fromkeys(
        ["0", "n", "no", "false", "absent", "negative", "neg", "nein", "non"], State.ABSENT
    ),
    **dict.fromkeys(["wahr", "vrai", "verdadero"], State.PRESENT),
    **dict.fromkeys(["falsch", "faux", "falso"], State.ABSENT),
    **dict.fromkeys(["-1", "?", "u", "uncertain", "unsure", "equivocal"], State.UNCERTAIN),
    **dict.fromkeys(("", "-", "na", "n/a", "#n/a", "nan", "null", NOT_READ)),
}
# Other columns that hold 0 and 1, or nothing, by their header's key.
NOT_A_FINDING = re.compile(
    r"(is|in)?(train|training|test|val|valid|validation|split|set|fold|kfold|use|group|portable)"
    r"|sex|gender|male|female|(patient)?(sex|gender|age)|geschlecht|sexe|sexo|followup.*|visit"
    r"|(study|series|class|row|rad|reader)?(id|index|no|nr|number)|unnamed\d*|objects|device"
    r"|comments?|notes?|remarks?|done|checked|reviewed|excluded?|included?"
)


def is_state(cell: str) -> bool:
    return _plain(cell) in CELLS


def state_in(cell: str) -> State | None:
    """Read a cell that `is_state`. A blank one was not read."""
    return CELLS[_plain(cell)]


def finding_columns(table: Table, free: Collection[int], *, expected: bool) -> list[int]:
    """Find the places of the findings' columns, among those that have no other meaning.

    Unless findings are `expected`, a lone column of 1 and 0 is none: it may be any detail.
    """
    if own := [p for p in sorted(free) if table.header[p].casefold().startswith(OWN_PREFIX)]:
        return own
    values = {
        place: {cells[place] for _, cells in table.records if _has(cells, place, table.header)}
        for place in sorted(free)
        if (name := table.header[place])
        and not (meaning_of(name) or NOT_A_FINDING.fullmatch(header_key(name)))
    }
    states = {p: set(map(state_in, each)) for p, each in values.items() if all(map(is_state, each))}
    filled = [place for place, each in states.items() if each - {None}]
    named = [place for place in filled if not means_no_finding(table.header[place])]
    has_uncertain = any(State.UNCERTAIN in states[place] for place in filled)
    if not (len(filled) > 1 or (named and has_uncertain) or (filled and expected)):
        return []
    return [place for place in states if place >= filled[0]]


def _has(cells: Sequence[str], place: int, header: list[str]) -> bool:
    """Whether a record has this cell, and is not the header of a sheet that was pasted below."""
    return place < len(cells) and tidy(cells[place]) != header[place]


def _plain(cell: str) -> str:
    return plain_number(tidy(cell).casefold())
