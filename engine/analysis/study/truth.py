"""How the labels that a run was judged against came about."""

from collections import Counter
from collections.abc import Iterator, Sequence

from db.words import Origin
from db.workspace import Workspace
from engine.analysis.results.metrics import RunMetrics
from engine.analysis.results.sections import Section
from engine.analysis.study.readings import agreement_section, describe_design, describe_progress
from engine.basics.wording import counted
from engine.datasets.readings.rounds import RoundState, list_rounds, load_round

TRUTH = "How the truth was set"
ORIGINS = {
    Origin.AGREED: "Given by all its readers in a shared reading",
    Origin.ADJUDICATED: "Adjudicated in a shared reading",
    Origin.IMPORTED: "Imported with the images, or from a sheet",
    Origin.PERSON: "Given by one person, who was not blinded",
    Origin.ACCEPTED: "Suggested by a model, and accepted by one person",
}


def readings_of(workspace: Workspace, metrics: RunMetrics) -> list[RoundState]:
    """List the shared readings, oldest first, that had begun by the run and cover a film of it."""
    run, films = metrics.run, {example.object_id for example in metrics.examples}
    earlier = [r for r in list_rounds(workspace, run.dataset.id) if r.created_at <= run.created_at]
    states = (load_round(workspace, info.id) for info in reversed(earlier))
    return [state for state in states if any(case.object_id in films for case in state.cases)]


def origins_of(metrics: RunMetrics) -> dict[Origin, int]:
    unscored = {example.object_id for example in metrics.unscored}
    counts = Counter(e.label_origin for e in metrics.examples if e.object_id not in unscored)
    return {origin: counts[origin] for origin in ORIGINS if counts[origin]}


def truth_sections(metrics: RunMetrics, readings: Sequence[RoundState]) -> Iterator[Section]:
    origins = origins_of(metrics)
    read = origins.get(Origin.AGREED, 0) + origins.get(Origin.ADJUDICATED, 0)
    said = [f"A shared reading set {read:,} of the {counted(sum(origins.values()), 'label')}."]
    if Origin.IMPORTED in origins:
        said.append("Wardlens does not know how the imported labels were made.")
    rows = [{"The label was": ORIGINS[key], "Labels": f"{n:,}"} for key, n in origins.items()]
    yield Section(TRUTH, said, rows, opens_part=True)
    for state in readings:
        agreement = agreement_section(state)
        sentences = [describe_design(state), f"As of today, {describe_progress(state)}"]
        if state.info.design and state.info.design.equal:
            sentences.append("Precision and NPV on such a sample hold only for its mix of classes.")
        yield Section(state.info.title, [*sentences, *agreement.sentences], agreement.rows)
