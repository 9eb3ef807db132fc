"""What a reader who was not there needs beside a run's figures: data, method, findings, limits."""

from collections import Counter
from collections.abc import Iterator

from db.words import Role
from db.workspace import Workspace
from engine.analysis.audit.checks import measurement_rows
from engine.analysis.results.metrics import RunMetrics
from engine.analysis.results.sections import Section
from engine.basics.progress import Progress
from engine.basics.wording import counted
from engine.operations.current_check import current_check
from engine.training.methods.registry import METHODS
from engine.training.records import RunInfo

OF_OUTSIDE_SCORES = (
    "The scores were made outside Wardlens, and are judged as they came, on every labelled film "
    "that has one. Wardlens cannot tell whether their maker had seen these patients."
)
INTERVALS = (
    "The 95% intervals come from a Bayesian bootstrap in which each group of images, such as a "
    "patient's, counts once. For a share of independent images, that is the Clopper-Pearson "
    "interval."
)
ALWAYS = (
    "Labels are taken as true. A figure's interval covers the choice of images, and not the "
    "chance in training.",
    "Whoever picks the best of many runs by these figures makes them too high.",
)


def background_sections(
    workspace: Workspace, metrics: RunMetrics, progress: Progress
) -> Iterator[Section]:
    """Yield a report's background. It waits for a dataset check, if one is due."""
    run = metrics.run
    if not run.is_outside:  # which teach on nothing
        yield _data(metrics)
    yield _method(run)
    check = current_check(workspace, run.dataset, progress)
    yield Section(
        "The dataset check",
        [
            f"{check.sentence} It is of the dataset as it is today.",
            *(f"{c.severity.capitalize()}. {c.message} {c.advice}" for c in check.concerns),
        ],
        measurement_rows(check),
        opens_part=True,
    )
    yield Section("Limits", [*run.dataset.traits.limits, *ALWAYS], opens_part=True)
    versions = [{"Program": name, "Version": each} for name, each in (run.versions or {}).items()]
    yield Section("Versions", [], versions, opens_part=True)


def _method(run: RunInfo) -> Section:
    if run.is_outside:
        said, settings = [OF_OUTSIDE_SCORES], run.settings
    else:
        said = [
            f"The {run.recipe} recipe: {run.definition.method_in_words}",
            f"Its answer comes from one method, fixed beforehand: "
            f"{METHODS[run.main_method or '']}. "
            "A patient's images, and copies of an image, are never on both sides of a split.",
        ]
        settings = {"seed": run.seed} | run.settings
    rows = [{"Setting": k, "Value": str(v)} for k, v in settings.items() if v is not None]
    return Section("Method", [*said, INTERVALS], rows, opens_part=True)


def _data(metrics: RunMetrics) -> Section:
    run, examples = metrics.run, metrics.examples
    counts = Counter((example.class_id, example.role) for example in examples)
    sources = Counter(example.detail("source") for example in examples)
    said = [
        f"{counted(len(examples), run.dataset.object_noun)}, in "
        f"{counted(len({example.group_id for example in examples}), 'group')} that each stay on "
        "one side of every split.",
        "By source: "
        + ", ".join(f"{name} {count:,}" for name, count in sources.most_common())
        + ".",
    ]
    rows = [
        {
            "Class": name,
            "Teaching": f"{counts[key, Role.TEACH]:,}",
            "Test": f"{counts[key, Role.TEST]:,}",
        }
        for key, name in zip(run.class_ids, run.classes, strict=True)
    ]
    return Section("Data", said, rows, opens_part=True)
