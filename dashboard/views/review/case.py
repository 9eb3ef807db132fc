"""One object under review, with the evidence and the keys that settle it."""

from collections.abc import Sequence
from urllib.parse import urlencode

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard import palette
from dashboard.server.picture_routes import picture_url
from dashboard.widgets import address, navigation, text
from dashboard.widgets.runs import kept
from dashboard.widgets.visit import Visit
from db.words import Decision, Layout
from engine.analysis.results.metrics import RunMetrics
from engine.analysis.results.predictions import PredictionRow
from engine.analysis.review.decisions import reopen, settle
from engine.analysis.review.neighbours import Neighbours
from engine.analysis.review.queues import rival_of, votes_on
from engine.basics.wording import decimal
from engine.datasets.curation.classes import list_classes
from engine.datasets.curation.datasets import Dataset
from engine.datasets.curation.file_names import file_names
from engine.datasets.curation.objects import MAX_NOTE_LENGTH

REASONS = ("The image is too poor", "It is of none of the classes", "Its class cannot be told")
EXCLUDING, SETTLED = "object being excluded", "objects settled in this tab"


def show_case(
    visit: Visit, metrics: RunMetrics, waiting: Sequence[PredictionRow], total: int
) -> DeltaGenerator:
    """Returns the place below the keys."""
    run, ids = metrics.run, [prediction.example.object_id for prediction in waiting]
    place = ids.index(item) if (item := address.number("item")) in ids else 0
    case, example = waiting[place], waiting[place].example
    following = ids[(place + 1) % len(ids)]
    name = file_names(visit.workspace, [example.image_id]).get(example.image_id, "")
    left, right = st.columns([5, 4], gap="large")
    with left, st.container(key="case"):
        text.picture(
            picture_url(example.picture_digest, "screen", example.box, example.mask_digest), name
        )
        _neighbours(visit, metrics, case)
    with right:
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            text.small(f"{len(waiting):,} of {total:,} left · {name.rpartition('/')[2]}")
            for label, key, target in (
                ("Back", "Left", ids[place - 1]),
                ("Skip", "Right", following),
            ):
                st.button(
                    label,
                    shortcut=key,
                    on_click=address.put,
                    args=("item", target),
                    type="tertiary",
                )
        _evidence(metrics, case)
        _Keys(visit, metrics, case, following).show()
        take_back(visit, run.dataset)
    return right


def take_back(visit: Visit, dataset: Dataset) -> None:
    settled: list[int] = st.session_state.setdefault(SETTLED, {}).setdefault(dataset.id, [])

    def undo() -> None:
        with visit.guard():
            if settled:
                reopen(visit.workspace, dataset.id, settled[-1], visit.user_id)
                address.put("item", settled.pop())

    if settled:
        st.button("Take back the last decision", shortcut="U", on_click=undo, type="tertiary")


def _evidence(metrics: RunMetrics, case: PredictionRow) -> None:
    run = metrics.run
    label, answer = run.classes[case.label], run.classes[case.predicted]
    if case.right:
        text.lead(f'Labelled "{label}", and the model agrees. Is that right?')
        text.small("A spot check: labels can be wrong where the model agrees with them, too.")
    else:
        text.lead(f'Labelled "{label}", but the model called it "{answer}".')
    text.small(f"Verdict: {case.verdict}, with a reliability of {decimal(case.reliability)}.")
    text.chips(
        (
            f"{run.model_name(vote.fold)}: {run.classes[vote.predicted]}",
            palette.class_colour(run.colours[vote.predicted]),
        )
        for vote in votes_on(metrics, case)
    )


def _neighbours(visit: Visit, metrics: RunMetrics, case: PredictionRow) -> None:
    run = metrics.run
    neighbours = kept(
        visit, (run.id, "neighbours"), lambda: Neighbours(visit.workspace, metrics.examples)
    )
    for column, label in zip(st.columns(2), (case.label, rival_of(case)), strict=True):
        with column:
            text.small(f"Nearest teaching examples of {run.classes[label]}")
            nearest = neighbours.of_class(case.example, run.class_ids[label])
            text.picture_strip(
                (picture_url(e.picture_digest, "thumbnail", e.box, e.mask_digest) for e in nearest),
                whole=True,
            )


class _Keys:
    """Every widget's key holds the object's id, so a key pressed twice never settles the next."""

    def __init__(
        self, visit: Visit, metrics: RunMetrics, case: PredictionRow, following: int
    ) -> None:
        self._visit, self._run, self._case, self._following = visit, metrics.run, case, following
        self._id = case.example.object_id

    def show(self) -> None:
        if st.session_state.get(EXCLUDING) == self._id:
            text.name("Why is it to be excluded?")
            for number, reason in enumerate(REASONS, start=1):
                self._button(reason, number, Decision.EXCLUDED, reason)
            st.button(
                "Keep it", shortcut="Esc", on_click=st.session_state.pop, args=(EXCLUDING, None)
            )
        else:
            self._decisions()
        st.text_input(
            "Note",
            placeholder="A note, or your own reason for excluding it",
            max_chars=MAX_NOTE_LENGTH,
            key=f"note {self._id}",
            label_visibility="collapsed",
        )

    def _decisions(self) -> None:
        run, case = self._run, self._case
        names = {
            c.id: c.name
            for c in list_classes(self._visit.workspace, run.dataset.id)
            if c.id != case.example.class_id
        }
        likeliest = run.class_ids[rival_of(case)]
        left, right = st.columns(2, vertical_alignment="center")
        with left:
            self._button("The label is wrong", 1, Decision.RELABELLED)
        right.selectbox(
            "The right class",
            sorted(names, key=lambda key: key != likeliest),
            format_func=lambda key: f"It is: {names[key]}",
            key=f"class {self._id}",
            label_visibility="collapsed",
        )
        masked = case.example.layout is not Layout.FILM
        if masked and self._button("The mask is wrong: open the editor", 2, None):
            back = urlencode(st.query_params.to_dict() | {"item": self._following})
            self._settle(Decision.MASK)
            navigation.go(
                self._visit,
                "annotate",
                dataset=run.dataset.id,
                queue="all",
                image=case.example.image_id,
                back=back,
            )
        self._button("Exclude it", 3, Decision.EXCLUDED)
        self._button(
            "The label is right" if case.right else "The model is wrong", 4, Decision.LABEL_STANDS
        )

    def _button(self, label: str, key: int, decision: Decision | None, reason: str = "") -> bool:
        return st.button(
            label,
            key=f"{label} {self._id}",
            shortcut=str(key),
            on_click=self._settle if decision else None,
            args=(decision, reason),
            width="stretch",
        )

    def _settle(self, decision: Decision, reason: str = "") -> None:
        state, visit, dataset_id = st.session_state, self._visit, self._run.dataset.id
        note = ". ".join(filter(None, [reason, state.get(f"note {self._id}", "").strip()]))
        if decision is Decision.EXCLUDED and not note:
            state[EXCLUDING] = self._id
            return
        with visit.guard():
            right = state.get(f"class {self._id}")
            settle(
                visit.workspace,
                dataset_id,
                self._id,
                decision,
                visit.user_id,
                note=note,
                class_id=right,
            )
            state.pop(EXCLUDING, None)
            state.setdefault(SETTLED, {}).setdefault(dataset_id, []).append(self._id)
            address.put("item", self._following)
