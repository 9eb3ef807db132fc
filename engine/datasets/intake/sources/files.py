"""The files of one import, wherever they lie: on disk, in an upload or in an archive."""

import io
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import IO

from db.errors import UserError
from engine.basics.encodings import decode_names, undecoded
from engine.datasets.decoding.dicom_marks import MARK_ENDS_AT, Tags, is_dicom, reporting_damage
from engine.datasets.decoding.limits import check_file_size
from engine.datasets.intake.names import name_parts
from engine.datasets.intake.sources.archives import OTHER_PACKING, Archives, is_archive
from engine.datasets.intake.sources.members import UNREADABLE

JUNK = {"thumbs.db", "desktop.ini", "__macosx", "$recycle.bin", "system volume information"}
VIDEO = re.compile(r"\.(mp4|m4v|mov|avi|mkv|webm|wmv|mpe?g|3gp|m2?ts|flv|ogv)$", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class InputFile:
    name: str = field(repr=False)  # with forward slashes, from the folder or archive that was given
    read: Callable[[], bytes] = field(repr=False)
    stream: Callable[[], IO[bytes]] | None = field(default=None, repr=False)  # for a part of it
    path: Path | None = field(default=None, repr=False)
    was_named: bool = False  # by the user, at the command line. Such a listing may name others
    refusal: str | None = None  # why it cannot go in, where that is known before it is read
    name_encoding: str | None = None  # the code page of its name, where that was a guess

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    def open(self) -> IO[bytes]:
        return self.stream() if self.stream else io.BytesIO(self.read())

    @cached_property
    def tags(self) -> Tags | None:
        """A DICOM file's tags. Any damage is reported later, when its pixels are read."""
        try:
            with reporting_damage(), self.open() as file:
                if is_dicom(file.read(MARK_ENDS_AT)):
                    from engine.datasets.decoding import dicom

                    file.seek(0)
                    return dicom.read_tags(dicom.read_dicom(file, pixels=False))
        except UserError:
            pass
        return None


def on_disk(path: Path, name: str | None = None) -> InputFile:
    readable = os.fsencode(name or path.name).decode(errors="replace")
    return _at(path, readable, was_named=name is None)


def _at(path: Path, name: str, *, was_named: bool = False) -> InputFile:
    return InputFile(name, partial(_read, path), lambda: path.open("rb"), path.resolve(), was_named)


def _read(path: Path) -> bytes:
    try:
        check_file_size(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise UserError(f"It cannot be read: {error.strerror}.") from error


def refused(name: str, reason: str) -> InputFile:
    def read() -> bytes:
        raise UserError(reason)

    return InputFile(name, read, refusal=reason)


def gather(
    paths: Sequence[Path], within: Path | None = None, encoding: str | None = None
) -> list[InputFile]:
    """List every file at or below these paths or in an archive there, in a fixed order.

    With `within`, no link or listing leads out of that folder. `encoding` is that of the names.
    """
    files: list[InputFile] = []
    for path in paths:
        if path.is_dir():
            files += _with_decoded_names(list(_walk(path, within)), encoding)
        elif path.is_file():
            files.append(replace(on_disk(path), was_named=within is None))
        else:
            raise UserError(f"There is no file or folder at {path}.")
    return unpack(files, encoding)


def _with_decoded_names(files: list[InputFile], encoding: str | None) -> list[InputFile]:
    """Decode the names that a program left in an old code page when it unpacked them."""
    names, code_page = decode_names([undecoded(file.name) for file in files], encoding)
    return [
        file if name == file.name else replace(file, name=name, name_encoding=code_page)
        for file, name in zip(files, names, strict=True)
    ]


def _walk(root: Path, within: Path | None) -> Iterator[InputFile]:
    def name_of(path: Path) -> str:
        return path.relative_to(root).as_posix()

    def leads_out(path: Path) -> bool:
        return within is not None and not Path(os.path.realpath(path)).is_relative_to(within)

    seen: set[Path] = set()
    closed: list[OSError] = []
    for folder, subfolders, names in os.walk(root, onerror=closed.append, followlinks=True):
        here = Path(folder)
        seen.add(here.resolve())
        outside = {name for name in (*subfolders, *names) if leads_out(here / name)}
        for name in sorted(outside):
            yield refused(name_of(here / name), "It is a link that leads out of the folder.")
        subfolders[:] = sorted(
            name for name in {*subfolders} - outside if (here / name).resolve() not in seen
        )
        for path in (here / name for name in sorted({*names} - outside)):
            try:
                if path.is_file():
                    yield _at(path, name_of(path))
            except OSError as error:
                yield refused(name_of(path), f"It cannot be read: {error.strerror}.")
    for fault in closed:
        reason = f"The folder cannot be read: {fault.strerror}."
        if Path(fault.filename) == root:
            raise UserError(reason)
        yield refused(name_of(Path(fault.filename)), reason)


def unpack(files: Sequence[InputFile], encoding: str | None = None) -> list[InputFile]:
    """Replace each archive by its files, and refuse the videos and the archives that are left."""
    packed = {f for f in files if is_archive(f.name) and not (f.refusal or is_junk(f.name))}
    archives = Archives()
    unpacked = []
    for file in files:
        # Two archives can hold the same names.
        folder = PurePosixPath(file.name) if len(packed) > 1 else PurePosixPath(file.name).parent
        try:
            unpacked += _members(file, archives, folder, encoding) if file in packed else [file]
        except UserError as error:
            unpacked.append(refused(file.name, str(error)))
    return [refused(f.name, why) if (why := _never_read(f)) else f for f in unpacked]


def _members(
    archive: InputFile, archives: Archives, folder: PurePosixPath, encoding: str | None
) -> list[InputFile]:
    members = archives.members(archive.open)
    names, code_page = decode_names([member.name for member in members], encoding)
    files = []
    for member, name in zip(members, names, strict=True):
        parts = [part for part in re.split(r"[/\\]", name) if part not in ("", ".", "..")]
        if parts and not name.endswith("\\"):
            path = str(folder.joinpath(*parts))
            files.append(
                refused(path, member.refusal)
                if member.refusal
                else InputFile(path, member.read, member.stream, name_encoding=code_page)
            )
    return sorted(files, key=lambda file: file.name)


def _never_read(file: InputFile) -> str | None:
    if file.refusal:
        return None
    if VIDEO.search(file.name):
        return "It is a video, and videos are not read: save the frames that you want as images."
    if is_archive(file.name):
        return "It is an archive inside an archive: unpack it first."
    return UNREADABLE if OTHER_PACKING.search(file.name) else None


def is_junk(name: str) -> bool:
    """Recognise a file that Windows, macOS or Office leaves in folders unasked."""
    return any(part.startswith((".", "~$")) or part in JUNK for part in name_parts(name))


def beside(listing: InputFile, reference: str) -> Path | None:
    """Find listings' images: beside them, or in an `images` folder next to them."""
    if not (listing.was_named and listing.path):
        return None
    folder = listing.path.parent
    for base in (folder, folder / "images", folder.parent / "images"):
        # os.path answers False for a name that is too long or malformed, where Path raises.
        if os.path.isfile(path := base / reference.replace("\\", "/")):  # noqa: PTH113
            return path
    return None
