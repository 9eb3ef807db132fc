"""Sheets with a column for each finding: which columns those are, and what their cells mean."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache

from engine.basics.spreadsheets import plain_number
from engine.basics.wording import tidy
from engine.datasets.curation.findings import NOT_READ, State
from engine.datasets.intake.labels.headers import header_key, meaning_of
from engine.datasets.intake.labels.tables import Table
from engine.datasets.intake.said_findings import means_no_finding

OWN_PREFIX = "finding: "  # of a column in Wardlens's exports
MOST_ODD = 0.35  # of a finding's filled cells. With more, the column is something else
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
    columns = {
        place: Counter(
            _plain(cells[place]) for _, cells in table.records if _has(cells, place, name)
        )
        for place in sorted(free)
        if (name := table.header[place])
        and not (meaning_of(name) or NOT_A_FINDING.fullmatch(header_key(name)))
    }
    # One slip in a column must not drop the finding. It is refused later, by its line.
    states = {p: set(map(CELLS.get, each)) for p, each in columns.items() if _mostly_states(each)}
    filled = [place for place, each in states.items() if each - {None}]
    clean = [place for place in filled if columns[place].keys() <= CELLS.keys()]
    named = [place for place in clean if not means_no_finding(table.header[place])]
    has_uncertain = any(State.UNCERTAIN in states[place] for place in clean)
    if not (len(clean) > 1 or (named and has_uncertain) or (clean and expected)):
        return []
    return [place for place in states if place >= filled[0]]


def _mostly_states(cells: Counter[str]) -> bool:
    odd = sum(count for cell, count in cells.items() if cell not in CELLS)
    return odd <= MOST_ODD * (odd + sum(count for cell, count in cells.items() if CELLS.get(cell)))


def _has(cells: Sequence[str], place: int, header: str) -> bool:
    """Whether a record has this cell, and is not the header of a sheet that was pasted below."""
    return place < len(cells) and tidy(cells[place]) != header


@lru_cache(256)
def _plain(cell: str) -> str:
    return plain_number(unicodedata.normalize("NFKC", tidy(cell)).casefold())
