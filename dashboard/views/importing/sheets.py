"""How the sheets are read: which column is which, and which class each label becomes."""

from collections import Counter

import streamlit as st

from dashboard.views.importing.choosing import Chosen, this_round
from dashboard.widgets import text
from dashboard.widgets.visit import Visit
from db.errors import UserError
from engine.basics.wording import counted
from engine.datasets.curation.classes import list_classes
from engine.datasets.curation.datasets import Dataset
from engine.datasets.intake.labels.finding_lists import DOUBTFUL
from engine.datasets.intake.labels.headers import Word
from engine.datasets.intake.labels.mapping import ANY_OTHER
from engine.datasets.intake.labels.sheets import Sheet, SheetChoices
from engine.datasets.intake.plan import ImportOptions
from engine.datasets.kinds import TRAITS

COLUMNS: dict[Word, str] = {
    "file": "File name",
    "accession": "Accession number",
    "patient": "Patient id",
    "label": "Label",
    "source": "Source",
    "view": "View",
}
NO_COLUMN, KEEP, LEAVE_OUT = "(none)", "(keep its name)", "(leave out)"
LABELLING: dict[str, dict[str, object]] = {
    "What the sheet suggests": {},
    "One class": {"findings": False},
    "Several findings": {"findings": True},
    **{f'Several findings, separated by "{each}"': {"separator": each} for each in DOUBTFUL},
}
ROWS_SHOWN, LABELS_SHOWN, A_LINE = 3, 60, 3


def choose_reading(
    visit: Visit, dataset: Dataset | None, chosen: Chosen, options: ImportOptions
) -> ImportOptions:
    options = options.for_dataset(visit.workspace, dataset)
    try:
        guessed = chosen.plan(options).sheets
    except UserError:  # perhaps a question about lists, which is answered below
        one_class = SheetChoices(findings=False, encoding=chosen.encoding)
        guessed = chosen.plan(options.model_copy(update={"sheet": one_class})).sheets
    if not guessed:
        return options
    st.subheader("4. Check the sheet", anchor=False)
    choices = _choose_columns(guessed).model_copy(update={"encoding": chosen.encoding})
    if options.kind and TRAITS[options.kind].has_positive_class:
        way = st.selectbox("A film has", LABELLING, key=this_round("labelling"))
        choices = choices.model_copy(update=LABELLING[way])
    plan = chosen.plan(options.model_copy(update={"sheet": choices}))
    for sheet in plan.sheets:
        _first_rows(sheet)
    known = [row.name for row in list_classes(visit.workspace, dataset.id)] if dataset else []
    choices = choices.model_copy(update={"classes": _choose_classes(plan.labels, known)})
    overwrite = dataset is not None and st.checkbox(
        "Let the sheet win every conflict",
        help="A sheet replaces labels that came from an earlier import. With this, it also "
        "replaces labels that were given here, and patients, sources and views.",
        key=this_round("overwrite"),
    )
    return options.model_copy(update={"sheet": choices, "overwrite": overwrite})


def _choose_columns(sheets: list[Sheet]) -> SheetChoices:
    headers = list(dict.fromkeys(header for sheet in sheets for header in sheet.headers))
    guesses = {word: name for sheet in reversed(sheets) for word, name in sheet.columns.items()}
    unsure = None if any(sheet.fault for sheet in sheets) else NO_COLUMN
    options = [NO_COLUMN, *headers]
    cells = [cell for _ in range(len(COLUMNS) // A_LINE) for cell in st.columns(A_LINE)]
    columns: dict[Word, str | None] = {}
    for cell, (word, title) in zip(cells, COLUMNS.items(), strict=True):
        guess = guesses.get(word, unsure)
        header = cell.selectbox(
            title,
            options,
            index=options.index(guess) if guess else None,
            placeholder="Choose a column",
            key=this_round(f"column {word} {headers}"),
        )
        if header and header != guess:
            columns[word] = None if header == NO_COLUMN else header
    in_use = {*(guesses | columns).values()}
    keep = st.multiselect(
        "Further columns to keep",
        [header for header in headers if header not in in_use],
        placeholder="None",
        help="Such as sex or ward, to break results down by. They are stored and exported as they "
        "are, so choose none that names a patient.",
        key=this_round(f"keep {headers}"),
    )
    return SheetChoices(columns=columns, keep=tuple(keep))


def _first_rows(sheet: Sheet) -> None:
    if sheet.fault:
        text.note(f"{sheet.name} cannot be used yet. {sheet.fault}", "error")
    elif sheet.rows:
        kept = sorted({header for row in sheet.rows[:ROWS_SHOWN] for header in row.columns})
        text.small(f"{sheet.name} has {counted(len(sheet.rows), 'row')}, and starts like this:")
        text.table(
            [
                {COLUMNS[word]: getattr(row, word) or "" for word in sheet.columns}
                | {header: row.columns.get(header, "") for header in kept}
                | {header: row.rest[header] for header in sheet.findings[:A_LINE]}
                for row in sheet.rows[:ROWS_SHOWN]
            ]
        )


def _choose_classes(labels: Counter[str], known: list[str]) -> dict[str, str | None]:
    """Ask which class each label is. Of very many labels, the rarest share one choice."""
    if not labels:
        return {}
    common = labels.most_common(LABELS_SHOWN)
    names = list(dict.fromkeys([*known, *(label for label, _ in common)]))
    with st.expander("Give labels another class, or leave them out"):
        rest = st.selectbox(
            "Every label that has no choice below",
            [KEEP, LEAVE_OUT, *names],
            accept_new_options=True,
            key=this_round("other labels"),
        )
        picks: dict[str, str | None] = {} if rest in (None, KEEP) else {ANY_OTHER: rest}
        for label, count in common:
            left, right = st.columns(2, vertical_alignment="center")
            with left:
                text.plain(f"{label} · {counted(count, 'row')}")
            picks[label] = right.selectbox(
                "Class for this label",
                [LEAVE_OUT, *dict.fromkeys([label, *names])],
                index=None,
                placeholder="Choose a class, or type a new one",
                accept_new_options=True,
                label_visibility="collapsed",
                key=this_round(f"class of {label}"),
            )
    return {label: None if pick == LEAVE_OUT else pick for label, pick in picks.items() if pick}
