"""Cells that list findings, as `A|B` or `['a', 'b']`, and when a separator must be asked about."""

import re
from collections import Counter
from collections.abc import Collection, Iterator

from db.errors import UserError
from engine.basics.wording import tidy
from engine.datasets.intake.labels.mapping import folded

BAR = "|"
DOUBTFUL = (";", ",", "/", "+", "&")  # each may be part of a class's name
RARE = 0.1  # of the rows. One odd label in fewer than these stays a class, with a note
QUOTED = re.compile(r"""'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)\"""")
# As Python, JSON and R print one. Without quotes it takes a comma, or "[unknown]" would be a list.
LITERAL = re.compile(r"""c?[\[({]\s*(['"].*['"]\s*,?\s*)?[\])}]|\[.*,.*\]""")


def split(cell: str, separator: str | None) -> list[str]:
    """List the names in a cell. An empty list means that there is no finding."""
    if LITERAL.fullmatch(cell) or cell[0] + cell[-1] == "[]":
        quoted = [re.sub(r"\\(.)", r"\1", one or other) for one, other in QUOTED.findall(cell)]
        parts = quoted or cell.strip("c")[1:-1].split(",")
    else:
        parts = cell.split(separator or BAR)
    return [name for part in parts if (name := tidy(part))]


def has_lists(cells: Collection[str]) -> bool:
    return any(BAR in cell or LITERAL.fullmatch(cell) for cell in cells)


def find_separator(cells: Counter[str], notes: list[str]) -> str | None:
    """Find what stands between findings, if anything does. Where that is in doubt, ask."""
    if has_lists(cells):
        return BAR
    for separator in DOUBTFUL:
        likely = list(_likely_lists(cells, separator))
        if separator == ";" and likely:
            return separator
        doubted = [cell for cell in cells if separator in cell] if separator == ";" else likely
        if not doubted:
            continue
        if len(doubted) > 1 or cells[doubted[0]] > RARE * cells.total():
            raise UserError(
                f'Is "{doubted[0]}" one class, or a list of findings? Say that a film has one '
                f'class (--no-findings), or that "{separator}" separates findings (--separator '
                f"'{separator}')."
            )
        notes.append(
            f'"{doubted[0]}" is taken as one class. If it lists several findings, say that '
            f"\"{separator}\" separates them (--separator '{separator}')."
        )
    return None


def _likely_lists(cells: Collection[str], separator: str) -> Iterator[str]:
    """Yield the cells with a later part that also stands alone, or first in another cell.

    "Pneumonia, viral" is no list beside "Pneumonia", but "Effusion, Mass" is one beside "Mass".
    """
    parts = {cell: [folded(part) for part in cell.split(separator)] for cell in cells}
    firsts = {each[0] for each in parts.values()} - {""}
    yield from (cell for cell, each in parts.items() if firsts.intersection(each[1:]))
