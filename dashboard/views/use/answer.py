"""What the model made of one new image."""

import base64
import hashlib

import streamlit as st

from dashboard import palette
from dashboard.charts.marked_photo import Mark, marked_photo
from dashboard.server.picture_routes import picture_url
from dashboard.widgets import navigation, text
from dashboard.widgets.chart import chart
from dashboard.widgets.glossary import explain
from dashboard.widgets.visit import Visit
from db.words import Verdict
from engine.curation.erasure import count_erasures
from engine.intake.files import InputFile
from engine.pictures import preview
from engine.recognition.checklists import Checklist
from engine.recognition.keeping import keep_photo
from engine.recognition.recogniser import Sighting, decode
from engine.recognition.ticking import Presence, tick
from engine.results.summary import run_warnings
from engine.runs.records import RunInfo
from engine.wording import counted, decimal

SIGNS = {
    Presence.PRESENT: "✓ present",
    Presence.TO_CHECK: "? to check",
    Presence.MISSING: "✕ missing",
}
LAST = "last recognition"


def show_answer(visit: Visit, run: RunInfo, file: InputFile, checklist: Checklist | None) -> None:
    sightings, source, size, warnings = _recognise(visit, run, file.read())
    for warning in warnings:
        text.note(warning, "warning")
    left, right = st.columns([3, 2], gap="large")
    with left:
        marks = [
            Mark(
                seen.proposal.mask,
                f"{number} {_name(run, seen)}",
                palette.RIGHT if seen.verdict is Verdict.CONFIDENT else palette.WRONG,
            )
            for number, seen in enumerate(sightings, start=1)
            if seen.proposal
        ]
        chart(marked_photo(source, *size, marks), "new photo")
    with right:
        if checklist:
            _checklist(run, sightings, checklist)
        elif sightings and sightings[0].proposal is None:
            text.lead(f"The model's guess is {run.classes[sightings[0].label]}. Check it yourself.")
        else:
            sure = sum(seen.verdict is Verdict.CONFIDENT for seen in sightings)
            text.lead(f"Found {counted(len(sightings), 'item')}, and is confident of {sure}.")
        if st.button(
            f"Add this {run.dataset.image_noun} to the dataset",
            help="You then correct and label it, and it teaches the next model.",
        ):
            image_id = keep_photo(
                visit.workspace,
                run.dataset,
                file,
                [s.proposal for s in sightings if s.proposal],
                visit.user_id,
            )
            navigation.go(visit, "annotate", dataset=run.dataset.id, image=image_id)
    if sightings:
        st.header(
            "Each answer, beside its nearest teaching images",
            anchor=False,
            help=explain("Verdict", "Reliability"),
        )
    for row in range(0, len(sightings), 3):
        for column, (number, seen) in zip(
            st.columns(3), enumerate(sightings[row : row + 3], row + 1), strict=False
        ):
            with column, st.container(border=True, gap="xsmall", height="stretch"):
                _card(run, number, seen)


def _recognise(
    visit: Visit, run: RunInfo, data: bytes
) -> tuple[list[Sighting], str, tuple[int, int], list[str]]:
    """Kept for this browser tab alone, so that changing the checklist does not start again."""
    key = (run.id, hashlib.sha256(data).digest(), count_erasures(visit.workspace))
    if st.session_state.get(LAST, (None,))[0] != key:
        pixels = decode(data)
        with st.spinner(
            "Looking at it. The first time also loads the model, which takes a little longer."
        ):
            sightings = visit.assistant.recognise(run.id, data)
        source = "data:image/jpeg;base64," + base64.b64encode(preview(pixels)).decode()
        st.session_state[LAST] = (
            key,
            (sightings, source, pixels.shape[1::-1], run_warnings(visit.workspace, run)),
        )
    answer: tuple[list[Sighting], str, tuple[int, int], list[str]] = st.session_state[LAST][1]
    return answer


def _name(run: RunInfo, seen: Sighting) -> str:
    name = run.classes[seen.label]
    return {Verdict.CONFIDENT: f"✓ {name}", Verdict.CHECK: f"{name}?", Verdict.UNKNOWN: "unknown"}[
        seen.verdict
    ]


def _checklist(run: RunInfo, sightings: list[Sighting], checklist: Checklist) -> None:
    ticked = tick(
        checklist.items, [(run.class_ids[s.label], s.verdict) for s in sightings], run.class_ids
    )
    missing = any(line.presence is Presence.MISSING for line in ticked.lines)
    text.note(ticked.sentence, "success" if ticked.complete else "error" if missing else "warning")
    rows = [
        {
            "Item": line.item.name + (" (critical)" if line.item.critical else ""),
            "Recognised": f"{min(line.confident, line.item.quantity)} of {line.item.quantity}",
            "State": SIGNS[line.presence],
        }
        for line in ticked.lines
    ]
    rows += [
        {
            "Item": run.classes[run.class_ids.index(key)],
            "Recognised": f"{count} more",
            "State": "+ extra",
        }
        for key, count in ticked.extra.items()
    ]
    text.table(rows)
    for line in ticked.lines:
        if line.remark:
            text.small(f"{line.item.name}: {line.remark}")


def _card(run: RunInfo, number: int, seen: Sighting) -> None:
    needed = f" (it takes {decimal(run.thresholds.reliability)})" if run.thresholds else ""
    text.name(f"{number} {_name(run, seen)}" if seen.proposal else _name(run, seen))
    text.small(
        f"{seen.verdict.capitalize()}, reliability {decimal(seen.reliability)}{needed}. "
        f"{seen.reason or ''}"
    )
    text.picture_strip(
        (picture_url(e.picture_digest, "thumbnail", e.box, e.mask_digest) for e in seen.nearest),
        whole=True,
    )
    text.small(" · ".join(run.classes[run.class_ids.index(e.class_id)] for e in seen.nearest))
