"""One object under review, with the evidence and the keys that settle it."""

from collections.abc import Sequence
from functools import partial
from urllib.parse import urlencode

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard import palette
from dashboard.server.picture_routes import picture_url
from dashboard.views.review.reviewed import WORDS, take_back
from dashboard.widgets import address, navigation, text, writes
from dashboard.widgets.runs import kept
from dashboard.widgets.visit import Visit
from db.words import EXCLUSION_REASONS, Decision, Layout, UserRole
from engine.analysis.results.metrics import RunMetrics
from engine.analysis.results.predictions import PredictionRow, PredictionTable
from engine.analysis.review.decisions import Settled, settle
from engine.analysis.review.neighbours import Neighbours
from engine.analysis.review.queues import rival_of, votes_on
from engine.basics.wording import decimal
from engine.datasets.curation.classes import current_classes
from engine.datasets.curation.datasets import Dataset
from engine.datasets.curation.file_names import file_names
from engine.datasets.curation.objects import MAX_NOTE_LENGTH

EXCLUDING, SETTLED = "object being excluded", "when this tab settled each object"
UNCERTAIN = 0  # in place of a class's id


def show_case(
    visit: Visit, metrics: RunMetrics, queue: PredictionTable, waiting: np.ndarray
) -> DeltaGenerator:
    """Show the case in the address, or the next at a `waiting` place in the queue.

    Returns the place below the keys.
    """
    start = np.argmax(queue.object_id == (address.number("item") or 0))
    place, ids = int(waiting.searchsorted(start)) % len(waiting), queue.object_id[waiting]
    case = queue[int(waiting[place])]
    example, previous, following = case.example, ids[place - 1], ids[(place + 1) % len(ids)]
    name = file_names(visit.workspace, [example.image_id]).get(example.image_id, "")
    name = name.rpartition("/")[2]
    left, right = st.columns([5, 4], gap="large")
    with (pictures := left.container(key="case")):
        text.picture(
            picture_url(example.picture_digest, "screen", example.box, example.mask_digest), name
        )
    with right:
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            text.small(f"{len(waiting):,} of {len(queue):,} left · {name}")
            for label, key, target in (
                ("Back", "Left", previous),
                ("Skip", "Right", following),
            ):
                st.button(
                    label,
                    shortcut=key,
                    on_click=address.put,
                    args=("item", int(target)),
                    type="tertiary",
                )
        _evidence(metrics, case)
        if visit.may(UserRole.ANNOTATOR):
            _Keys(visit, metrics, case).show()
    if not metrics.run.is_outside:
        with pictures:  # last, as it is slow, and the keys must arrive with their picture
            _neighbours(visit, metrics, case)
    return right


def offer_take_back(visit: Visit, dataset: Dataset, settled: Sequence[Settled]) -> None:
    """Offer to reopen the latest decision of this tab that still stands."""
    own = st.session_state.get(SETTLED, {})
    if last := next((s for s in settled if own.get(s.object_id) == s.at), None):
        act = partial(_take_back, visit, dataset.id, last.object_id)
        label = "Take back the last decision"
        writes.button(visit, label, act, shown=last, shortcut="U", type="tertiary")


def _take_back(visit: Visit, dataset_id: int, object_id: int) -> str:
    address.put("item", object_id)
    return take_back(visit, dataset_id, object_id, st.session_state[SETTLED][object_id])


def _evidence(metrics: RunMetrics, case: PredictionRow) -> None:
    run = metrics.run
    label, answer = run.classes[case.label], run.classes[case.predicted]
    if case.right:
        text.lead(f'Labelled "{label}", and the model agrees. Is that right?')
        text.small("A spot check: labels can be wrong where the model agrees with them, too.")
    else:
        text.lead(f'Labelled "{label}", but the model called it "{answer}".')
    if run.is_outside:
        text.small(f"Its score for {run.positive_name} is {case.scores[run.positive or 0]:.3g}.")
        return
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
    everything = visit.workspace.unrestricted()  # since all who see the run share them
    neighbours = kept(
        visit, (run.id, "neighbours"), lambda: Neighbours(everything, metrics.objects)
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
    """The decisions on one object."""

    def __init__(self, visit: Visit, metrics: RunMetrics, case: PredictionRow) -> None:
        self._visit, self._run, self._case = visit, metrics.run, case
        self._id = case.example.object_id

    def show(self) -> None:
        if st.session_state.get(EXCLUDING) == self._id:
            text.name("Why is it to be excluded?")
            # No decision has these keys, so one that is pressed twice picks no reason.
            for key, reason in enumerate(EXCLUSION_REASONS, start=5):
                self._button(reason, key, partial(self._exclude, reason))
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
        now = current_classes(self._visit.workspace, run.dataset.id)
        own, likeliest = now.get(case.example.class_id), now.get(run.class_ids[rival_of(case)])
        others = sorted({*now.values()} - {own}, key=lambda c: (c != likeliest, c.name.casefold()))
        names = {c.id: c.name for c in others}
        if run.finding_id:  # the film's other findings are not in question
            names = {likeliest.id: likeliest.name, UNCERTAIN: "uncertain"} if likeliest else {}
        left, right = st.columns(2, vertical_alignment="center")
        chosen = right.selectbox(
            "The right class",
            list(names),
            format_func=lambda key: f"It is: {names[key]}",
            key=f"class {self._id}",
            label_visibility="collapsed",
        )

        def relabel() -> str:
            said = self._settle(Decision.RELABELLED, class_id=chosen or None)
            return f'{said} It is now "{names[chosen]}".'

        with left:
            self._button("The label is wrong", 1, relabel, names)
        if case.example.layout is not Layout.FILM:
            self._button("The mask is wrong: open the editor", 2, self._open_editor)
        self._button("Exclude it", 3, self._exclude)
        stands = partial(self._settle, Decision.LABEL_STANDS)
        self._button("The label is right" if case.right else "The model is wrong", 4, stands)

    def _button(self, label: str, key: int, act: writes.Act, *seen: object) -> None:
        writes.button(
            self._visit,
            label,
            act,
            shown=(self._run.id, self._id, seen),
            undo=partial(_take_back, self._visit, self._run.dataset.id, self._id),
            shortcut=str(key),
            width="stretch",
        )

    def _open_editor(self) -> None:
        self._settle(Decision.MASK)
        navigation.go(
            self._visit,
            "annotate",
            dataset=self._run.dataset.id,
            queue="all",
            image=self._case.example.image_id,
            back=urlencode(st.query_params.to_dict() | {"item": self._id}),
        )

    def _exclude(self, reason: str = "") -> str | None:
        if self._note(reason):
            return self._settle(Decision.EXCLUDED, reason)
        st.session_state[EXCLUDING] = self._id
        return None

    def _note(self, reason: str) -> str:
        return ". ".join(
            filter(None, [reason, st.session_state.get(f"note {self._id}", "").strip()])
        )

    def _settle(self, decision: Decision, reason: str = "", class_id: int | None = None) -> str:
        visit, note = self._visit, self._note(reason)
        times = st.session_state.setdefault(SETTLED, {})
        st.session_state.pop(EXCLUDING, None)
        times[self._id] = settle(
            visit.workspace,
            self._run.dataset.id,
            self._id,
            decision,
            visit.user_id,
            note=note,
            class_id=class_id,
            finding=self._run.finding_id,
        )
        return f"Last decision: {WORDS[decision].lower()}."
