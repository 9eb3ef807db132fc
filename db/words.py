"""The closed vocabularies that the tables, the engine, the pages and the command share."""

from enum import StrEnum


class Kind(StrEnum):
    EQUIPMENT = "equipment"
    RADIOGRAPH = "radiograph"


class Layout(StrEnum):
    SINGLE = "single"
    TABLE = "table"
    FILM = "film"


class Role(StrEnum):
    TEACH = "teach"
    TEST = "test"


class Status(StrEnum):
    """An object's status. Only an active one trains or tests."""

    ACTIVE = "active"
    UNSURE = "unsure"
    EXCLUDED = "excluded"


class Origin(StrEnum):
    """Where a label or a mask came from."""

    IMPORTED = "imported"
    PERSON = "person"
    SUGGESTED = "suggested"  # a mask from a model, and so no ground truth yet
    ACCEPTED = "accepted"  # by a person, after a model suggested it
    AGREED = "agreed"  # a label on which the readers of a shared reading agreed
    ADJUDICATED = "adjudicated"  # or on which they differed


class Voice(StrEnum):
    """In which capacity a reading was given."""

    READER = "reader"
    LABEL = "label"  # the label that the object had, counted as one more reading
    ADJUDICATOR = "adjudicator"


class Search(StrEnum):
    """How the search for a photo's masks went."""

    FOUND = "found"
    FAILED = "failed"


class Author(StrEnum):
    PERSON = "person"
    MODEL = "model"


class Split(StrEnum):
    """How an object was kept from the model that judged it."""

    OUT_OF_FOLD = "out_of_fold"
    HOLDOUT = "holdout"
    TABLE = "table"
    EXTERNAL = "external"


class MaskOrigin(StrEnum):
    GIVEN = "given"
    AUTOMATIC = "automatic"


class Verdict(StrEnum):
    CONFIDENT = "confident"
    CHECK = "check"
    UNKNOWN = "unknown"


class Decision(StrEnum):
    """How a person settled a disagreement between a label and a model."""

    RELABELLED = "relabelled"
    MASK = "mask"
    EXCLUDED = "excluded"
    LABEL_STANDS = "label_stands"


class Identity(StrEnum):
    """What a person said of an outline in an inspection."""

    ITEM = "item"
    UNLISTED = "unlisted"  # a real item, but none that the list or the model names
    NOT_AN_ITEM = "not_an_item"


class LineRemark(StrEnum):
    """What a person noted of a checklist's line."""

    MISSING = "missing"
    REPLACED = "replaced"
    DAMAGED = "damaged"
    EXPIRED = "expired"


class Outcome(StrEnum):
    """What an import did with one file, or has to say of it."""

    ADDED = "added"
    UPDATED = "updated"
    DUPLICATE = "duplicate"
    SKIPPED = "skipped"
    CONFLICT = "conflict"
    FLAGGED = "flagged"
    MISSING = "missing"  # a row without a file
    UNLISTED = "unlisted"  # a file without a row


class ExportFormat(StrEnum):
    COCO = "coco"
    YOLO = "yolo"
    FOLDERS = "folders"


class ChartFormat(StrEnum):
    SVG = "svg"
    PNG = "png"


class Lane(StrEnum):
    SHORT = "short"
    TRAINING = "training"


class JobKind(StrEnum):
    AUDIT = "audit"
    IMPORT = "import"
    SEGMENT = "segment"
    SHAPES = "shapes"
    TRAIN = "train"

    @property
    def lane(self) -> Lane:
        return Lane.TRAINING if self in (JobKind.TRAIN, JobKind.SHAPES) else Lane.SHORT


class JobState(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


class UserRole(StrEnum):
    INSPECTOR = "inspector"
    VIEWER = "viewer"
    ANNOTATOR = "annotator"
    ADMINISTRATOR = "administrator"

    def includes(self, other: "UserRole") -> bool:
        """Tell whether this role may do all that `other` may."""
        return list(UserRole).index(self) >= list(UserRole).index(other)


class EventKind(StrEnum):
    """The kinds of entry in the audit log."""

    SIGN_IN = "sign-in"
    ACCOUNT = "account"
    EDIT = "edit"
    RUN = "run"
    EXPORT = "export"
    ERASURE = "erasure"
    INSPECTION = "inspection"


# The note of an excluded object that teaches the search what to pass over, such as a ruler.
NOT_AN_ITEM = "Not an item"
# What the note of an object that was excluded in a review starts with, unless it was typed.
EXCLUSION_REASONS = (
    "The image is too poor",
    "It is of none of the classes",
    "Its class cannot be told",
)
# The verbs of the two actions that leave no edit and cannot be undone.
ERASE, BLACK_OUT = "erase", "black out"
ACTIVE_JOB_STATES = (JobState.QUEUED, JobState.RUNNING)

# Folds count from 1. This stands in their place for the model trained on all teaching data.
FINAL = 0
