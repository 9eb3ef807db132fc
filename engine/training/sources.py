"""How a film model does away from home: at each source held out, and on films unlike its own."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from engine.basics.progress import Progress
from engine.basics.wording import listed
from engine.datasets.curation.snapshots import NOT_RECORDED
from engine.ml.arrays import Floats, Ints, evenly
from engine.ml.heads.novelty import MOST_COMPARED, Novelty, are_unlike
from engine.training.contract import NEVER_TEACHES, Fitted, Training
from engine.training.settings import FilmSettings, Scheme

FEWEST_PATIENTS = 5  # of each class, at a source that is held out
MOST_HELD_OUT = 12  # the largest sources
HELD_OUT, TEACHING = 1, 2  # the two folds of a model that lacks one source
# In a model's description, if its verdicts were measured with those of unlike groups withheld.
CHECKS_GROUPS = "checks_groups"
DOES_NOT_CARRY_OVER = (
    "{films} are unlike the teaching films as a group, as those of another hospital or device "
    "are. The model's threshold does not carry over: it may miss most cases, or raise many false "
    'alarms. "Adapt to this hospital" sets it anew.'
)
Refit = Callable[[Training[Any], int], Fitted]


def sources_to_hold_out(training: Training[Any]) -> list[str]:
    """List the sources that have every class, if there are several, from the largest down."""
    if not isinstance(training.settings, FilmSettings) or training.settings.split is Scheme.SOURCES:
        return []
    rows = np.flatnonzero((training.folds != NEVER_TEACHES) & (training.sources != NOT_RECORDED))
    sources, labels = training.sources[rows].tolist(), training.labels[rows].tolist()
    seen = set(zip(sources, labels, training.groups[rows].tolist(), strict=True))
    patients, sizes = Counter(each[:2] for each in seen), Counter(sources)
    classes = range(training.n_classes)
    whole = [s for s in sizes if all(patients[s, c] >= FEWEST_PATIENTS for c in classes)]
    return sorted(whole, key=lambda s: (-sizes[s], s))[:MOST_HELD_OUT] if len(whole) > 1 else []


def without_each(
    training: Training[Any], sources: list[str], progress: Progress
) -> Iterator[tuple[Training[Any], np.ndarray]]:
    """Divide the films anew for each source, and mark its own. Its patients teach from nowhere."""
    teaching = training.folds != NEVER_TEACHES
    for done, source in enumerate(sources):
        progress("Holding out each source", done / len(sources))
        own = teaching & (training.sources == source)
        away = np.isin(training.groups, training.groups[own])
        left = [teaching & ~away & (training.labels == c) for c in range(training.n_classes)]
        if all(len(np.unique(training.groups[rows])) >= FEWEST_PATIENTS for rows in left):
            folds = np.where(teaching, np.where(away, HELD_OUT, TEACHING), NEVER_TEACHES)
            quiet = replace(training, show_curve=lambda curve: None)
            yield replace(quiet, folds=folds, lacks_source=source), own


def unlike_rows(training: Training[Any], model: int, novelty: Novelty, looks: Floats) -> Ints:
    """List the rows that a model judges whose source is, as a group, unlike its teaching films."""
    groups = defaultdict(list)
    judged = training.by_content(training.eval_rows(model))
    keys = zip(training.sources[judged].tolist(), training.folds[judged].tolist(), strict=True)
    for row, key in zip(judged.tolist(), keys, strict=True):
        groups[key].append(row)
    unlike = (
        rows
        for rows in groups.values()
        if are_unlike(novelty.departures(looks[evenly(np.array(rows), MOST_COMPARED)]))
    )
    return np.array([row for rows in unlike for row in rows], int)


def notes_on_sources(training: Training[Any], final: Fitted, *, refitted: bool) -> list[str]:
    """Name the test sources that are unlike the teaching films, and those not held out."""
    notes = []
    tests = final.unlike[training.folds[final.unlike] == NEVER_TEACHES]
    if unlike := sorted({training.examples[row].detail("source") for row in tests}):
        names = listed([f'"{name}"' for name in unlike if name != NOT_RECORDED] or [""])
        films = f"The test films from {names}" if names else "The test films"
        notes.append(f"{DOES_NOT_CARRY_OVER.format(films=films)} No answer on them is confident.")
    if sources_to_hold_out(training) and not refitted:
        notes.append(
            "This recipe is too slow to train again without each source. To measure how it does "
            "at an unseen one, test it with each source held out (split=sources)."
        )
    return notes
