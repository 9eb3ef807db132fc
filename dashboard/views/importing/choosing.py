"""The files: uploaded, or in a folder on the server."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import streamlit as st

from dashboard.uploads.component import upload_box
from dashboard.widgets.visit import Visit
from engine.basics.encodings import ENCODINGS
from engine.datasets.intake.plan import ImportOptions, Plan
from engine.datasets.intake.planner import plan_import
from engine.datasets.intake.samples import Sample, draw_samples
from engine.datasets.intake.sources.files import InputFile, unpack
from engine.datasets.intake.sources.server_folders import allowed_folders, choices_in, files_in
from engine.datasets.intake.sources.uploaded import files_of
from engine.datasets.uploads import Purpose, Upload

ROUND, CHOSEN = "upload round", "chosen files"
PLANS_KEPT = 6  # as many as one drawing of the page asks for


@dataclass
class Chosen:
    """The chosen files, kept between reruns since looking through thousands takes a while."""

    key: object
    uploads: list[Upload]
    server_folder: Path | None
    files: list[InputFile]
    encoding: str | None
    _samples: tuple[Plan, list[Sample]] | None = None
    _plans: dict[str, Plan] = field(default_factory=dict)

    def plan(self, options: ImportOptions) -> Plan:
        key = options.model_dump_json()
        with st.spinner("Looking through the files"):
            plan = self._plans.pop(key, None) or plan_import(self.files, options)
        self._plans = dict([*self._plans.items(), (key, plan)][-PLANS_KEPT:])
        return plan

    def samples(self, options: ImportOptions) -> list[Sample]:
        plan = self.plan(options)
        if self._samples is None or self._samples[0] is not plan:
            self._samples = plan, draw_samples(plan, options.traits) if options.traits else []
        return self._samples[1]


def this_round(name: str) -> str:
    """Make a key for a widget that starts afresh with each import."""
    return f"{name} {st.session_state.get(ROUND, 0)}"


def next_round() -> None:
    st.session_state[ROUND] = st.session_state.get(ROUND, 0) + 1


def choose_files(visit: Visit) -> Chosen | None:
    prompt = "Images, archives and sheets, or a whole folder or CD. DICOM and HEIC are welcome"
    uploads = upload_box(visit, prompt, Purpose.IMPORT)
    server_folder = _choose_server_folder(visit)
    chosen: Chosen | None = st.session_state.pop(CHOSEN, None)
    if not (uploads or server_folder):
        return None
    encoding = _choose_encoding()
    key = ([upload.key for upload in uploads], server_folder, encoding)
    if chosen is None or chosen.key != key:
        with st.spinner("Looking through the files"):
            on_server = files_in(visit.workspace, server_folder, encoding) if server_folder else []
            files = unpack(files_of(*uploads), encoding) + on_server
        chosen = Chosen(key, uploads, server_folder, files, encoding)
    st.session_state[CHOSEN] = chosen
    return chosen


def _choose_encoding() -> str | None:
    with st.expander("Do letters look wrong?"):
        title = st.selectbox(
            "Encoding",
            ENCODINGS,
            index=None,
            placeholder="As recognised",
            help="That of the computer which saved the sheets, or packed the archive.",
            key=this_round("encoding"),
        )
    return ENCODINGS[title] if title else None


def _choose_server_folder(visit: Visit) -> Path | None:
    """Browse the server's folders. No file is read until the user confirms one."""
    if not (choices := allowed_folders(visit.workspace)):
        return None
    path = None
    steps = st.container(horizontal=True)
    while choices:
        step = steps.selectbox(
            "Inside it" if path else "Or a folder on the server",
            choices,
            index=None,
            format_func=_last_step if path else str,
            placeholder="All of it" if path else "Choose a folder",
            key=this_round(f"server folder {path!r}"),
        )
        if step is None:
            break
        path, choices = step, choices_in(visit.workspace, step)
    is_chosen = path and st.toggle("Import from here", key=this_round(f"from {path!r}"))
    return path if is_chosen else None


def _last_step(path: Path) -> str:
    return os.fsencode(path.name).decode(errors="replace")
