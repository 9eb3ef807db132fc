"""`train`, `valid` and `test`, as folders, as lists of files, and in the names of listings."""

import re
from collections.abc import Collection

from db.words import Role
from engine.datasets.intake.sources.archives import is_archive

WORDS = r"train[-_]?val|train(?:ing)?|val(?:id(?:ation)?)?|test(?:ing)?|hold-?out"
# As in test2017, "Test set", Darknet's obj_test_data and NIH's test_list.
SPLIT = re.compile(
    rf"(?:obj_|instances_)?({WORDS})([-_ ]?(set|data|images?|list|labels|\d{{4}}))?", re.IGNORECASE
)
WITHIN = re.compile(rf"(?<![^\W\d_])({WORDS})(?![^\W\d_])", re.IGNORECASE)
# Folders that say where files go, not what they show.
PLACES = re.compile(
    r"(jpeg|png)?images|image|imgs?|photos|pictures|dcim|dicom|unlabell?ed|aug(mented)?", re.I
)


def split_word(name: str) -> str | None:
    """Give the first three letters of the split that a name stands for."""
    found = SPLIT.fullmatch(name.strip())
    return found[1][:3].casefold() if found else None


def role_of(name: str) -> Role | None:
    word = split_word(name)
    return None if word is None else Role.TEST if word in ("tes", "hol") else Role.TEACH


def roles_among(names: Collection[str]) -> dict[str, Role]:
    """Find the names of splits. `chest_test` is one beside `chest_train`, `covid_test` is not."""
    roles = {name: role for name in names if (role := role_of(name))}
    alike: dict[str, dict[str, Role | None]] = {}
    for name in names:
        if found := WITHIN.search(name):
            alike.setdefault(WITHIN.sub("*", name).casefold(), {})[name] = role_of(found[1])
    for some in alike.values():
        if Role.TEACH in some.values() and len(some) > 1:
            roles |= {name: role for name, role in some.items() if role}
    return roles


def listing_roles(paths: Collection[str]) -> dict[str, Role]:
    """Find the sheets and COCO files that are of one split. `test.csv` alone may be a trial."""
    stems = {path: path.rpartition("/")[2].rpartition(".")[0] for path in paths}
    roles = roles_among(set(stems.values()))
    return {
        path: roles[stem]
        for path, stem in stems.items()
        if stem in roles and (len(roles) > 1 or stem.startswith("instances_"))
    }


def folder_roles(paths: Collection[str]) -> dict[str, Role]:
    """Map each folder that is a split to its role. An archive is a folder of its own name."""
    folders = {folder for path in paths for folder in path.split("/")[:-1]}
    bare = {name: name.partition(".")[0] if is_archive(name) else name for name in folders}
    roles = roles_among(set(bare.values()))
    return {folder: roles[name] for folder, name in bare.items() if name in roles}


def strictest(*roles: Role | None) -> Role | None:
    """An image that anything calls a test image is one."""
    return Role.TEST if Role.TEST in roles else next(filter(None, roles), None)
