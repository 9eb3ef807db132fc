"""The table of a run's cohort: who and what the films are, by class and by use."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from db.words import Role
from engine.analysis.results.details import FEWEST_TO_NAME, as_numbers, details_of, few_values
from engine.analysis.results.metrics import RunMetrics
from engine.analysis.results.sections import Section
from engine.basics.wording import whole_percent
from engine.datasets.curation.snapshots import Example

if TYPE_CHECKING:
    import pandas as pd

COHORT = "The cohort"
MOST_CLASSES = 4  # that get a column each
Columns = dict[str, list[int]]  # from a title to places among the films


def cohort_section(metrics: RunMetrics) -> Section:
    unscored = {example.object_id for example in metrics.unscored}
    films = [example for example in metrics.examples if example.object_id not in unscored]
    columns = _columns(metrics, films)
    lines = {
        "Films": [f"{len(own):,}" for own in columns.values()],
        "Patients": [f"{len({films[n].group_id for n in own}):,}" for own in columns.values()],
    }
    labels = [metrics.run.classes[metrics.run.place_of(film.class_id)] for film in films]
    lines |= _counts("class", labels, columns)
    for detail in details_of(films):
        lines |= _detail(detail, films, columns)
    rows = [
        {"Characteristic": name} | dict(zip(columns, cells, strict=True))
        for name, cells in lines.items()
    ]
    said = (
        "Counts and shares are of films. A value of a sheet's column that fewer than "
        f"{FEWEST_TO_NAME} patients share is not named."
    )
    return Section(COHORT, [said], rows, opens_part=True)


def _columns(metrics: RunMetrics, films: Sequence[Example]) -> Columns:
    run, columns = metrics.run, {"All": list(range(len(films)))}
    if len(run.classes) <= MOST_CLASSES:
        for place, name in enumerate(run.classes):
            own = [n for n, film in enumerate(films) if run.place_of(film.class_id) == place]
            columns[f"Labelled {name}"] = own
    if not run.is_outside and len({film.role for film in films}) > 1:
        for role, title in ((Role.TEACH, "Teaching"), (Role.TEST, "Test")):
            columns[title] = [n for n, film in enumerate(films) if film.role is role]
    return {title: own for title, own in columns.items() if own}


def _detail(
    detail: str, films: Sequence[Example], columns: Columns
) -> Iterator[tuple[str, list[str]]]:
    values = [film.detail(detail) for film in films]
    if (numbers := as_numbers(values)) is None:
        groups = [film.group_id for film in films]
        yield from _counts(detail, few_values(detail, values, groups), columns)
        return
    yield f"{detail}: median (IQR)", [_middle(numbers[own], films) for own in columns.values()]
    if numbers.isna().any():
        missing = [_share(int(numbers[own].isna().sum()), len(own)) for own in columns.values()]
        yield f"{detail}: (not recorded)", missing


def _counts(name: str, values: Sequence[str], columns: Columns) -> Iterator[tuple[str, list[str]]]:
    each = [Counter(values[n] for n in own) for own in columns.values()]
    for value, _ in each[0].most_common():
        yield f"{name}: {value}", [_share(counts[value], counts.total()) for counts in each]


def _middle(numbers: "pd.Series[float]", films: Sequence[Example]) -> str:
    known = numbers.dropna()
    if len({films[n].group_id for n in known.index}) < FEWEST_TO_NAME:
        return "too few"
    median, low, high = known.quantile([0.5, 0.25, 0.75])
    return f"{median:g} ({low:g} to {high:g})"


def _share(count: int, total: int) -> str:
    return f"{count:,} ({whole_percent(count / total)})"
