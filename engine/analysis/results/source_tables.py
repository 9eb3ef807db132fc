"""The figures of each source held out, as sentences and rows of text."""

from collections.abc import Sequence

from engine.analysis.results.sources import HeldOutSource
from engine.analysis.results.tables import FIGURES, Rows, written
from engine.basics.wording import decimal, listed, percent

TITLE = "Each source held out"
METHOD = (
    "Each source's films were judged twice: pooled, by models that had learned from every source, "
    "and held out, by a model that had learned from the others only. Held out is what to expect "
    "at a new hospital."
)
SHOWN = ("auroc", "sensitivity", "specificity", "balanced_accuracy")


def warn_of_sources(sources: Sequence[HeldOutSource]) -> list[str]:
    """Say where the model does much worse without having learned there, if anywhere."""
    if not (worse := [source for source in sources if source.much_worse]):
        return []
    if any("auroc" in source.much_worse for source in worse):
        falls = [_both(source, "auroc") for source in worse if "auroc" in source.much_worse]
        said = f"its AUROC is {listed(falls)}"
    else:
        falls = [_both(source, "balanced_accuracy") for source in worse]
        said = f"its balanced accuracy is {listed(falls)}"
    return [
        f"The model does much worse at a source that it has not learned from: held out, {said}. "
        'Before it is used anywhere new, use "Adapt to this hospital" there.'
    ]


def describe_sources(sources: Sequence[HeldOutSource]) -> list[str]:
    if not sources:
        return []
    name, words = "auroc", "AUROC"
    if sources[0].positive is None:
        name, words = "balanced_accuracy", "balanced accuracy"
    each = listed([_both(source, name) for source in sources])
    return [f"With each source held out, the {words} is {each}."]


def source_rows(sources: Sequence[HeldOutSource]) -> Rows:
    rows = []
    for source in sources:
        for how, figures in (("Pooled", source.pooled), ("Held out", source.held_out)):
            counts = {"Films": f"{source.count:,}"}
            if source.positive is not None:
                counts["Positives"] = f"{source.positives:,}"
            rows.append(
                {"Source": source.name, "Judged": how}
                | counts
                | {FIGURES[n][0]: written(n, figures[n]) for n in SHOWN if n in figures}
            )
    return rows


def _both(source: HeldOutSource, name: str) -> str:
    write = decimal if name == "auroc" else percent
    pooled, held_out = (write(each[name].value) for each in (source.pooled, source.held_out))
    return f'{held_out} at "{source.name}" ({pooled} pooled)'
