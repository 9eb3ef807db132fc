"""Makes finished runs of outside scores, one for each finding that is scored."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlalchemy import select

from db.errors import UserError
from db.tables import Object, Prediction, Run, SnapshotObject
from db.workspace import Workspace
from engine.basics.wording import listed
from engine.datasets.curation.classes import current_classes, list_classes
from engine.datasets.curation.datasets import Dataset
from engine.datasets.curation.findings import State
from engine.datasets.curation.objects import live_objects
from engine.datasets.intake.entries import Remark
from engine.datasets.intake.sources.files import InputFile
from engine.datasets.readings.rounds import load_round
from engine.ml.evaluation.operating import USUAL_THRESHOLD
from engine.training.outside.sheet import ScoreChoices, class_named, read_scores
from engine.training.outside.storing import Scores, store_runs
from engine.training.recipes.outside import OUTSIDE, OutsideSettings
from engine.training.records import RunInfo, each_finding

NO_THRESHOLD = (
    "No threshold was given, so a film counts as positive from the middle of the scale. With the "
    "vendor's own, all but the AUROC and the AUPRC would differ."
)
AS_SCORE = {State.PRESENT: 1.0, State.ABSENT: 0.0}


@dataclass(frozen=True)
class Scoring:
    runs: list[RunInfo]
    unused: list[Remark] = field(default_factory=list)  # a sheet's rows


def score_sheet(
    workspace: Workspace,
    dataset: Dataset,
    file: InputFile,
    choices: ScoreChoices,
    user_id: int,
    name: str | None = None,
) -> Scoring:
    """Judge a sheet's scores against the dataset's labels as they are now."""
    _require_films(dataset)
    sheet = read_scores(workspace, dataset, file, choices)
    with workspace.db.read() as session:
        objects = session.execute(live_objects(dataset.id, Object.id, Object.image_id)).all()
    unused = f"Rows of the sheet that could not be used: {len(sheet.unused):,}."
    notes = [*sheet.notes, *[unused] * bool(sheet.unused)]
    each = []
    for column in sheet.columns:
        values = {key: column.scores[image] for key, image in objects if image in column.scores}
        is_assumed = column.threshold is None and not set(values.values()) <= {0, 1}
        threshold = USUAL_THRESHOLD if column.threshold is None else column.threshold
        settings = OutsideSettings(threshold=threshold, column=column.header)
        each.append(
            Scores(column.finding.id, values, settings, notes + [NO_THRESHOLD] * is_assumed)
        )
    return Scoring(store_runs(workspace, dataset, each, user_id, name), sheet.unused)


def score_reader(
    workspace: Workspace, round_id: int, reader: str, positive: str | None, user_id: int
) -> Scoring:
    """Judge a reader's answers like a model's, on the films that they have read."""
    state = load_round(workspace, round_id)
    _require_films(dataset := state.info.dataset)
    names = [name for name, load in state.readers.items() if load.read]
    if not (name := next((n for n in names if n.casefold() == reader.strip().casefold()), None)):
        others = f"there is {listed(names, 20)}" if names else "nobody has"
        raise UserError(f'"{reader}" has read nothing in reading {round_id}: {others}.')
    if not (positive or dataset.has_findings):
        raise UserError("Name the positive class: the finding to look for.")
    classes = list_classes(workspace, dataset.id)
    answers = {case.object_id: case.answers[name] for case in state.cases if name in case.answers}
    settings = OutsideSettings(threshold=USUAL_THRESHOLD, reading=round_id, reader=name)
    each = []
    for finding in [class_named(classes, positive)] if positive else classes:
        states = {key: answer.state_of(finding.id) for key, answer in answers.items()}
        values = {key: AS_SCORE[said] for key, said in states.items() if said in AS_SCORE}
        each.append(Scores(finding.id, values, settings, among=answers.keys()))
    return Scoring(store_runs(workspace, dataset, each, user_id, name))


def score_again(workspace: Workspace, run: RunInfo, user_id: int) -> RunInfo:
    """Judge a run's scores afresh on its own films, against their labels as they are now."""
    runs = each_finding(workspace, run)
    again = store_runs(
        workspace, run.dataset, _stored_scores(workspace, runs), user_id, runs[0].name
    )
    return next((each for each in again if each.positive_name == run.positive_name), again[0])


def _stored_scores(workspace: Workspace, runs: Sequence[RunInfo]) -> list[Scores]:
    current, found = current_classes(workspace, runs[0].dataset.id), []
    with workspace.db.read() as session:
        for run in runs:
            assert run.positive is not None
            if (finding := current.get(run.class_ids[run.positive])) is None:
                continue
            query = select(Prediction.object_id, Prediction.scores)
            rows = session.execute(query.filter_by(run_id=run.id, method=OUTSIDE))
            snapshot_id = session.get_one(Run, run.id).snapshot_id
            films = select(SnapshotObject.object_id).filter_by(snapshot_id=snapshot_id)
            found.append(
                Scores(
                    finding.id,
                    {key: scores[run.positive] for key, scores in rows if key and scores},
                    OutsideSettings.model_validate(run.settings),
                    [f"These are the scores of run {run.id}, on its films."]
                    + [NO_THRESHOLD] * (NO_THRESHOLD in run.notes),
                    set(session.scalars(films)),
                )
            )
    return found


def _require_films(dataset: Dataset) -> None:
    if not dataset.traits.has_positive_class:
        raise UserError("Outside scores are judged only on a dataset of radiographs.")
