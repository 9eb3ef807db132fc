"""Setting up a shared reading, after asking how large it must be."""

import streamlit as st

from dashboard.widgets import navigation, text, writes
from dashboard.widgets.glossary import explain
from dashboard.widgets.visit import Visit
from db.words import UserRole
from engine.analysis.study.planning import USUAL_MARGIN, USUAL_SENSITIVITY, sample_size
from engine.datasets.curation.classes import list_classes
from engine.datasets.curation.datasets import Dataset, count_contents
from engine.datasets.readings.design import Design
from engine.datasets.readings.managing import possible_readers, possible_strata, start_round
from engine.datasets.readings.rounds import list_rounds

USUAL_SAMPLE, USUAL_READERS = 100, 2


def show_set_up(visit: Visit, dataset: Dataset) -> None:
    left, right = st.columns([3, 2], gap="large")
    with left:
        _form(visit, dataset)
    if dataset.traits.has_positive_class:
        with right, st.container(border=True), visit.guard():
            _sample_size()


def _sample_size() -> None:
    st.subheader("How many does it take?", anchor=False, help=explain("Sensitivity", "Interval"))
    expected = st.number_input("Expected sensitivity, in %", 1, 99, round(100 * USUAL_SENSITIVITY))
    margin = st.number_input("Give or take so many points", 1, 49, round(100 * USUAL_MARGIN))
    prevalence = st.number_input("Positive patients in 100, if you know", 0.1, 99.9, None, 1.0)
    text.name(sample_size(expected / 100, margin / 100, prevalence and prevalence / 100).sentence)


def _form(visit: Visit, dataset: Dataset) -> None:
    workspace, accounts = visit.workspace, possible_readers(visit.workspace, dataset)
    design = _who_reads(accounts, dataset.object_noun).model_copy(update=_sample(visit, dataset))
    adjudicator = st.selectbox(
        "Who settles their disputes?", accounts, None, placeholder="An administrator"
    )
    names = [each.name for each in list_classes(workspace, dataset.id)]
    added = []
    if len(names) < 2:
        added = st.multiselect(
            "What can they answer?", names, names, accept_new_options=True, placeholder="Type each"
        )

    def start() -> None:
        key = start_round(
            workspace, dataset, design, visit.user_id, adjudicator=adjudicator, classes=added
        )
        if visit.user.name in design.readers:
            navigation.go(visit, "read")
        navigation.go(visit, "read", dataset=dataset.id, view="readings", reading=key)

    text.small(
        "Until a reader has finished, this dataset is hidden from them on every page. No label "
        "changes until you say so."
    )
    writes.button(
        visit,
        "Start the reading",
        start,
        shown=(dataset.id, [each.id for each in list_rounds(workspace, dataset.id)[:1]]),
        role=UserRole.ADMINISTRATOR,
        type="primary",
    )


def _who_reads(accounts: list[str], noun: str) -> Design:
    readers = st.multiselect("Who reads?", accounts, help="Add accounts under Settings.")
    each = min(len(readers), USUAL_READERS)
    if len(readers) > 1:
        each = st.number_input(f"How many of them read each {noun}?", 1, len(readers), each)
    with_labels = st.checkbox(
        "Count the present label as one more answer",
        help="With this, one reader is enough to check labels that others gave.",
    )
    return Design(readers=tuple(readers), each=each, with_labels=with_labels)


def _sample(visit: Visit, dataset: Dataset) -> dict[str, object]:
    total, noun = count_contents(visit.workspace, dataset).objects, dataset.object_noun
    ways = (f"All {noun}s", "A random sample")
    if st.radio("What do they read?", ways, horizontal=True) == ways[0] or not total:
        return {}
    left, right = st.columns(2)
    size = left.number_input(f"How many, of {total:,}?", 1, total, min(total, USUAL_SAMPLE))
    by = right.multiselect(
        "Stratified by",
        possible_strata(visit.workspace, dataset),
        placeholder="Nothing",
        help="Each value of these gets its share of the sample.",
    )
    equal = bool(by) and st.checkbox(
        "The same number of each, in place of its share",
        help="This finds enough of a rare class. Precision and NPV then hold for that mix only.",
    )
    return {"size": size, "by": tuple(by), "equal": equal}
