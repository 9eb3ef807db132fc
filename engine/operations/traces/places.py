"""The list of every table and file of a workspace. An erasure walks it, in order.

Each place has the steps that clear it, or the reason why it needs none. A test fails when a table
or a file is not listed.
"""

from collections.abc import Callable
from operator import attrgetter

from db import tables as t
from db.workspace import BEFORE_MIGRATIONS, DATABASE, KEY, Workspace
from engine.datasets.pictures.orphan_files import settle_files
from engine.datasets.uploads import UPLOADS
from engine.operations.traces import files, rows
from engine.operations.traces.rows import RowStep, blank, remove
from engine.platform import derived

NO_PATIENT = "It holds nothing of a patient."
IDS_ONLY = "It holds ids, times and figures only."
WITH_PICTURE = "Its rows or files go with their picture."
WITH_INSPECTION = "Its notes and places name no image, and go when their inspection is erased."

IMAGES, OBJECTS, CLASSES, PICTURES = map(attrgetter, ("images", "objects", "classes", "files"))
ERASED = {"deleted": True, "erased": True}
OF_AN_OBJECT = ("class_id", "label_origin", "box", "mask_digest", "mask_origin", "confidence")
OF_AN_IMAGE = (
    *("patient", "tagged_patient", "accession", "person", "namesake_of", "kin"),
    *("source", "view", "device", "columns"),
)

TABLES: dict[type[t.Base], list[RowStep] | str] = {
    t.Edit: [rows.forget_history],
    t.Object: [blank(t.Object.id, OBJECTS, *OF_AN_OBJECT, "findings", "note", **ERASED)],
    t.Image: [blank(t.Image.id, IMAGES, *OF_AN_IMAGE, "text_boxes", "picture_digest", **ERASED)],
    t.Class: [rows.unname_classes, blank(t.Class.id, CLASSES, name="", **ERASED)],
    t.ImportedFile: [remove(t.ImportedFile.image_id, IMAGES), rows.forget_remarks],
    t.LabelSuggestion: [
        remove(t.LabelSuggestion.object_id, OBJECTS),
        remove(t.LabelSuggestion.class_id, CLASSES),
    ],
    t.Review: [remove(t.Review.object_id, OBJECTS)],
    t.Reading: [remove(t.Reading.object_id, OBJECTS)],
    t.Round: NO_PATIENT,
    t.Snapshot: [rows.unname_snapshots],
    t.SnapshotObject: [
        blank(t.SnapshotObject.object_id, OBJECTS, "box", "mask_digest", "columns"),
        rows.unname_details,
    ],
    t.Run: [rows.unname_runs],
    t.Prediction: [blank(t.Prediction.image_id, IMAGES, "box")],
    t.Job: [rows.forget_job_texts],
    t.Mask: [rows.remove_unused_masks],
    t.InspectionObject: [rows.forget_inspection_outlines],
    t.InspectionPhoto: [blank(t.InspectionPhoto.picture_digest, PICTURES, "picture_digest")],
    **dict.fromkeys((t.Inspection, t.InspectionLine, t.InspectionStep), WITH_INSPECTION),
    t.Blackout: [remove(t.Blackout.picture_digest, PICTURES)],
    t.Picture: [remove(t.Picture.digest, PICTURES)],
    **dict.fromkeys((t.Feature, t.Compared, t.NearCopy), WITH_PICTURE),
    **dict.fromkeys((t.Action, t.Event, t.Import, t.FoldPlan, t.Fold, t.Curve), IDS_ONLY),
    **dict.fromkeys((t.Dataset, t.Checklist, t.Setting, t.Worker), NO_PATIENT),
    **dict.fromkeys((t.User, t.Limit, t.Member, t.Token, t.Guess), NO_PATIENT),
}

# By a pattern for a name in the workspace's own folder.
FILES: dict[str, Callable[[Workspace], object] | str] = {
    UPLOADS: "An erasure removes them all before it begins. A black-out leaves them.",
    "scratch": files.clear_scratch,
    "unsettled": settle_files,
    "images": files.clear_drafts,
    "thumbnails": WITH_PICTURE,
    derived.FOLDER: derived.forget,
    BEFORE_MIGRATIONS: files.clear_copies,
    "logs": files.clear_logs,
    f"{DATABASE}*": "Its tables are listed above, and it is rewritten last of all.",
    "runs": "Models hold weights, and no image or name.",
    "models": "It holds downloaded networks, and the shape encoder's weights.",
    "workers": IDS_ONLY,  # as do the job queue's tables in PostgreSQL
    "phones": NO_PATIENT,
    KEY: NO_PATIENT,
    "*.lock": NO_PATIENT,
}
