"""Loads the drawn sample that ships with Wardlens."""

from pathlib import Path

from sqlalchemy import select, update

import sample_data
from db.tables import Image, Import, ImportedFile
from db.words import Kind
from db.workspace import Workspace
from engine.basics.progress import Progress, part, silent
from engine.datasets.curation.datasets import ensure_dataset, list_datasets
from engine.datasets.intake.importer import import_now
from engine.datasets.intake.plan import ImportOptions
from engine.datasets.intake.planner import plan_import
from engine.datasets.intake.sources.files import gather
from engine.training.launch import start_run
from engine.training.recipes import RunRequest
from engine.training.records import list_runs

FOLDER = Path(sample_data.__file__).parent
SAMPLES = (
    ("Resuscitation kit (sample)", Kind.EQUIPMENT, ("singles.json", "tables.json"), None),
    ("Chest films (sample)", Kind.RADIOGRAPH, ("films.csv",), "pneumonia"),
)


def load_sample(workspace: Workspace, user_id: int, progress: Progress = silent) -> None:
    """Import each sample and queue a run of it, unless the workspace holds data of its own.

    A sample that has a run is left alone, and one that was cut short is completed.
    """
    if not all(dataset.synthetic for dataset in list_datasets(workspace)):
        return
    options, waiting = ImportOptions(), []
    for number, (name, kind, listings, positive) in enumerate(SAMPLES):
        dataset = ensure_dataset(workspace, name, kind, user_id, synthetic=True)
        if not list_runs(workspace, dataset):
            plan = plan_import(gather([FOLDER / kind / listing for listing in listings]), options)
            share = part(progress, number / len(SAMPLES), (number + 1) / len(SAMPLES))
            report = import_now(workspace, dataset, plan, options, user_id, share)
            with workspace.db.write() as session:  # the drawings have no text to look for
                drawn = select(ImportedFile.image_id).join(Import)
                drawn = drawn.where(Import.action_id == report.action_id)
                session.execute(update(Image).where(Image.id.in_(drawn)).values(text_searched=True))
            waiting.append((dataset, RunRequest(positive=positive)))
    for dataset, request in reversed(waiting):  # films take seconds, and table photos minutes
        start_run(workspace, dataset, request, user_id)
