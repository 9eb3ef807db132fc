"""What the model made of one new image."""

import base64
import hashlib
from collections.abc import Callable
from functools import partial
from typing import TypeVar

import streamlit as st

from dashboard import palette
from dashboard.server.picture_routes import picture_url
from dashboard.views.use.findings import show_findings
from dashboard.widgets import navigation, text, writes
from dashboard.widgets.glossary import explain
from dashboard.widgets.marked_photo import Mark, marked_photo
from dashboard.widgets.visit import Visit
from db.words import Verdict
from engine.basics.batches import in_batches
from engine.basics.wording import counted, decimal
from engine.datasets.intake.sources.files import InputFile
from engine.datasets.pictures.views import preview
from engine.inference.recognition.checklists import Checklist
from engine.inference.recognition.keeping import keep_photo
from engine.inference.recognition.new_images import decode
from engine.inference.recognition.recogniser import Detection, tick_off
from engine.inference.recognition.ticking import Presence
from engine.operations.erasure import count_erasures
from engine.training.records import RunInfo

SIGNS = {
    Presence.PRESENT: "✓ present",
    Presence.TO_CHECK: "? to check",
    Presence.MISSING: "✕ missing",
}
LOOKING = "Looking at it. The first time also loads the model, which takes longer."
Value = TypeVar("Value")


def show_answer(visit: Visit, run: RunInfo, file: InputFile, checklist: Checklist | None) -> None:
    data = file.read()
    key = (run.id, hashlib.sha256(data).digest(), count_erasures(visit.workspace))
    if run.is_lead:
        _of_findings(visit, run, file, key)
        return
    detections, source, size = _last("recognition", key, lambda: _recognise(visit, run, data))
    left, right = st.columns([3, 2], gap="large")
    with left:
        marks = [
            Mark(
                seen.proposal.mask,
                _name(run, seen),
                palette.RIGHT if seen.verdict is Verdict.CONFIDENT else palette.WRONG,
            )
            for seen in detections
            if seen.proposal
        ]
        if run.dataset.traits.has_heat_maps:
            draw = partial(visit.assistant.heat_picture, run.id, data, detections[0].label)
            _heat(source, lambda: _last("heat map", key, draw))
        else:
            marked_photo(source, size, marks, 520)
    with right:
        if checklist:
            _checklist(run, detections, checklist)
        elif detections and detections[0].proposal is None:
            _film(run, detections[0])
        else:
            sure = sum(seen.verdict is Verdict.CONFIDENT for seen in detections)
            text.lead(f"Found {counted(len(detections), 'item')}, and is confident of {sure}.")
        _offer_to_keep(visit, run, file, key, detections)
    if detections and run.dataset.traits.has_tables:
        _each_answer(run, detections)


def _of_findings(visit: Visit, run: RunInfo, file: InputFile, key: object) -> None:
    data = file.read()
    source = _last("film", key, lambda: _data_url(preview(decode(data))))
    with st.spinner(LOOKING):
        answers = _last("findings", key, partial(visit.assistant.recognise_findings, run.id, data))
    left, right = st.columns([3, 2], gap="large")
    with right:
        show_findings(answers)
        _offer_to_keep(visit, run, file, key, [])
    with left:
        draw = partial(visit.assistant.heat_picture, answers[0].run_id, data, 0)
        _heat(source, lambda: _last("heat map", key, draw))


def _offer_to_keep(
    visit: Visit, run: RunInfo, file: InputFile, key: object, detections: list[Detection]
) -> None:
    """Offer to import the image. A press meant for another `key`'s outlines is refused."""

    def keep() -> None:
        found = [seen.proposal for seen in detections if seen.proposal]
        image_id = keep_photo(visit.workspace, run.dataset, file, found, visit.user_id)
        navigation.go(visit, "annotate", dataset=run.dataset.id, image=image_id)

    writes.button(
        visit,
        f"Add this {run.dataset.image_noun} to the dataset",
        keep,
        shown=key,
        help="You then correct and label it, and it teaches the next model.",
    )


def _each_answer(run: RunInfo, detections: list[Detection]) -> None:
    st.header(
        "Each answer, beside its nearest teaching images",
        anchor=False,
        help=explain("Verdict", "Reliability"),
    )
    for row in in_batches(enumerate(detections, start=1), 3):
        for column, (number, seen) in zip(st.columns(3), row, strict=False):
            with column, st.container(border=True, gap="xsmall", height="stretch"):
                text.name(f"{number} {_name(run, seen)}")
                _evidence(run, seen)


def _last(name: str, key: object, compute: Callable[[], Value]) -> Value:
    """Cache the latest value for this tab alone, so that a new checklist does not start again."""
    if st.session_state.get(name, (None,))[0] != key:
        st.session_state[name] = (key, compute())
    value: Value = st.session_state[name][1]
    return value


def _recognise(
    visit: Visit, run: RunInfo, data: bytes
) -> tuple[list[Detection], str, tuple[int, int]]:
    pixels = decode(data)
    with st.spinner(LOOKING):
        detections = visit.assistant.recognise(run.id, data)
    return detections, _data_url(preview(pixels)), (pixels.shape[1], pixels.shape[0])


def _data_url(jpeg: bytes) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(jpeg).decode()


def _film(run: RunInfo, seen: Detection) -> None:
    name = run.classes[seen.label]
    sentences = {
        Verdict.CONFIDENT: f"The model is confident that this is {name}.",
        Verdict.CHECK: f"The model's guess is {name}. Check it yourself.",
        Verdict.UNKNOWN: "The model does not know: this is unlike its teaching films.",
    }
    text.lead(sentences[seen.verdict])
    _evidence(run, seen)


def _heat(source: str, draw: Callable[[], bytes]) -> None:
    plain, heated = st.columns(2)
    with plain:
        text.picture(source, "The film")
    with heated:
        with st.spinner("Finding out where it looked"):
            picture = draw()
        text.picture(_data_url(picture), "Where the model looked")
        text.small(
            "Orange marks the parts whose hiding most weakens this answer. If they lie outside "
            "the lungs, the model is going by something else."
        )


def _name(run: RunInfo, seen: Detection) -> str:
    name = run.classes[seen.label]
    words = {Verdict.CONFIDENT: f"✓ {name}", Verdict.CHECK: f"{name}?", Verdict.UNKNOWN: "unknown"}
    return words[seen.verdict]


def _checklist(run: RunInfo, detections: list[Detection], checklist: Checklist) -> None:
    ticked = tick_off(run, checklist, detections)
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
        {"Item": name, "Recognised": f"{count} more", "State": "+ extra"}
        for name, count in ticked.extra.items()
    ]
    text.table(rows)
    for line in ticked.lines:
        if line.remark:
            text.small(f"{line.item.name}: {line.remark}")


def _evidence(run: RunInfo, seen: Detection) -> None:
    threshold = run.thresholds.reliability[seen.label] if run.thresholds else None
    needed = "" if threshold is None else f" (it takes {decimal(threshold)})"
    text.small(
        f"{seen.verdict.capitalize()}, reliability {decimal(seen.reliability)}{needed}. "
        f"{seen.reason or ''}"
    )
    text.picture_strip(
        (picture_url(e.picture_digest, "thumbnail", e.box, e.mask_digest) for e in seen.nearest),
        whole=True,
    )
    if nearest := [run.classes[run.class_ids.index(e.class_id)] for e in seen.nearest]:
        text.small(f"Nearest teaching images: {' · '.join(nearest)}")
