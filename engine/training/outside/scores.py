"""From the cells of a sheet to scores from 0 to 1."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from decimal import Decimal

from db.errors import UserError
from engine.datasets.intake.labels.mapping import folded
from engine.datasets.intake.labels.sheets import BLANKS, DASHES

YES = {"yes", "y", "true", "positive", "pos", "present", "detected", "abnormal", "+"}
YES |= {"ja", "j", "wahr", "positiv", "oui", "vrai", "positif", "sí", "si", "verdadero", "positivo"}
NO = {"no", "n", "false", "negative", "neg", "absent", "not detected", "normal"}
NO |= {"nein", "falsch", "negativ", "non", "faux", "négatif", "falso", "negativo"}
# What programs write for a film that they gave no answer for.
NO_ANSWER = BLANKS | {"none", "n.a", "error", "fail", "failed", "rejected", "skipped"}
NO_ANSWER |= {"no result", "not processed", "unknown", "uncertain", "indeterminate"}
NUMBER = re.compile(r"\+?((?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d{1,3})?) ?(%?)", re.ASCII)
SCALES = (1, 100)
FEW = 0.05  # of the numbers. If no more than that are above 1, they may be slips or codes


@dataclass(frozen=True)
class Cell:
    number: Decimal
    scale: int | None = None  # if the cell itself shows it, as "yes" and "35%" do

    def score(self, scale: int) -> float:
        return float(self.number / (self.scale or scale))


def words_for(positive: str, others: Collection[str], cells: Collection[str]) -> dict[str, int]:
    """Map the words that a column may have in place of numbers, such as the names of classes."""
    no = NO | DASHES if "+" in cells else NO  # beside "+", a dash is an answer and no blank
    words = dict.fromkeys(YES, 1) | dict.fromkeys(no, 0)
    if folded(positive) in {"normal", "abnormal"}:  # then they can only be the classes' names
        del words["normal"], words["abnormal"]
    names = {folded(name): int(name == positive) for name in (*others, positive)}
    return words | {name: score for name, score in names.items() if not NUMBER.fullmatch(name)}


def read_cell(text: str, words: Mapping[str, int], place: str) -> Cell | None:
    """Read one score. None if the cell gives none."""
    if (word := folded(text)) in words:
        return Cell(Decimal(words[word]), 1)
    if word in NO_ANSWER:
        return None
    cell = _number(word)
    if cell is None or cell.number > max(SCALES):
        raise UserError(
            f'{place} has "{text[:30]}", which is no score: give a number from 0 to 1 or to 100, '
            "yes or no, or leave it empty."
        )
    return cell


def scale_of(cells: Mapping[str, Cell], chosen: int | None) -> int:
    """Tell whether a sheet's numbers run to 1 or to 100. `cells` are keyed by their places."""
    if chosen not in (None, *SCALES):
        raise UserError("The scale of the scores is 1 or 100.")
    plain = {place: cell.number for place, cell in cells.items() if cell.scale is None}
    above = [place for place, number in plain.items() if number > 1]
    is_code = len({plain[place] for place in above}) == 1 and any(0 < n < 1 for n in plain.values())
    if above and (chosen == 1 or (chosen is None and (is_code or len(above) <= FEW * len(plain)))):
        raise UserError(
            f"{above[0]} has {plain[above[0]]}, though the scores seem to run from 0 to 1: mend "
            "it, or set the scale to 100."
        )
    in_percent = not plain and any(cell.scale == 100 for cell in cells.values())
    return chosen or (100 if above or in_percent else 1)


def read_threshold(given: float | str, scale: int) -> float:
    """Read a threshold on the sheet's own scale, or with a percent sign on any."""
    cell = _number(folded(str(given)))
    if cell is None or cell.number > (cell.scale or scale):
        raise UserError(f'The threshold must be a number from 0 to {scale}, and not "{given}".')
    if scale == 100 and cell.scale is None and 0 < cell.number < 1:
        raise UserError(
            f"The scores run to 100, so a threshold of {given} is unclear: write "
            f"{cell.number * 100:g}% or {cell.number}%."
        )
    return cell.score(scale)


def _number(text: str) -> Cell | None:
    if found := NUMBER.fullmatch(text):
        return Cell(Decimal(found[1].replace(",", ".")), 100 if found[2] else None)
    return None
