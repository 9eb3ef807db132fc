"""How a shared reading stands, and what can be done with it next."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard.reading.component import viewer
from dashboard.widgets import address, navigation, text, writes
from dashboard.widgets.glossary import explain
from dashboard.widgets.visit import Visit
from db.errors import UserError
from db.words import UserRole
from engine.analysis.study import readings
from engine.basics.wording import counted
from engine.datasets.curation.datasets import Dataset
from engine.datasets.readings import managing
from engine.datasets.readings.rounds import RoundState, list_rounds, load_round
from engine.datasets.readings.truth import labels_waiting, set_labels
from engine.platform.people.events import note_export
from engine.training.outside.launch import score_reader
from engine.training.records import list_runs

ADMINISTRATOR = UserRole.ADMINISTRATOR


def show_readings(visit: Visit, dataset: Dataset, bar: DeltaGenerator) -> None:
    rounds = {str(each.id): each.title for each in list_rounds(visit.workspace, dataset.id)}
    if not rounds:
        text.note(
            "In a shared reading, several people label the same images without seeing each other's "
            "answers. This dataset has none yet. An administrator sets one up."
        )
        if visit.may(ADMINISTRATOR):
            navigation.button(visit, "Set one up", "read", dataset=dataset.id, view="new")
        return
    if st.query_params.get("part") == "disputes" and st.query_params.get("reading") in rounds:
        state = load_round(visit.workspace, int(st.query_params["reading"]))
        if _may_rule(visit, state):
            bar.button("Back to the overview", on_click=address.put, args=("part", None))
            viewer(state.info.id, adjudicating=True)
            return
    address.put("part", None)
    row = st.container(horizontal=True, vertical_alignment="center")
    with row.container(width=360):
        chosen = address.pinned("reading", "Reading", rounds, bare=True, carry=False)
    if not chosen:
        raise UserError("This address names a reading that is not of this dataset. Choose one.")
    if _may_rule(visit, state := load_round(visit.workspace, int(chosen))):
        label = f"Adjudicate {counted(len(state.disputed), 'dispute')}"
        row.button(label, type="primary", on_click=address.put, args=("part", "disputes"))
    _overview(visit, state)


def _may_rule(visit: Visit, state: RoundState) -> bool:
    return bool(state.disputed) and state.info.admits(visit.user_id, visit.user.role)


def _overview(visit: Visit, state: RoundState) -> None:
    text.lead(readings.describe_progress(state))
    text.small(readings.describe_design(state))
    left, right = st.columns([3, 2], gap="large")
    with left:
        agreement = readings.agreement_section(state)
        st.subheader(agreement.title, anchor=False, help=explain("Kappa"))
        text.plain(" ".join(agreement.sentences))
        if agreement.rows:
            text.table(agreement.rows)
        if state.readers:
            st.subheader("Readers", anchor=False)
            text.table(readings.reader_rows(state))
        _download(visit, state)
    with right:
        if visit.may(ADMINISTRATOR):
            _labels(visit, state)
            _unread_turns(visit, state)
        if state.info.dataset.traits.has_positive_class:
            _score_a_reader(visit, state)


def _download(visit: Visit, state: RoundState) -> None:
    info = state.info

    def content() -> bytes:
        note_export(visit.workspace, visit.user_id, f"Reading {info.id}", info.dataset.id)
        return readings.answers_csv(state)

    st.download_button(
        "Every answer (CSV)",
        content,
        f"reading-{info.id}.csv",
        "text/csv",
        icon=":material/download:",
        on_click="ignore",
    )


def _labels(visit: Visit, state: RoundState) -> None:
    decided, dataset = sum(case.truth is not None for case in state.cases), state.info.dataset
    waiting = labels_waiting(visit.workspace, state)
    with st.container(border=True):
        text.name("Use it as the truth")
        said = f"{decided:,} of {len(state.cases):,} are agreed or adjudicated."
        if decided and not waiting:
            text.small(f"{said} They are the labels now, and each new run is judged against them.")
            navigation.button(visit, "Train or judge a model", "train", dataset=dataset.id)
            return
        text.small(f"{said} No label changes until you set them.")
        writes.button(
            visit,
            "Set the labels",
            partial(set_labels, visit.workspace, state.info.id, visit.user_id),
            shown=(state.info.id, waiting, [case.ruling for case in state.cases if case.ruling]),
            role=ADMINISTRATOR,
            type="primary" if decided == len(state.cases) else "secondary",
            disabled=not decided,
        )


def _unread_turns(visit: Visit, state: RoundState) -> None:
    if not (behind := [name for name, load in state.readers.items() if load.unread]):
        return
    on = (visit.workspace, state.info.id)
    with st.expander("If a reader cannot finish"):
        giver = st.selectbox("Give the unread turns of", behind)
        if not (takers := managing.possible_takers(*on, giver)):
            text.small("Nobody else can take them. Add an account, or close the reading.")
        elif taker := st.selectbox("to", takers, None, placeholder="Choose a reader"):
            hand_over = partial(managing.hand_over, *on, giver, taker, visit.user_id)
            writes.button(
                visit, "Hand them over", hand_over, shown=(on[1], giver), role=ADMINISTRATOR
            )
        writes.button(
            visit,
            "Close the reading",
            partial(managing.close_round, *on, visit.user_id),
            shown=(on[1], behind),
            role=ADMINISTRATOR,
            confirm="All unread turns go for good. What lacks an answer goes to the adjudicator.",
        )


def _score_a_reader(visit: Visit, state: RoundState) -> None:
    dataset, names = state.info.dataset, list(state.classes.values())
    if not (readers := [name for name, load in state.readers.items() if load.read]):
        return

    def score() -> None:
        scored = score_reader(visit.workspace, state.info.id, reader, positive, visit.user_id)
        navigation.go(visit, "results", dataset=dataset.id, run=scored.runs[0].id)

    with st.expander("Score a reader like a model"):
        reader = st.selectbox("Reader", readers)
        anything = "Each finding" if dataset.has_findings else "Choose one"
        positive = st.selectbox("The finding to look for", names, None, placeholder=anything)
        runs = [run.id for run in list_runs(visit.workspace, dataset)[:1]]
        writes.button(visit, "Score this reader", score, shown=(state.info.id, runs))
