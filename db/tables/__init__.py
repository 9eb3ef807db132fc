"""Every table. A change here needs a migration: see docs/architecture.md."""

from db.tables.base import Base, new_key, now
from db.tables.curation import (
    Action,
    Blackout,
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
from db.tables.derived import Compared, Feature, NearCopy
from db.tables.inspections import (
    Inspection,
    InspectionLine,
    InspectionObject,
    InspectionPhoto,
    InspectionStep,
)
from db.tables.jobs import Job, Worker
from db.tables.people import Event, Guess, Limit, Member, Setting, Token, User
from db.tables.readings import Reading, Round
from db.tables.reviews import Review
from db.tables.runs import Curve, Fold, FoldPlan, Prediction, Run, Snapshot, SnapshotObject

__all__ = [
    "Action",
    "Base",
    "Blackout",
    "Checklist",
    "Class",
    "Compared",
    "Curve",
    "Dataset",
    "Edit",
    "Event",
    "Feature",
    "Fold",
    "FoldPlan",
    "Guess",
    "Image",
    "Import",
    "ImportedFile",
    "Inspection",
    "InspectionLine",
    "InspectionObject",
    "InspectionPhoto",
    "InspectionStep",
    "Job",
    "LabelSuggestion",
    "Limit",
    "Mask",
    "Member",
    "NearCopy",
    "Object",
    "Picture",
    "Prediction",
    "Reading",
    "Review",
    "Round",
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
