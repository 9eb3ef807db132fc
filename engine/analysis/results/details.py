"""Sorts films by a detail, such as their source or a sheet's column, into a few values."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from engine.basics.wording import span
from engine.datasets.curation.snapshots import NOT_RECORDED, RECORDED, Example

if TYPE_CHECKING:
    import pandas as pd

MOST_VALUES = 12  # of one detail, before numbers go into quarters and rare words together
FEWEST_TO_NAME = 5  # patients. A sheet's rarer value could identify one


def details_of(examples: Sequence[Example]) -> list[str]:
    """List the source, and whatever else is recorded of any film."""
    return in_order(
        {
            name
            for example in examples
            for name in (*RECORDED, *(example.columns or ()))
            if example.detail(name) != NOT_RECORDED
        }
    )


def in_order(details: Collection[str]) -> list[str]:
    """Put the source first, whether or not it is recorded, and a sheet's columns last."""
    own = (name for name in RECORDED if name in details)
    return list(dict.fromkeys(("source", *own, *sorted(details))))


def as_numbers(values: Sequence[str]) -> "pd.Series[float] | None":
    """Read values as numbers, if they are nothing else and too many to list."""
    if len(set(values)) <= MOST_VALUES:
        return None
    import pandas as pd  # only now, since it is slow to load

    numbers = pd.to_numeric(pd.Series(values), errors="coerce")
    all_numbers = numbers.count() == len(values) - values.count(NOT_RECORDED)
    return numbers if all_numbers and numbers.nunique() > MOST_VALUES else None


def few_values(detail: str, values: Sequence[str], groups: Sequence[int]) -> list[str]:
    """Give each film's value of a detail, with numbers in quarters and rare words together."""
    if (numbers := as_numbers(values)) is not None:
        import pandas as pd

        quarters = numbers.groupby(pd.qcut(numbers.rank(method="min"), 4, duplicates="drop"))
        ends = zip(quarters.transform("min"), quarters.transform("max"), strict=True)
        return [
            NOT_RECORDED if pd.isna(low) else span(f"{low:g}", f"{high:g}") for low, high in ends
        ]
    patients = Counter(value for value, _ in set(zip(values, groups, strict=True)))
    fewest = 1 if detail in RECORDED else FEWEST_TO_NAME
    commonest = sorted(patients, key=lambda value: (-patients[value], value))[:MOST_VALUES]
    named = {NOT_RECORDED, *(value for value in commonest if patients[value] >= fewest)}
    return [value if value in named else "(all others)" for value in values]
