"""The files of one import, and finding the one that a sheet means."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath

from db.errors import UserError

MAX_FILE_MEGABYTES = 200
JUNK = {"thumbs.db", "desktop.ini", "__macosx"}


@dataclass(frozen=True)
class InputFile:
    """A file on disk or in an upload. Only a file on disk has a `path`."""

    name: str  # with forward slashes, from the folder that was given
    read: Callable[[], bytes] = field(repr=False)
    path: Path | None = None

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()


def on_disk(path: Path, name: str | None = None) -> InputFile:
    readable = os.fsencode(name or path.name).decode(errors="replace")
    return InputFile(readable, partial(read_limited, path), path.resolve())


def read_limited(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_MEGABYTES * 2**20:
            raise UserError(f"It is larger than the limit of {MAX_FILE_MEGABYTES} MB a file.")
        return path.read_bytes()
    except OSError as error:
        raise UserError(f"It cannot be read: {error.strerror}.") from error


def gather(paths: Sequence[Path]) -> list[InputFile]:
    """Every file at or below these paths, in a fixed order."""
    files: list[InputFile] = []
    for path in paths:
        if path.is_dir():
            files += _walk(path)
        elif path.is_file():
            files.append(on_disk(path))
        else:
            raise UserError(f"There is no file or folder at {path}.")
    return files


def _walk(root: Path) -> Iterator[InputFile]:
    def refuse(error: OSError) -> None:
        raise UserError(f"The folder {error.filename} cannot be read: {error.strerror}.")

    seen = set()
    for folder, subfolders, names in os.walk(root, onerror=refuse, followlinks=True):
        here = Path(folder)
        seen.add(here.resolve())
        subfolders[:] = sorted(s for s in subfolders if (here / s).resolve() not in seen)
        for path in (here / name for name in sorted(names)):
            if path.is_file():
                yield on_disk(path, path.relative_to(root).as_posix())


def is_junk(name: str) -> bool:
    """What Windows and macOS leave in folders unasked."""
    return any(part.startswith(".") or part in JUNK for part in name_parts(name))


def name_parts(name: str) -> tuple[str, ...]:
    """A name's folders and file, spelled so that Windows, macOS and Linux agree."""
    text = unicodedata.normalize("NFC", name).replace("\\", "/").casefold()
    return tuple(part for part in text.split("/") if part not in ("", ".", ".."))


def same_name(first: str, second: str) -> bool:
    """Whether one name is the other with more or fewer of its folders."""
    return all(
        a == b for a, b in zip(name_parts(first)[::-1], name_parts(second)[::-1], strict=False)
    )


class FileIndex:
    """Finds files by a name with or without its folders, and with any extension or none."""

    def __init__(self, files: Iterable[InputFile]) -> None:
        self._by_stem: dict[str, dict[Hashable, InputFile]] = defaultdict(dict)
        for file in files:
            self.add(file)

    def add(self, file: InputFile) -> None:
        stem = PurePosixPath(name_parts(file.name)[-1]).stem
        self._by_stem[stem].setdefault(identity(file), file)

    def find(self, reference: str, listed_in: InputFile, *, nearby: bool) -> InputFile:
        """The one file that a sheet or a COCO file means by `reference`.

        With `nearby`, a listing on disk may also name files that were not given. A listing that
        was uploaded never reaches beyond its upload.
        """
        if not name_parts(reference):
            raise UserError("It is not the name of a file.")
        if nearby and listed_in.path and (path := _beside(listed_in.path, reference)):
            return on_disk(path, reference.replace("\\", "/"))
        matches = self._matches(reference, listed_in)
        if not matches:
            raise UserError("It is listed, but no such file was found.")
        if len(matches) > 1:
            raise UserError(
                f"It is listed, but {len(matches)} files have this name: add its folder to it."
            )
        return matches[0]

    def _matches(self, reference: str, listed_in: InputFile) -> list[InputFile]:
        parts = name_parts(reference)
        stem = PurePosixPath(parts[-1]).stem
        namesakes = [f for key in {stem, parts[-1]} for f in self._by_stem.get(key, {}).values()]
        from_listing = name_parts(listed_in.name)[:-1] + parts
        folders = "/".join(parts[:-1])

        def without_suffix(file: InputFile) -> str:
            return file.name.rsplit(".", 1)[0]

        # From the strictest reading to the loosest. The first that fits any file decides.
        readings: list[Callable[[InputFile], bool]] = [
            lambda file: file.name == reference,
            lambda file: name_parts(file.name) in (parts, from_listing),
            lambda file: same_name(file.name, reference),
            lambda file: same_name(without_suffix(file), reference),
            lambda file: (
                stem != parts[-1]
                and _is_extension(parts[-1][len(stem) :])
                and same_name(without_suffix(file), f"{folders}/{stem}")
            ),
        ]
        for fits in readings:
            if matches := [file for file in namesakes if fits(file)]:
                return matches
        return []


def identity(file: InputFile) -> Hashable:
    """Two uploads can share a name, and two names can lead to one file on disk."""
    return file.path or id(file)


def _is_extension(ending: str) -> bool:
    # "case.1" and "case.2" are different names, but "case.png" may have been saved as "case.jpg".
    return ending[1:2].isalpha()


def _beside(listing: Path, reference: str) -> Path | None:
    """Where listings keep their images: beside them, or in an `images` folder next to them."""
    folder = listing.parent
    for base in (folder, folder / "images", folder.parent / "images"):
        # os.path answers False for a name that is too long or malformed, where Path raises.
        if os.path.isfile(path := base / reference.replace("\\", "/")):  # noqa: PTH113
            return path
    return None
