"""Class folders: `scalpel/1.jpg` is a scalpel."""

from collections import Counter
from collections.abc import Sequence
from statistics import median

from engine.wording import tidy

TEST_FOLDERS = {"test", "testing"}
# Folders that say where files go, not what they show.
NOT_CLASSES = {
    *TEST_FOLDERS,
    *("train", "training", "val", "valid", "validation"),
    *("images", "img", "photos", "pictures", "dcim", "unlabelled", "unlabeled"),
}
# Many folders of a few images each are patients or studies, whose names must not become classes.
MANY_FOLDERS, FEW_IMAGES = 20, 5


def folder_labels(names: Sequence[str]) -> list[str | None]:
    """For each file, the outermost folder that tells it from the others."""
    folders = [
        [tidy(part) for part in name.split("/")[:-1] if part.casefold() not in NOT_CLASSES]
        for name in names
    ]
    # A folder that wraps all the class folders is no class itself.
    while len({path[0] for path in folders if path}) == 1 and any(len(p) > 1 for p in folders):
        folders = [path[1:] for path in folders]
    labels = [path[0] if path else None for path in folders]
    sizes = Counter(label for label in labels if label)
    if len(sizes) > MANY_FOLDERS and median(sizes.values()) < FEW_IMAGES:
        return [None] * len(names)
    return labels


def in_test_folder(name: str) -> bool:
    return any(part.casefold() in TEST_FOLDERS for part in name.split("/")[:-1])
