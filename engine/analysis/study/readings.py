"""A shared reading in words and figures, the same on the page, in the command and in the report."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from db.words import Origin
from engine.analysis.results.sections import Section
from engine.analysis.results.tables import Rows
from engine.analysis.study.agreement import agreement_rows, agreements, describe_agreement
from engine.basics.spreadsheets import sheet_of
from engine.basics.wording import counted, listed
from engine.datasets.readings.rounds import RoundState


def reading_sections(state: RoundState) -> Iterator[Section]:
    yield Section(state.info.title, [describe_progress(state), describe_design(state)])
    yield Section("Readers", rows=reader_rows(state))
    yield agreement_section(state)


def describe_design(state: RoundState) -> str:
    noun, design = state.info.dataset.object_noun, state.info.design
    if design is None:
        readers, count = counted(len(state.readers), "reader"), counted(len(state.cases), noun)
        return f"A sheet gave the answers of {readers} for {count}."
    count = counted(design.dealt or len(state.cases), noun)
    readers = counted(len({*design.readers, *state.readers}), "reader")
    which = f"All {count} were" if design.size is None else f"A random sample of {count} was"
    if design.by:
        equal = " in equal numbers" if design.equal else ""
        which = f"A random sample of {count}, stratified{equal} by {listed(design.by)}, was"
    labels = " Its earlier label counted as one more answer." if design.with_labels else ""
    return (
        f"{which} dealt among {readers}. Each {noun} went to {design.readers_each} of them, in "
        f"random order and without its label, file name, scores or other answers.{labels}"
        + (_describe_closing(state) if design.dealt else "")
    )


def _describe_closing(state: RoundState) -> str:
    complete = sum(len(case.answers) >= case.wanted for case in state.cases)
    count = counted(complete, state.info.dataset.object_noun)
    return f" The reading was closed early, with every answer given for {count}."


def describe_progress(state: RoundState) -> str:
    read, unread = (sum(getattr(w, n) for w in state.readers.values()) for n in ("read", "unread"))
    outcomes = _outcomes(state)
    parts = [f"{outcomes[origin]:,} {origin}" for origin in (Origin.AGREED, Origin.ADJUDICATED)]
    waiting = {
        "waiting for adjudication": len(state.disputed),
        "still being read": sum(case.unread > 0 for case in state.cases),
    }
    parts += [f"{count:,} {what}" for what, count in waiting.items() if count]
    turns = f"{read:,} of {counted(read + unread, 'turn')} are read."
    return (
        f"{turns} Of {counted(len(state.cases), state.info.dataset.object_noun)}: {listed(parts)}."
    )


def reader_rows(state: RoundState) -> Rows:
    return [
        {
            "Reader": name,
            "Read": f"{load.read:,}",
            "To read": f"{load.unread - load.given_back:,}",
            "Given back": f"{load.given_back:,}",
        }
        for name, load in state.readers.items()
    ]


def agreement_section(state: RoundState) -> Section:
    dataset, title = state.info.dataset, "How far the readers agree"
    if not (found := agreements(state)):
        return Section(title, [f"No {dataset.object_noun} has two answers to compare."])
    if dataset.has_findings:
        return Section(title, ["Each kappa is given with its 95% interval."], agreement_rows(found))
    return Section(title, [describe_agreement(found[0], dataset.object_noun)])


def answer_rows(state: RoundState) -> Iterator[dict[str, object]]:
    """Yield a row for each answer and each ruling. With findings, each has a column."""
    for case in sorted(state.cases, key=lambda case: case.object_id):
        given = [(who, "reader", answer) for who, answer in sorted(case.answers.items())]
        if case.ruling is not None:
            given.append((case.adjudicator, "adjudicator", case.ruling))
        for who, capacity, answer in given:
            row = {"object": case.object_id, "reader": who, "as": capacity}
            findings = state.classes.items() if state.info.dataset.has_findings else ()
            states = {f"state_{name}": str(answer.state_of(key) or "") for key, name in findings}
            yield {**row, "answer": answer.in_words(state.classes), **states}


def answers_csv(state: RoundState) -> bytes:
    rows = list(answer_rows(state))
    return sheet_of([*rows[:1], *(row.values() for row in rows)])


def reading_json(state: RoundState) -> dict[str, Any]:
    info, outcomes = state.info, _outcomes(state)
    return {
        "reading": info.id,
        "dataset": info.dataset.name,
        "design": info.design and info.design.model_dump(mode="json"),
        "adjudicator": info.adjudicator,
        "objects": len(state.cases),
        "agreed": outcomes[Origin.AGREED],
        "adjudicated": outcomes[Origin.ADJUDICATED],
        "disputed": len(state.disputed),
        "readers": {name: asdict(load) for name, load in state.readers.items()},
        "agreement": [asdict(each) for each in agreements(state)],
    }


def _outcomes(state: RoundState) -> Counter[Origin]:
    return Counter(truth[1] for case in state.cases if (truth := case.truth))
