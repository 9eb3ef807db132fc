"""File names as people write them: with more or fewer folders, and any extension or none."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Generic, TypeAlias, TypeVar
from urllib.parse import unquote

Item = TypeVar("Item", bound=Hashable)
Parts: TypeAlias = tuple[str, ...]

# "case.1" and "case.2" are different names, but "case.png" may have been saved as "case.jpg".
EXTENSION = re.compile(r"(?<=.)\.(jpe?g|jfif|png|tiff?|bmp|webp|hei[cf]|dcm|dicom|ima|gif)$", re.I)
# Label Studio puts eight hexadecimal digits before an upload's name. A date is eight digits too.
UPLOAD_HASH = re.compile(r"(?:^|(?<=/))(?!(19|20)\d\d[01]\d[0-3]\d)[0-9a-f]{8}(-|__)(?=[^/]+$)")


def name_parts(name: str) -> Parts:
    """Split a name into folders and file, spelled so that Windows, macOS and Linux agree."""
    text = unicodedata.normalize("NFC", name).replace("\\", "/").casefold()
    return tuple(part for part in text.split("/") if part not in ("", ".", ".."))


def same_name(first: str, second: str) -> bool:
    """Whether one name is the other with more or fewer of its folders."""
    return all(
        a == b for a, b in zip(name_parts(first)[::-1], name_parts(second)[::-1], strict=False)
    )


def without_extension(name: str) -> str:
    return EXTENSION.sub("", name)


def _readings(reference: str) -> Iterator[str]:
    """List what a reference may mean, dropping step by step what other tools add to a name."""
    yield reference
    if not re.search(r"[?%]|[0-9a-f]{8}", reference):
        return
    address, _, query = reference.partition("?")
    local_file = re.search(r"(?:^|&)d=([^&]+)", query)  # Label Studio's /data/local-files/?d=
    yield (path := unquote(local_file[1] if local_file else address).replace("\\", "/"))
    yield UPLOAD_HASH.sub("", path)


class _Paths(Generic[Item]):
    def __init__(self) -> None:
        self.whole: dict[Parts, list[Item]] = defaultdict(list)
        self._ends: dict[Parts, list[Item]] = defaultdict(list)
        self._folders: set[str] = set()

    def add(self, parts: Parts, item: Item) -> None:
        self._folders.update(parts[:-1])
        self.whole[parts].append(item)
        for start in range(len(parts)):
            self._ends[parts[start:]].append(item)

    def with_any_folders(self, parts: Parts) -> list[Item]:
        shorter = (self.whole.get(parts[start:], []) for start in range(1, len(parts)))
        return self._ends.get(parts) or next(filter(None, shorter), [])

    def under_other_folders(self, parts: Parts) -> list[Item]:
        """Find the one file whose name ends like this one, as when it is from another computer.

        A folder that came too is no foreign one: the file is then missing from it.
        """
        for start in range(1, len(parts)):
            if items := self._ends.get(parts[start:]):
                is_foreign = parts[start - 1] not in self._folders
                return items if len(items) == 1 and is_foreign else []
        return []


class NameIndex(Generic[Item]):
    def __init__(self) -> None:
        self._as_written: dict[str, list[Item]] = defaultdict(list)
        self._paths: tuple[_Paths[Item], _Paths[Item], _Paths[Item]] = _Paths(), _Paths(), _Paths()
        self._unsplit: list[tuple[str, Item]] = []

    def add(self, name: str, item: Item) -> None:
        self._as_written[name].append(item)
        self._unsplit.append((name, item))

    def _split(self) -> tuple[_Paths[Item], _Paths[Item], _Paths[Item]]:
        """Index the names in full, without extensions, and without uploads' hashes.

        That is slow, and waits for the first reference that is not a name as written.
        """
        full, bare, unhashed = self._paths
        for name, item in self._unsplit:
            full.add(name_parts(name), item)
            bare.add(name_parts(without_extension(name)), item)
            if UPLOAD_HASH.search(name):
                unhashed.add(name_parts(UPLOAD_HASH.sub("", name)), item)
        self._unsplit.clear()
        return self._paths

    def find(self, reference: str, listed_in: str = "") -> list[Item]:
        """Look a name up by the strictest reading that fits, first from the listing's folder."""
        for reading in _readings(reference):
            if items := self._find(reading, listed_in):
                return items
        full, _, unhashed = self._split()
        for reading in _readings(reference):
            if items := full.under_other_folders(name_parts(reading)):
                return items
        return unhashed.with_any_folders(name_parts(reference))

    def _find(self, reference: str, listed_in: str) -> list[Item]:
        folder, as_written = name_parts(listed_in)[:-1], self._as_written.get(reference)
        if as_written and not folder:
            return as_written
        full, bare, _ = self._split()
        parts, stem = name_parts(reference), name_parts(without_extension(reference))
        return (
            (folder and full.whole.get(folder + parts))
            or as_written
            or full.whole.get(parts)
            or full.with_any_folders(parts)
            or bare.with_any_folders(parts)
            or bare.whole.get(folder + stem)
            or bare.with_any_folders(stem)
        )
