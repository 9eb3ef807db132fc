"""Every table. A change here needs a migration: see docs/architecture.md."""

from db.tables.base import Base, new_key, now
from db.tables.curation import (
    Action,
    Checklist,
    Class,
    Dataset,
    Edit,
    Image,
    Import,
    ImportedFile,
    LabelSuggestion,
    Mask,
    Object,
    Picture,
)
from db.tables.jobs import Job, Worker
from db.tables.people import Setting, Token, User
from db.tables.runs import (
    Curve,
    Feature,
    Fold,
    FoldPlan,
    Prediction,
    Run,
    Snapshot,
    SnapshotObject,
)

__all__ = [
    "Action",
    "Base",
    "Checklist",
    "Class",
    "Curve",
    "Dataset",
    "Edit",
    "Feature",
    "Fold",
    "FoldPlan",
    "Image",
    "Import",
    "ImportedFile",
    "Job",
    "LabelSuggestion",
    "Mask",
    "Object",
    "Picture",
    "Prediction",
    "Run",
    "Setting",
    "Snapshot",
    "SnapshotObject",
    "Token",
    "User",
    "Worker",
    "new_key",
    "now",
]
