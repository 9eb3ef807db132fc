"""A trial in sentences and rows, the same on the page and in the command."""

from engine.analysis.results.sections import Section
from engine.analysis.results.tables import Rows
from engine.basics.wording import counted
from engine.inference.learning.trial import Answer, Case, Trial

FEWEST_INSPECTIONS = 10  # for more than a hint


def trial_section(trial: Trial) -> Section:
    present, other = trial.runs
    title = f"Run {other.id} beside run {present.id}, which is in use"
    left_out = (
        f"Left out, for the same arrangement as a teaching table: "
        f"{counted(trial.same_arrangement, 'inspection')}."
    )
    also = [left_out] if trial.same_arrangement else []
    if not trial.items:
        said = (
            "There is no inspection that neither model learned from, with an item on its photo. "
            "Finish another inspection, and look again."
        )
        return Section(title, [said, *also])
    return Section(title, [_headline(trial), *_basis(trial), *also], _rows(trial), _warnings(trial))


def changed_cases(trial: Trial) -> tuple[list[Case], list[Case]]:
    """List the outlines on which the other model does worse, and those on which it does better."""
    ranked = sorted(trial.cases, key=lambda case: case.merit(1))
    return (
        [case for case in ranked if case.merit(1) < case.merit(0)],
        [case for case in ranked if case.merit(1) > case.merit(0)],
    )


def describe_answer(answer: Answer) -> str:
    if answer.name is None:
        return "gave it no name"
    return f"ticked it as {answer.name}" if answer.ticked else f"asked if it is {answer.name}"


def _headline(trial: Trial) -> str:
    (present, other), (before, after) = trial.runs, trial.scores
    return (
        f"Of {counted(trial.items, 'item')}, run {other.id} named {after.right:,} correctly and "
        f"ticked {after.ticked:,}, with {counted(after.wrong_ticks, 'wrong tick')}. "
        f"Run {present.id} named {before.right:,} and ticked {before.ticked:,}, with "
        f"{before.wrong_ticks:,} wrong."
    )


def _basis(trial: Trial) -> list[str]:
    said = [
        f"Both answered {counted(trial.photos, 'photo')} of the latest "
        f"{counted(trial.inspections, 'inspection')} that neither learned from."
    ]
    if unchecked := sum(not case.settled for case in trial.cases):
        said.append(
            f"For {counted(unchecked, 'item')}, the right answer is only a tick that nobody "
            "changed. That favours the model that gave it."
        )
    if trial.inspections < FEWEST_INSPECTIONS:
        said.append("With so few inspections, a difference may be chance.")
    return said


def _warnings(trial: Trial) -> list[str]:
    (present, other), (before, after) = trial.runs, trial.scores
    forgotten = [name for name in present.classes if name not in other.classes]
    warnings = {
        f"Run {other.id} ticks items that were missing.": after.missing_ticked,
        f"Run {other.id} gives more wrong ticks.": after.wrong_ticks > before.wrong_ticks,
        f"Run {other.id} does not know {counted(len(forgotten), 'item')} that run {present.id} "
        "knows.": forgotten,
    }
    return [warning for warning, applies in warnings.items() if applies]


def _rows(trial: Trial) -> Rows:
    headings = {
        "right": "Named correctly",
        "ticked": "Ticked correctly",
        "wrong_ticks": "Wrong ticks",
        "missing_ticked": "Missing, yet ticked",
        "unchecked_ticks": "Ticks that the record cannot check",
        "doubts": "Left to a person",
    }
    return [
        {"Count": heading}
        | {
            run.title: f"{vars(scores)[name]:,}"
            for run, scores in zip(trial.runs, trial.scores, strict=True)
        }
        for name, heading in headings.items()
    ]
