"""From the labels as sheets spell them to classes."""

import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from db.errors import UserError
from engine.basics.spreadsheets import plain_number
from engine.basics.wording import listed, tidy
from engine.datasets.intake.labels.sheets import Row

ANY_OTHER = "*"


def folded(text: str | None) -> str:
    """Drop a label's letter case, a full stop at its end, and a whole number's decimals."""
    text = unicodedata.normalize("NFKC", tidy(text or "")).casefold()
    return plain_number(text.rstrip(".") or text)


def in_one_spelling(rows: Sequence[Row]) -> list[Row]:
    """Give each label, source and view the commonest of its spellings."""
    usual = {
        word: usual_spellings([getattr(row, word) for row in rows])
        for word in ("label", "source", "view")
    }

    def respelled(row: Row) -> dict[str, Any]:
        return {word: usual[word].get(folded(getattr(row, word))) for word in usual}

    return [replace(row, **respelled(row)) for row in rows]


def usual_spellings(texts: Sequence[str | None]) -> dict[str, str]:
    """Map each folded text to its commonest spelling. Of equals, the plainest wins."""
    counts = Counter(filter(None, texts))
    rarest_first = sorted(counts, key=lambda text: (counts[text], -len(text), text))
    return {folded(text): text for text in rarest_first}


def classes_of(
    labels: Mapping[str, str], classes: Mapping[str, str | None]
) -> dict[str, str | None]:
    """Map each folded label to the class that the user chose for it, or else to its spelling."""
    wanted = {folded(label): name and tidy(name) for label, name in classes.items()}
    # A slip in typing would otherwise put a class among the others without a word.
    if unknown := [label for label in classes if folded(label) not in {*labels, ANY_OTHER}]:
        known = f": there is {listed(sorted(labels.values()), 12)}" if labels else ""
        raise UserError(f'No row has the label "{unknown[0]}"{known}.')
    return {key: wanted.get(key, wanted.get(ANY_OTHER, label)) for key, label in labels.items()}


def with_classes(rows: Sequence[Row], classes: Mapping[str, str | None]) -> list[Row]:
    names = classes_of({folded(row.label): row.label for row in rows if row.label}, classes)

    def mapped(row: Row) -> Row:
        if row.label is None:
            return row
        name = names[folded(row.label)]
        return replace(row, label=name) if name else replace(row, left_out=True)

    return [mapped(row) for row in rows]
