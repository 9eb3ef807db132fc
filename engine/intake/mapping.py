"""From the labels as sheets spell them to classes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from db.errors import UserError
from engine.intake.sheets import Row
from engine.wording import listed, tidy

ANY_OTHER = "*"


def in_one_spelling(rows: Sequence[Row]) -> list[Row]:
    """ "COVID" and "covid" are one class, under whichever spelling is the commoner."""
    usual = {
        word: usual_spellings([getattr(row, word) for row in rows])
        for word in ("label", "source", "view")
    }

    def respelled(row: Row) -> dict[str, Any]:
        return {word: usual[word].get((getattr(row, word) or "").casefold()) for word in usual}

    return [replace(row, **respelled(row)) for row in rows]


def usual_spellings(texts: Sequence[str | None]) -> dict[str, str]:
    spellings = Counter(filter(None, texts))
    return {text.casefold(): text for text, _ in reversed(spellings.most_common())}


def with_classes(rows: Sequence[Row], classes: Mapping[str, str | None]) -> list[Row]:
    wanted = {tidy(label).casefold(): name and tidy(name) for label, name in classes.items()}
    labels = {row.label.casefold(): row.label for row in rows if row.label}
    # A slip in typing would otherwise put a class among the others without a word.
    if unknown := [
        label for label in classes if tidy(label).casefold() not in {*labels, ANY_OTHER}
    ]:
        known = f": there is {listed(sorted(labels.values()), 12)}" if labels else ""
        raise UserError(f'No row has the label "{unknown[0]}"{known}.')

    def mapped(row: Row) -> Row:
        if row.label is None:
            return row
        name = wanted.get(row.label.casefold(), wanted.get(ANY_OTHER, row.label))
        return replace(row, label=name) if name else replace(row, left_out=True)

    return [mapped(row) for row in rows]
