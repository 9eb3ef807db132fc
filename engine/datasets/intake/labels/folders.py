"""Class folders: `scalpel/1.jpg` is a scalpel. A folder that is a patient's must name no class."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import median

from engine.basics.wording import tidy

TEST_FOLDERS = {"test", "testing"}
# Folders that say where files go, not what they show.
NOT_CLASSES = {
    *TEST_FOLDERS,
    *("train", "training", "val", "valid", "validation"),
    *("images", "img", "photos", "pictures", "dcim", "dicom", "unlabelled", "unlabeled"),
}
MANY_FOLDERS, FEW_IMAGES = 6, 5
ID_OR_DATE = re.compile(r"\d{5}|\d{4}-\d\d-\d\d|\d\d[-.]\d\d[-.]\d{4}|\^")
PERSON = re.compile(
    r"""[^\W\d]+,\ ?[^\W\da-z]  # Doe, Jane
    | (?i: (patient|pat|pt|subject|case|mrn)[\W_]*\d | (mr|mrs|ms)\b )""",
    re.VERBOSE,
)


def folder_labels(names: Sequence[str]) -> list[str | None]:
    """Find, for each file, the outermost folder that tells it from the others."""
    folders = [
        [tidy(part) for part in name.split("/")[:-1] if _may_be_class(part)] for name in names
    ]
    # A folder that wraps all the class folders is no class itself.
    while len({path[0] for path in folders if path}) == 1 and any(len(p) > 1 for p in folders):
        folders = [path[1:] for path in folders]
    return [(path[0] or None) if path else None for path in folders]


def look_like_patients(
    labels: Sequence[str | None], patients: Sequence[str | None], *, expected: bool
) -> bool:
    """Tell whether folders stand for patients, from each file's folder and tagged patient.

    Where patients are `expected`, names like a person's and many small folders count too.
    """
    sizes = Counter(label for label in labels if label)
    tagged = defaultdict(set)
    for label, patient in zip(labels, patients, strict=True):
        if label and patient:
            tagged[label].add(patient)
    if tagged:
        # One folder alone may hold a whole export, and be named after anything.
        return len(sizes) == 1 or median(map(len, tagged.values())) == 1
    # Equipment has names like "Scissors, Mayo", and may have many classes of a few photos.
    telling = sum(bool(ID_OR_DATE.search(n) or (expected and PERSON.match(n))) for n in sizes)
    many_small = len(sizes) > MANY_FOLDERS and median(sizes.values()) < FEW_IMAGES
    return telling > len(sizes) / 2 or (expected and many_small)


def in_test_folder(name: str) -> bool:
    return any(part.casefold() in TEST_FOLDERS for part in name.split("/")[:-1])


def _may_be_class(folder: str) -> bool:
    return folder.casefold() not in NOT_CLASSES and not folder.casefold().endswith(".zip")
