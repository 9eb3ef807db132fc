"""Making a run from a sheet of outside scores."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from dashboard.widgets import navigation, text
from dashboard.widgets.run_actions import start_button
from dashboard.widgets.visit import Visit
from engine.datasets.curation.classes import list_classes
from engine.datasets.curation.datasets import Dataset
from engine.datasets.decoding.limits import MAX_FILE_MEGABYTES
from engine.datasets.intake.labels.sheets import KEYS, SUFFIXES
from engine.datasets.intake.sources.files import InputFile
from engine.training.managing import MAX_NAME_LENGTH
from engine.training.outside.launch import score_sheet
from engine.training.outside.sheet import SCORE, ScoreChoices, guess_columns, read_scores
from engine.training.records import RunInfo

FINDS_FILM = {"file": "File names", "accession": "Accession numbers", "patient": "Patient ids"}
SCALES = {None: "As the numbers show", 1: "0 to 1", 100: "0 to 100"}
ROWS_SHOWN = 20


def offer_outside_scores(visit: Visit, dataset: Dataset, runs: Sequence[RunInfo]) -> None:
    with st.expander("Judge a vendor's model by its scores"), visit.guard():
        upload = st.file_uploader(
            "A sheet with a row for each film: its file name or accession number, and its score",
            type=[suffix.lstrip(".") for suffix in SUFFIXES],
            max_upload_size=MAX_FILE_MEGABYTES,
            key=f"scores for {dataset.id}",
        )
        if not upload:
            return
        file = InputFile(upload.name, upload.getvalue)
        choices = _choices(visit, dataset, file, upload.file_id)
        name = st.text_input("A name for it, such as the product's", max_chars=MAX_NAME_LENGTH)
        _preview(visit, dataset, file, choices)

        def score() -> str:
            made = score_sheet(visit.workspace, dataset, file, choices, visit.user_id, name)
            navigation.go(visit, "results", dataset=dataset.id, run=made.runs[0].id)

        start_button(visit, "Judge these scores", score, runs, type="primary")


def _choices(visit: Visit, dataset: Dataset, file: InputFile, key: str) -> ScoreChoices:
    names = [each.name for each in list_classes(visit.workspace, dataset.id)]
    headers, guessed = guess_columns(file, names)

    def column(label: str, word: str, **looks: Any) -> str | None:
        place = headers.index(guessed[word]) if word in guessed else None
        chosen: str | None = st.selectbox(label, headers, place, key=f"{key} {word}", **looks)
        return chosen

    columns: dict[str, str | None] = {}
    with st.popover("Which column finds the film?"):
        for word in KEYS:
            columns[word] = column(FINDS_FILM[word], word, placeholder="No such column")
    positive, thresholds = None, {}
    if dataset.has_findings:
        for name in names:
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                text.plain(name)
                columns[name] = column(
                    "Its column",
                    name,
                    placeholder="No scores",
                    label_visibility="collapsed",
                    width=170,
                )
                typed = st.text_input(
                    "Its threshold",
                    key=f"{key} threshold {name}",
                    placeholder="Threshold",
                    label_visibility="collapsed",
                    width=110,
                )
            if typed and columns[name]:
                thresholds[name] = typed
    else:
        columns[SCORE] = column("Which column has the scores?", SCORE)
        positive = st.selectbox("What does a high score stand for?", names, None)
    left, right = st.columns(2)
    threshold = left.text_input("The vendor's threshold", placeholder="The middle of the scale")
    scale = right.selectbox("The scores run from", list(SCALES), format_func=SCALES.__getitem__)
    return ScoreChoices(columns, positive, threshold or None, thresholds, scale)


def _preview(visit: Visit, dataset: Dataset, file: InputFile, choices: ScoreChoices) -> None:
    """Say what was understood. It raises whatever would stop the run from being made."""
    if not (dataset.has_findings or (choices.positive and choices.columns[SCORE])):
        return
    sheet = read_scores(visit.workspace, dataset, file, choices)
    films = {key for column in sheet.columns for key in column.scores}
    text.note(
        " ".join([f"It has a score for {len(films):,} of the dataset's films.", *sheet.notes])
    )
    if sheet.unused:
        text.note(f"Rows that cannot be used: {len(sheet.unused):,}.", "warning")
        text.table([{"Row": each.file, "Why": each.reason} for each in sheet.unused[:ROWS_SHOWN]])
