"""Joins the checks of several findings into one, and notes the films that teach nothing."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from engine.analysis.audit.concerns import Concern, Measurement, Severity
from engine.basics.wording import listed
from engine.datasets.curation.findings import class_of
from engine.datasets.curation.snapshots import Example
from engine.training.findings import count_unclear

Checked = tuple[Measurement, Concern | None]


def worst_of_each_kind(checked: Mapping[str, Sequence[Checked]]) -> list[Checked]:
    """Keep the finding that source, view and so on each tell best, and name the others."""
    kinds: dict[str, dict[str, Checked]] = defaultdict(dict)
    for finding, results in checked.items():
        for result in results:
            kinds[result[0].of][finding] = result
    joined = []
    for by_finding in kinds.values():
        first, *rest = sorted(by_finding, key=lambda name: _gravity(by_finding[name]))
        measurement, concern = by_finding[first]
        if concern and (others := [f'"{name}"' for name in rest if by_finding[name][1]]):
            message = f"{concern.message} It also gives away {listed(others, 20)}."
            concern = concern.model_copy(update={"message": message})
        joined.append((measurement, concern))
    return joined


def check_unclear(films: Sequence[Example], names: Mapping[int, str]) -> Iterator[Concern]:
    counts = {name: count_unclear(films, key) for key, name in names.items()}
    said = [
        f'"{name}" has {uncertain:,} uncertain and {unread:,} not read'
        for name, (uncertain, unread) in sorted(counts.items(), key=lambda pair: -sum(pair[1]))
        if uncertain or unread
    ]
    if said:
        yield Concern.about(
            [f.image_id for f in films if any(class_of(f.findings, key) is None for key in names)],
            kind="unread_finding",
            severity=Severity.NOTE,
            message=f"Not every film is settled for every finding: {listed(said)}.",
            advice=(
                "Those films neither teach nor test that finding. If they are the hard cases, its "
                "figures are too high: read them."
            ),
        )


def _gravity(result: Checked) -> tuple[int, float]:
    measurement, concern = result
    severity = list(Severity).index(concern.severity) if concern else len(Severity)
    return severity, -(measurement.tells_label.value or 0)
