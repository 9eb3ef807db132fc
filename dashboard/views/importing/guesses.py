"""What was guessed about the files, each guess with a way to change it."""

from typing import Any

import streamlit as st

from dashboard.views.importing.choosing import Chosen, this_round
from db.words import Role
from engine.datasets.intake.paths.file_names import choices_for
from engine.datasets.intake.paths.folders import Meaning
from engine.datasets.intake.plan import (
    LAYOUTS,
    NO_PATIENTS,
    ONLY_TAGS,
    PLAIN,
    ImportOptions,
    Plan,
)

MEANINGS = {
    Meaning.CLASS: "Classes",
    Meaning.PATIENT: "Patients",
    Meaning.SOURCE: "Sources",
    Meaning.VIEW: "Views",
    Meaning.NOTHING: "Nothing to keep",
}
USES = {"As the files say": None, "All teach": Role.TEACH, "All only test": Role.TEST}
PHOTOS = {
    "As their objects suggest": {},
    "One item in each": {"singles": True},
    "Laid-out tables": {"tables": True},
}


def correct_guesses(chosen: Chosen, options: ImportOptions) -> ImportOptions:
    """Offer each guess for change. The panel is open while a question waits for its answer."""
    guessed = chosen.plan(options)
    if not guessed.entries:
        return options
    with st.expander("Change how the files are read", expanded=bool(guessed.question)):
        options = options.model_copy(update=_choose_layout(guessed))
        plan = chosen.plan(options)
        changes = _choose_levels(plan, options)
        if options.of_patients:
            changes |= _choose_patients(plan)
        if options.role is None:
            changes["role"] = USES[st.selectbox("Teach or test", USES, key=this_round("use"))]
        if options.traits and options.traits.has_tables and not options.tables:
            changes |= PHOTOS[st.selectbox("The photos show", PHOTOS, key=this_round("photos"))]
    return options.model_copy(update=changes)


def _choose_layout(plan: Plan) -> dict[str, Any]:
    if not plan.layouts_found:
        return {}
    layout = st.selectbox(
        "Layout",
        [*plan.layouts_found, PLAIN],
        index=None,
        format_func=LAYOUTS.__getitem__,
        placeholder="Choose one" if plan.question else "As recognised",
        key=this_round(f"layout {plan.layouts_found}"),
    )
    return {"layout": layout}


def _choose_levels(plan: Plan, options: ImportOptions) -> dict[str, Any]:
    of_films = (Meaning.PATIENT, Meaning.VIEW)
    offered = [each for each in MEANINGS if options.of_patients or each not in of_films]
    guesses = [None if plan.question else level.meaning for level in plan.levels]
    picks = []
    for depth, (level, guess) in enumerate(zip(plan.levels, guesses, strict=True)):
        left, right = st.columns(2, vertical_alignment="center")
        left.text(f"Folders {level.examples}")
        picks.append(
            right.selectbox(
                f"Folders at level {depth + 1}",
                offered,
                index=None if guess is None else offered.index(guess),
                format_func=MEANINGS.__getitem__,
                placeholder="Choose what they are",
                label_visibility="collapsed",
                key=this_round(f"level {depth} {level.examples} {guess}"),
            )
        )
    return {} if picks == guesses else {"folders": tuple(p or Meaning.NOTHING for p in picks)}


def _choose_patients(plan: Plan) -> dict[str, Any]:
    parts = choices_for(plan.entries[0].file.name) if plan.entries else {}
    ways: dict[str | None, str] = {
        None: "Wherever it is plain",
        **{choice: f'In the file\'s name, as "{text}" is' for choice, text in parts.items()},
        ONLY_TAGS: "In the tags, even if all films have the same",
        NO_PATIENTS: "Never in a name or folder",
    }
    way = st.selectbox(
        "The patient is",
        list(ways.values()),
        help="A sheet's patient column always goes first.",
        key=this_round(f"patient {parts}"),
    )
    return {"patient_from": next(key for key, words in ways.items() if words == way)}
