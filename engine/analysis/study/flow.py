"""What became of each film between its import and a run's figures."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from sqlalchemy import distinct, func, select
from sqlalchemy.orm import Session

from db.tables import Edit, Image, Import, ImportedFile, Object
from db.words import EXCLUSION_REASONS, Outcome, Role, Status
from db.workspace import Workspace
from engine.analysis.results.metrics import RunMetrics
from engine.analysis.results.sections import Section
from engine.analysis.results.summary import split_title
from engine.basics.wording import counted
from engine.datasets.curation.findings import State, states_of
from engine.datasets.decoding.views import unfit_view
from engine.datasets.readings.truth import UNDECIDED
from engine.training.records import RunInfo

FLOW, NO_SCORE = "Flow of films", "Without a score"
OF_OBJECT = (Object.id, Object.image_id, Object.class_id, Object.findings, Object.status)
OF_IMAGE = (Image.id, Image.role, Image.patient, Image.view)

Values = dict[str, Any]


@dataclass(frozen=True)
class Flow:
    imported: int
    left_out: dict[str, int]  # by reason, the commonest first
    taught: int
    tested: dict[str, int]  # by the title of the split
    set_aside: int  # files that never became an image

    @property
    def included(self) -> int:
        return self.imported - sum(self.left_out.values())


def flow_of(workspace: Workspace, metrics: RunMetrics) -> Flow:
    run, reasons = metrics.run, left_out(workspace, metrics)
    teaching = sum(example.role is Role.TEACH for example in metrics.examples)
    with workspace.db.read() as session:
        set_aside = _files_set_aside(session, run)
    return Flow(
        imported=len(reasons.keys() | {example.object_id for example in metrics.examples}),
        left_out=dict(Counter(reasons.values()).most_common()),
        taught=0 if run.is_outside else teaching,
        tested={split_title(run, e.split): len(e.predictions) for e in metrics.evaluations},
        set_aside=set_aside,
    )


def flow_section(run: RunInfo, flow: Flow) -> Section:
    noun = run.dataset.object_noun
    steps = {
        "Imported": flow.imported,
        **{f"Left out: {why[0].lower()}{why[1:]}": count for why, count in flow.left_out.items()},
        "Included": flow.included,
        **({"Taught": flow.taught} if flow.taught else {}),
        **{f"Tested: {title[0].lower()}{title[1:]}": n for title, n in flow.tested.items()},
    }
    said = [
        f"This run includes {flow.included:,} of the {counted(flow.imported, noun)} there were."
    ]
    if flow.set_aside:
        said.append(f"Before that, the imports had set aside {counted(flow.set_aside, 'file')}.")
    rows = [{"Step": step, f"{noun.capitalize()}s": f"{n:,}"} for step, n in steps.items()]
    return Section(FLOW, said, rows, opens_part=True)


def left_out(workspace: Workspace, metrics: RunMetrics) -> dict[int, str]:
    """Give the reason for each object that was in the dataset at the time, and is in no figure."""
    run, taken = metrics.run, {example.object_id for example in metrics.examples}
    with workspace.db.read() as session:
        objects, images = _as_it_was(session, run)
    tests = {i["patient"] for i in images.values() if i["role"] == Role.TEST and not i["deleted"]}
    reasons = {
        key: _unusable(run, item, image) or _passed_over(run, item, image, tests - {None})
        for key, item in objects.items()
        if key not in taken and (image := images.get(item["image_id"]))
    }
    return reasons | dict.fromkeys((example.object_id for example in metrics.unscored), NO_SCORE)


def _unusable(run: RunInfo, item: Values, image: Values) -> str | None:
    if item["erased"] or image["erased"]:
        return "Erased"
    if item["deleted"] or image["deleted"]:
        return "Deleted"
    if item["status"] != Status.ACTIVE:
        # A note is not quoted, since one that was typed may name a patient.
        known = (why for why in (*EXCLUSION_REASONS, UNDECIDED) if why in (item["note"] or ""))
        other = (
            "Marked unsure" if item["status"] == Status.UNSURE else "Excluded for another reason"
        )
        return next(known, "Not a frontal view" if unfit_view(image["view"]) else other)
    if item["class_id"] is None and not item["findings"]:
        return "Not labelled"
    if run.finding_id:
        state = states_of(item["findings"]).get(run.finding_id)
        words = {None: "Not read for this finding", State.UNCERTAIN: "The finding is uncertain"}
        return words.get(state)
    return None


def _passed_over(run: RunInfo, item: Values, image: Values, test_patients: set[str]) -> str:
    if run.is_outside:
        return "Not among those that were to be scored"
    if item["class_id"] and item["class_id"] not in run.class_ids:
        return "Of a class that was not trained"
    if image["role"] == Role.TEACH and image["patient"] in test_patients:
        return "Of the same patient as a test image"
    return "By the run itself, as its notes say"


def _as_it_was(session: Session, run: RunInfo) -> tuple[dict[int, Values], dict[int, Values]]:
    """Read a dataset's objects and images, and take back each edit that came after the run."""
    own = (Image.dataset_id == run.dataset.id, Image.created_at <= run.created_at)
    queries = {
        Object: select(*OF_OBJECT, Object.note, Object.deleted, Object.erased).join(Image),
        Image: select(*OF_IMAGE, Image.deleted, Image.erased),
    }
    rows: dict[str, dict[int, Values]] = defaultdict(dict)
    for table, query in queries.items():
        found = session.execute(query.where(*own)).mappings()
        rows[table.__tablename__] = {row["id"]: dict(row) for row in found}
    later = select(Edit.subject, Edit.subject_id, Edit.before, Edit.after)
    edits = session.execute(later.where(Edit.id > run.last_edit).order_by(Edit.id.desc()))
    for subject, key, before, after in edits:
        if after.keys() - before.keys():  # it was created then
            rows[subject].pop(key, None)
        elif key in rows[subject]:
            rows[subject][key] |= before
    return rows[Object.__tablename__], rows[Image.__tablename__]


def _files_set_aside(session: Session, run: RunInfo) -> int:
    def files(*columns: Any) -> Any:
        earlier = (Import.dataset_id == run.dataset.id, Import.created_at <= run.created_at)
        return select(*columns).select_from(ImportedFile).join(Import).where(*earlier)

    added = files(ImportedFile.name).where(ImportedFile.image_id.is_not(None))
    skipped = files(func.count(distinct(ImportedFile.name))).where(
        ImportedFile.outcome == Outcome.SKIPPED, ImportedFile.name.not_in(added)
    )
    return int(session.scalar(skipped) or 0)
