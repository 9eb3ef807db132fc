"""A small workspace with some of everything, and all that users can see of one.

`python -m tests.formats.contents` keeps one in the present format. Do so once for each release.
"""

import json
import shutil
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from db.migrations import format_of
from db.words import Decision, UserRole
from db.workspace import Workspace
from engine.analysis.results.predictions import load_examples, load_methods
from engine.analysis.review.decisions import decisions, settle
from engine.api.workspace import Workspace as Interface
from engine.datasets.curation.datasets import list_datasets
from engine.datasets.curation.labels import set_label
from engine.datasets.curation.versions import object_history
from engine.datasets.pictures.stored import load_pixels
from engine.inference.inspections.photos import add_outline
from engine.inference.recognition.checklists import ChecklistItem, find_checklist, save_checklist
from engine.platform.people.accounts import add_account, list_accounts
from engine.platform.people.members import audience_of, set_members
from engine.training.features import FeatureStore
from engine.training.managing import annotate_run
from engine.training.model_files import read_model
from engine.training.records import list_runs
from tests.films import Shrinker, cohort, ward, ward_of_findings
from tests.inspecting import Inspector, square
from tests.readers import read, start
from tests.serving import PASSWORD
from tests.support import bring_in, images_of, masks_of, train_here, write_shapes

FOLDER = Path(__file__).parent


def fill(workspace, folder):
    sam = add_account(workspace, "Sam", UserRole.ANNOTATOR, PASSWORD, workspace.owner_id)
    films = ward(workspace, folder / "films", cohort(4, "covid") + cohort(4, "clear", source="B"))
    kit, _ = bring_in(workspace, write_shapes(folder / "kit", 2))
    with patch.object(FeatureStore, "backbone", property(Shrinker)):
        run = train_here(workspace, films, positive="covid", settings={"folds": 2})
        train_here(workspace, kit, settings={"folds": 2})
    annotate_run(workspace, run, "First", "A note")
    set_label(workspace, films.id, [1], "clear", sam)
    settle(workspace, films.id, 2, Decision.EXCLUDED, sam, note="Blurred")
    save_checklist(workspace, kit, "Tray", [ChecklistItem("bar", 2, True)], workspace.owner_id)

    inspector = Inspector(workspace, find_checklist(workspace, kit, "Tray"), run=None)
    add_outline(workspace, inspector.key, inspector.photograph(), square(1), None, sam)
    inspector.say(1, "bar")
    inspector.finish("One bar is missing")

    reading = start(workspace, films, "Sam", "owner")
    for reader, label in ((sam, 1), (workspace.owner_id, 2)):
        read(workspace, reading, reader, lambda _, label=label: label)
    set_members(workspace, films.id, [sam], workspace.owner_id, limited=True)
    scores = folder / "scores.csv"
    scores.write_text("\n".join(["file,AI", *(f"f{n}.png,0.{9 - n}" for n in range(8))]))
    Interface(workspace, quiet=True).dataset("ward").score(
        scores, columns={"score": "AI"}, positive="covid", threshold=0.5
    )

    several = ward_of_findings(workspace, folder / "several", 30, name="several")
    with patch.object(FeatureStore, "backbone", property(Shrinker)):
        train_here(workspace, several, settings={"folds": 2})


def contents(workspace):
    seen = {"accounts": [(a.name, a.role, a.has_password) for a in list_accounts(workspace)]}
    for dataset in list_datasets(workspace):
        images = images_of(workspace, dataset)
        seen[dataset.name] = {
            "images": [(i.name, i.patient, i.source, i.role) for i in images],
            "objects": [(o.label, o.status, o.note) for i in images for o in i.objects],
            "masks": [
                m is not None and int(m.sum())
                for i in images
                for m in masks_of(workspace, dataset, i.id)
            ],
            "history": [
                (v.description, v.who, v.at.isoformat())
                for i in images
                for o in i.objects
                for v in object_history(workspace, o.id)
            ],
            "reviews": [
                (d.object_id, d.decision, d.note) for d in decisions(workspace, dataset.id)
            ],
            "runs": [
                _run(workspace, run) for run in list_runs(workspace, dataset) if run.has_results
            ],
        } | _where_any(workspace, dataset)
    kit = next(dataset for dataset in list_datasets(workspace) if dataset.name == "kit")
    seen["checklist"] = [
        (i.name, i.quantity, i.critical) for i in find_checklist(workspace, kit, "Tray").items
    ]
    return json.loads(json.dumps(seen))


def _where_any(workspace, dataset):
    """List what only some workspaces have."""
    shown = Interface(workspace, quiet=True).dataset(dataset.name)
    inspections = shown.inspections() if dataset.traits.has_tables else []
    audience = audience_of(workspace, dataset.id)
    parts = {
        "inspections": [(each.checklist, each.note, each.items) for each in inspections],
        "readings": [each.answers().to_csv() for each in shown.readings()],
        "findings": dataset.has_findings and shown.objects().filter(like="finding_").to_csv(),
        "members": audience.limited and sorted(audience.user_ids),
    }
    return {name: part for name, part in parts.items() if part}


def _run(workspace, run):
    tensors = {} if run.is_outside else read_model(workspace, run.id).tensors
    return {
        "about": [
            run.id,
            run.name,
            run.remark,
            run.classes,
            run.findings,
            run.thresholds
            and {key: value for key, value in asdict(run.thresholds).items() if value},
        ],
        "pixels": [
            int(load_pixels(workspace, e.picture_file).sum()) for e in load_examples(workspace, run)
        ],
        "model": {name: tensor.shape for name, tensor in tensors.items()},
        "predictions": {
            method: [(j.example.object_id, j.fold, j.label, j.scores, j.verdict) for j in judged]
            for method, judged in load_methods(workspace, run).items()
        },
    }


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        made = Workspace(Path(temporary) / "workspace")
        fill(made, Path(temporary))
        name = FOLDER / format_of(made.db)
        name.with_suffix(".json").write_text(json.dumps(contents(made)) + "\n")
        made.db.close()
        for cache in ("thumbnails", "scratch"):
            shutil.rmtree(made.root / cache, ignore_errors=True)
        shutil.make_archive(name, "zip", made.root)
