"""Sentences on a run's verdicts, its raw photos, its weakest fold and the fixes made since."""

from db.words import FINAL
from engine.analysis.results.changes import Changes
from engine.analysis.results.metrics import Evaluation
from engine.analysis.results.standouts import Weakest
from engine.analysis.results.trust import RawScores, Trust
from engine.basics.wording import counted, listed, percent
from engine.training.records import RunInfo

MOST_ADVISED = 3


def describe_trust(run: RunInfo, trust: Trust) -> str:
    rate = percent(run.settings["error_rate"])
    if run.thresholds is None:
        return (
            f"There are too few teaching photos, or too many mistakes among them, to vouch for at "
            f'most {rate} errors. So the final model says "check" of everything. Add photos, or '
            "allow a higher rate."
        )
    said = describe_verdict_counts(run, trust)
    evidence = describe_evidence(run)
    if trust.error_bound is not None:
        said += (
            f" It was wrong about {trust.confidently_wrong:,} of the confident ones. They are on "
            f"{counted(trust.confident_groups, 'separate photo')}, so their error is at most "
            f"{percent(trust.error_bound)}. You asked for at most {rate}."
        )
    return " ".join([said, *evidence])


def describe_verdict_counts(run: RunInfo, trust: Trust) -> str:
    return (
        f"Of {counted(trust.count, run.dataset.object_noun)}, the model was confident of "
        f"{trust.confident:,} ({percent(trust.confident / trust.count)}), left {trust.check:,} to "
        f"check, and called {trust.unknown:,} unknown."
    )


def describe_raw(scores: dict[int, RawScores]) -> str:
    final = scores[FINAL]
    return (
        f"With nobody to correct it, the model ticked {final.ticked:,} of "
        f"{counted(final.count, 'object')} correctly ({percent(final.ticked / final.count)}), and "
        f"gave {counted(final.wrongly_ticked, 'wrong tick')}. The search missed {final.missed:,}, "
        f"and outlined {counted(final.false_detections, 'stray')}: things that are no labelled "
        "object of this run."
    )


def describe_evidence(run: RunInfo) -> list[str]:
    """Say what the model's ticks rest on, and which photos would earn more."""
    if not (evidence := run.thresholds and run.thresholds.evidence):
        return []
    sources = listed_counts(
        (evidence.singles, "held-out photo", "laid out on made-up surfaces"),
        (evidence.tables, "real table", "held out"),
    )
    said = (
        f"Its ticks rest on a rehearsal with {sources}. There it ticked {sum(evidence.ticked):,} "
        f"of {sum(evidence.shown):,} correctly, and gave {counted(evidence.wrong, 'wrong tick')}. "
        f"So few photos show only that at most {percent(evidence.error_bound)} are wrong."
    )
    counts = zip(evidence.ticked, evidence.shown, run.classes, strict=True)
    seldom = sorted((ticked / shown, name) for ticked, shown, name in counts if 2 * ticked < shown)
    wanted = [] if evidence.tables else ["a few corrected photos of your own table"]
    if seldom:
        names = listed([name for _, name in seldom[:MOST_ADVISED]])
        wanted.insert(0, f"3 more photos each of {names}, on the surface where they are used")
    return [said, f"To earn more ticks, add {', and '.join(wanted)}."] if wanted else [said]


def describe_weakest(run: RunInfo, evaluation: Evaluation, weakest: Weakest | None) -> str:
    noun = run.fold_noun
    if weakest is None:
        several = len(evaluation.folds) > 1
        return f"No {noun} is less accurate than another." if several else f"There is one {noun}."
    scores = evaluation.folds[weakest.fold]
    rank = "has the lowest accuracy" if len(weakest.lowest) == 1 else "shares the lowest accuracy"
    said = (
        f"{run.model_name(weakest.fold)} {'stands out' if weakest.stands_out else rank}: it made "
        f"{counted(scores.count - scores.correct, 'mistake')}, where the other {noun}s would lead "
        f"one to expect {weakest.expected:.1f}."
    )
    if names := [f'"{run.classes[label]}"' for label in weakest.classes]:
        said += f" The excess is mostly in {listed(names)}."
    if weakest.fold not in weakest.lowest:
        return (
            f"{said} {run.model_name(weakest.lowest[0])} has a lower accuracy, but harder classes "
            "or a few photos or patients can explain that."
        )
    if weakest.groups < weakest.groups_needed:
        return (
            f"{said} Whether that is chance cannot be told: it takes {weakest.groups_needed} "
            f"separate photos or patients, and this {noun} was tested on {weakest.groups}."
        )
    return said if weakest.stands_out else f"{said} That may be chance."


def describe_changes(run: RunInfo, changes: Changes) -> str | None:
    said = listed_counts(
        (len(changes.relabelled), "label", "changed"),
        (len(changes.remasked), "mask", "changed"),
        (len(changes.removed), run.dataset.object_noun, "left out"),
    )
    return said and f"Since this run: {said}. Its figures stay as they were."


def describe_reach(changes: Changes) -> str:
    if not changes.count:
        return "Nothing has been fixed since this run."
    said = f"{changes.teaching:,} of {counted(changes.count, 'fix', 'fixes')} will reach training."
    if changes.teaching == changes.count:
        return said
    return f"{said} The rest are on test images, and change only how the model is scored."


def listed_counts(*parts: tuple[int, str, str]) -> str | None:
    """Write such as "2 labels changed and 1 film added", leaving out counts of 0."""
    said = [f"{counted(count, noun)} {what}" for count, noun, what in parts if count]
    return listed(said) if said else None
