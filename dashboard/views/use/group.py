"""What the model made of several new films, and whether they are like its own as a group."""

import streamlit as st

from dashboard.uploads.component import upload_box
from dashboard.widgets import address, text
from dashboard.widgets.visit import Visit
from db.errors import UserError
from db.words import UserRole, Verdict
from engine.basics.batches import in_batches
from engine.basics.wording import counted
from engine.datasets.intake.sources.files import InputFile, is_junk
from engine.datasets.intake.sources.uploaded import files_of
from engine.datasets.uploads import MOST_FILMS, Purpose
from engine.inference.adapting import can_adapt
from engine.inference.recognition.findings import FindingAnswer, called, weakest_verdict
from engine.inference.recognition.groups import Group, judge_group
from engine.inference.recognition.recogniser import Detection
from engine.ml.heads.novelty import FEWEST_IN_A_GROUP
from engine.training.records import RunInfo

FILMS_A_REQUEST = 8  # others' clicks in the editor wait for one request
FilmAnswer = tuple[Detection, str, Verdict]  # with what it is called


def show_group(visit: Visit, run: RunInfo) -> None:
    files = _choose_films(visit, run)
    if len(files) > MOST_FILMS:
        raise UserError(f"This page takes {MOST_FILMS} films. `wardlens predict` takes any number.")
    if not files:
        return
    answers = _answer_each(visit, run, files)
    films = [each[0] for each in answers if not isinstance(each, str)]
    group = judge_group(visit.workspace, run, films)
    if group.caution:
        text.note(group.caution, "warning")
        if can_adapt(run) and visit.may(UserRole.ANNOTATOR):
            st.button("Adapt it now", type="primary", on_click=address.put, args=("view", "adapt"))
    elif len(films) < FEWEST_IN_A_GROUP:
        text.note(f"Judging films as a group takes {FEWEST_IN_A_GROUP} of them.")
    else:
        text.note(f"As a group, these {counted(len(films), 'film')} are like the teaching films.")
    named = zip(files.values(), answers, strict=True)
    text.table([_row(file.name, each, group) for file, each in named])


def _choose_films(visit: Visit, run: RunInfo) -> dict[str, InputFile]:
    """Return the chosen films, each by an id that no other bytes ever have."""
    prompt = f"{FEWEST_IN_A_GROUP} to {MOST_FILMS} films from one place, as DICOM or pictures"
    if not visit.may(UserRole.ANNOTATOR):  # who may put nothing on the server's disk
        held = st.file_uploader(prompt, accept_multiple_files=True, key=f"films {run.dataset.id}")
        return {file.file_id: InputFile(file.name, file.getvalue) for file in held}
    return {
        f"{upload.key} {number}": file
        for upload in upload_box(visit, prompt, Purpose.FILMS, run.dataset.id)
        for number, file in enumerate(files_of(upload))
        if not is_junk(file.name)
    }


def _row(film: str, answer: FilmAnswer | str, group: Group) -> dict[str, str]:
    if isinstance(answer, str):
        return {"Film": film, "Answer": f"None. {answer}", "Verdict": ""}
    _, name, verdict = answer
    return {"Film": film, "Answer": name, "Verdict": group.verdict(verdict).capitalize()}


def _answer_each(visit: Visit, run: RunInfo, films: dict[str, InputFile]) -> list[FilmAnswer | str]:
    """Answer for each film, or say why it cannot be read. This tab remembers those on the page."""
    named = {(run.id, tuple(run.classes), film_id): file for film_id, file in films.items()}
    earlier = st.session_state.get("answers on a group", {})
    known = st.session_state["answers on a group"] = {k: earlier[k] for k in named if k in earlier}
    bar = st.empty()
    for some in in_batches([key for key in named if key not in known], FILMS_A_REQUEST):
        bar.progress(len(known) / len(named), "Looking at each film")
        read = {}
        for key in some:
            try:
                read[key] = named[key].read()
            except UserError as error:
                known[key] = str(error)
        known.update(zip(read, _answers(visit, run, list(read.values())), strict=True))
    bar.empty()
    return [known[key] for key in named]


def _answers(visit: Visit, run: RunInfo, films: list[bytes]) -> list[FilmAnswer | str]:
    if run.is_lead:
        return [
            str(found) if isinstance(found, UserError) else _of_findings(run, found)
            for found in visit.assistant.findings_of_each(run.id, films)
        ]
    return [
        str(seen) if isinstance(seen, UserError) else _of_classes(run, *seen)
        for seen in visit.assistant.recognise_each(run.id, films)
    ]


def _of_classes(run: RunInfo, seen: Detection) -> FilmAnswer:
    return seen, run.classes[seen.label], seen.verdict


def _of_findings(run: RunInfo, found: list[FindingAnswer]) -> FilmAnswer:
    own = next(each.detection for each in found if each.run_id == run.id)
    return own, called(found, ", "), weakest_verdict(found)
