"""The record: what is due, each inspection by its day, and what they add up to."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from itertools import groupby

import streamlit as st

from dashboard.report.inspections import record_page
from dashboard.server.addresses import INSPECT_PATH
from dashboard.widgets import address, text
from dashboard.widgets.visit import Visit
from engine.analysis.results.sections import Section
from engine.basics.days import day_of
from engine.basics.wording import counted, moment
from engine.datasets.curation.datasets import Dataset
from engine.inference.inspections import overview, sections
from engine.inference.inspections.downloads import record_csv
from engine.inference.inspections.records import Inspection, InspectionFilter, list_inspections
from engine.inference.recognition.checklists import list_checklists
from engine.platform.people.events import note_export

A_PAGE, ROWS_SHOWN = 30, 8


def show(visit: Visit, dataset: Dataset, *, practice: bool = False) -> None:
    workspace = visit.workspace
    wanted, scope = _filters(visit, InspectionFilter(dataset.id, practice), dataset)
    total, finished = overview.count_inspections(workspace, wanted)
    noun = "round of practice" if practice else "inspection"
    count = counted(
        finished, f"finished {noun}", "finished rounds of practice" if practice else None
    )
    text.lead(count + (f", and {total - finished:,} not finished." if total > finished else "."))
    sums = [sections.missing_section(workspace, wanted)]
    if practice:
        text.small("Practice counts for nothing in the record, and never teaches a model.")
    else:
        lists = list_checklists(workspace, dataset)
        sums = [
            sections.due_section(workspace, lists),
            *sums,
            sections.model_section(workspace, wanted),
            sections.lapse_section(workspace, lists, wanted),
        ]
    left, right = st.columns(2, gap="large")
    with left:
        for section in sums:
            _section(section)
    with right:
        st.subheader("Day by day", anchor=False)
        with st.container(horizontal=True, vertical_alignment="center"):
            _downloads(visit, wanted, f"{noun.capitalize()} record: {dataset.name}", scope, sums)
            offset = address.pager("page", total, A_PAGE)
        _by_day(list_inspections(workspace, wanted, offset, A_PAGE))


def _filters(
    visit: Visit, every: InspectionFilter, dataset: Dataset
) -> tuple[InspectionFilter, str]:
    """Choose among the inspections, and say in words which were chosen."""
    names, places = overview.lists_and_places(visit.workspace, dataset.id)
    names |= {each.id: each.name for each in list_checklists(visit.workspace, dataset)}
    narrow = partial(address.narrow, clears=["page"])
    with st.container(horizontal=True):
        key = narrow("checklist", "Checklist", {str(key): name for key, name in names.items()})
        place = narrow("place", "Trolley or room", {each: each for each in places})
        since, until = (address.day(*each, ["page"]) for each in (("from", "From"), ("to", "To")))
    words = (
        names[int(key)] if key else "All checklists",
        place,
        since and f"from {since:%d %b %Y}",
        until and f"to {until:%d %b %Y}",
    )
    wanted = replace(every, checklist_id=int(key or 0), place=place, since=since, until=until)
    return wanted, ", ".join(word for word in words if word)


def _section(section: Section) -> None:
    st.subheader(section.title, anchor=False)
    for sentence in section.sentences:
        text.plain(sentence)
    if section.rows:
        text.table(section.rows[:ROWS_SHOWN])
    if rest := section.rows[ROWS_SHOWN:]:
        with st.expander(f"{len(rest):,} more"):
            text.table(rest)


def _downloads(
    visit: Visit, wanted: InspectionFilter, title: str, scope: str, sums: Sequence[Section]
) -> None:
    workspace, user_id = visit.workspace, visit.user_id

    def as_page(inspections: list[Inspection]) -> bytes:
        lists = (sections.listing_section(inspections), sections.amendments_section(inspections))
        made = f"{scope}. Made on {moment(datetime.now(UTC))}."
        return record_page(title, made, [*sums, *lists]).encode()

    def download(write: Callable[[list[Inspection]], bytes]) -> bytes:
        note_export(workspace, user_id, "The record of inspections", wanted.dataset_id)
        return write(list_inspections(workspace, wanted))

    for label, write, name, media_type in (
        ("Download (CSV)", record_csv, "inspections.csv", "text/csv"),
        ("Download to print", as_page, "inspections.html", "text/html"),
    ):
        data = partial(download, write)
        st.download_button(label, data, name, media_type, on_click="ignore")


def _by_day(inspections: Sequence[Inspection]) -> None:
    for day, of_day in groupby(inspections, lambda each: day_of(each.at)):
        text.name(f"{day:%A %d %B %Y}")
        text.entries(
            text.Entry(
                f"{each.at.astimezone():%H:%M} · {each.title} · {each.who}",
                sections.describe(each),
                f"{INSPECT_PATH}?inspection={each.key}",
                _tone(each),
            )
            for each in of_day
        )


def _tone(inspection: Inspection) -> text.Tone:
    if inspection.finished_at is None:
        return "info"
    return (
        "success" if inspection.complete else "error" if inspection.critical_faults else "warning"
    )
