"""Uploads: files that arrive from a browser in pieces, and wait on the disk until they are used.

An upload is one choice of files. Their bytes lie end to end in one file, so that thousands of small
files travel like one large one, and the length of that file says how far the upload has come.
Each user has a folder of uploads. No path is made of a file's name.
"""

import hashlib
import os
import shutil
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from filelock import FileLock
from pydantic import BaseModel, Field, NonNegativeInt, TypeAdapter

from db.errors import DISK_FULL, UserError
from db.store import sync_folder, write_whole
from db.words import UserRole
from db.workspace import LOW_ON_SPACE, Workspace
from engine.basics.wording import counted, file_size
from engine.datasets.decoding.limits import MAX_ARCHIVE_FILES, TOO_LARGE, is_too_large

UPLOADS = "uploads"
HEADER, LISTING, ARRIVING, WHOLE = "header.json", "files.json", "arriving", "whole"
IDLE = timedelta(minutes=5)  # after which nobody counts as at work on an upload
MOST_FILMS = 200
GONE = (
    "These files are no longer on the server: they were left too long, chosen again in another "
    "tab, or removed by an erasure. Choose them again."
)

Key = Annotated[str, Field(pattern=r"^[0-9a-f]{32,64}$")]


class Purpose(StrEnum):
    IMPORT = "import"
    FILMS = "films"  # for a model to answer on
    MODEL = "model"


@dataclass(frozen=True)
class Terms:
    most_files: int
    kept_for: timedelta  # after it was last written or shown
    takes_archives: bool = False  # which alone may pass the limit of a file
    is_stored: bool = True  # once used, so that it needs its room twice


TERMS = {
    Purpose.IMPORT: Terms(MAX_ARCHIVE_FILES, timedelta(days=1), takes_archives=True),
    Purpose.FILMS: Terms(MOST_FILMS, timedelta(hours=1), is_stored=False),
    Purpose.MODEL: Terms(1, timedelta(hours=1)),
}


class ListedFile(BaseModel):
    name: str = Field(min_length=1, repr=False)  # with forward slashes, from the chosen folder
    size: NonNegativeInt


_LISTING = TypeAdapter(list[ListedFile])


class Header(BaseModel):
    """What is needed for each piece, apart from the listing, which can be long."""

    purpose: Purpose
    title: str = Field(repr=False)
    count: int
    size: int
    names_digest: str
    continues: str | None = None  # the key of the upload whose bytes it took over


@dataclass(frozen=True)
class Upload:
    folder: Path
    header: Header
    arrived: int  # bytes. Those that were taken over may be of other files, until it is whole
    is_whole: bool  # and then it never changes
    idle: timedelta

    @classmethod
    def at(cls, folder: Path) -> "Upload":
        header = Header.model_validate_json((folder / HEADER).read_bytes())
        is_whole = (folder / WHOLE).exists()
        arrived = header.size if is_whole else (folder / ARRIVING).stat().st_size
        return cls(folder, header, arrived, is_whole, _idle(folder))

    @property
    def key(self) -> str:
        return self.folder.name

    @property
    def data(self) -> Path:
        return self.folder / (WHOLE if self.is_whole else ARRIVING)

    def listing(self) -> list[ListedFile]:
        with still_there():
            return _LISTING.validate_json((self.folder / LISTING).read_bytes())


@contextmanager
def still_there() -> Iterator[None]:
    """Say so if an upload is removed while it is in use."""
    try:
        yield
    except FileNotFoundError as error:
        raise UserError(GONE) from error


class Uploads:
    """One user's uploads. The browser makes up each key, so that any request can be repeated."""

    def __init__(self, workspace: Workspace, user_id: int) -> None:
        workspace.db.require(UserRole.ANNOTATOR)
        self._workspace = workspace
        self._folder = workspace.root / UPLOADS / str(user_id)
        self._turn = FileLock(workspace.root / f"{UPLOADS}-{user_id}.lock", mode=0o600)

    def find(self, keys: Iterable[str], purpose: Purpose) -> list[Upload]:
        """List those of the uploads that still exist, and keep them from being abandoned."""
        folders = {folder.name: folder for folder in self._folder.glob("*")}
        found = _read_each(folders[key] for key in keys if key in folders)
        for upload in found:
            with suppress(FileNotFoundError):
                os.utime(upload.folder)
        return [upload for upload in found if upload.header.purpose is purpose]

    def begin(
        self, key: Key, purpose: Purpose, files: Sequence[ListedFile], shown: Collection[str] = ()
    ) -> Upload:
        """Make room for these files. `shown` are the keys of the uploads in the same tab.

        It takes over the bytes of an earlier upload of the same names. The sender must compare
        them with its own by `digest`, and write those that differ, before it calls `finish`.
        """
        header, folder = _header_of(purpose, files), self._folder / key
        with self._turn, still_there():
            if begun := _read_each([folder]):
                return begun[0]
            earlier = self._earlier(header, shown)
            _check_room(self._workspace, header, earlier)
            header.continues = earlier.key if earlier else None
            for each in (self._folder.parent, self._folder, folder):
                each.mkdir(mode=0o700, exist_ok=True)
            if earlier:
                earlier.data.replace(folder / ARRIVING)
                os.truncate(folder / ARRIVING, min(earlier.arrived, header.size))
                _remove(earlier.folder)
            (folder / ARRIVING).touch(mode=0o600)
            write_whole(folder / LISTING, _LISTING.dump_json(list(files)))
            write_whole(folder / HEADER, header.model_dump_json().encode())
            return Upload.at(folder)

    def digest(self, key: Key, start: int, length: int) -> str:
        """Hash a range of the bytes that have arrived, with SHA-256."""
        with self._using(key) as upload, upload.data.open("rb") as file:
            file.seek(start)
            return hashlib.sha256(file.read(length)).hexdigest()

    def write(self, key: Key, start: int, piece: bytes) -> int:
        """Store a piece, unless it would leave a gap. Returns where the next one must start."""
        with self._using(key) as upload:
            end = start + len(piece)
            if upload.is_whole or end > upload.header.size:
                raise UserError("More was sent than the files hold: choose them again.")
            if start > upload.arrived:
                return upload.arrived
            if self._workspace.is_short_of_space:
                raise UserError(DISK_FULL)
            with upload.data.open("r+b") as file:
                file.seek(start)
                file.write(piece)
                file.flush()
                os.fsync(file)  # the sender will not send it again
            return end

    def finish(self, key: Key) -> None:
        with self._using(key) as upload:
            if upload.arrived != upload.header.size:
                raise UserError("Not all of the files have arrived: choose them again.")
            upload.data.replace(upload.folder / WHOLE)
            sync_folder(upload.folder)

    def remove(self, key: Key) -> None:
        with self._using(key) as upload:
            _remove(upload.folder)

    @contextmanager
    def _using(self, key: Key) -> Iterator[Upload]:
        with self._turn, still_there():
            os.utime(self._folder / key)
            yield Upload.at(self._folder / key)

    def _earlier(self, header: Header, shown: Collection[str]) -> Upload | None:
        """Find an upload of the same names: this tab's, or else one that another has left."""

        def is_left(upload: Upload) -> bool:
            return upload.header.size == header.size and (upload.idle > IDLE or not upload.is_whole)

        alike = [
            upload
            for upload in _read_each(self._folder.glob("*"))
            if upload.header.names_digest == header.names_digest
            and upload.header.purpose is header.purpose
            and (upload.key in shown or is_left(upload))
        ]
        return max(alike, key=lambda upload: (upload.key in shown, upload.arrived), default=None)


def all_uploads(workspace: Workspace) -> list[Upload]:
    return _read_each(_all_folders(workspace))


def remove_all(workspace: Workspace) -> int:
    """Remove every user's uploads, and count them."""
    for folder in (folders := _all_folders(workspace)):
        _remove(folder)
    return len(folders)


def remove_abandoned(workspace: Workspace) -> None:
    """Remove the uploads that have been left too long, and what a crash left of others."""
    kept_for = {each.folder: TERMS[each.header.purpose].kept_for for each in all_uploads(workspace)}
    for folder in _all_folders(workspace):
        with suppress(FileNotFoundError):
            if _idle(folder) > kept_for.get(folder, IDLE):
                _remove(folder)


def _header_of(purpose: Purpose, files: Sequence[ListedFile]) -> Header:
    """Describe the files, or refuse them if they are more than their purpose takes."""
    terms, names = TERMS[purpose], [file.name for file in files]
    if not files:
        raise UserError("There is no file in what you chose.")
    if len(files) > terms.most_files:
        raise UserError(
            f"These are {len(files):,} files, and the limit here is {terms.most_files:,}."
        )
    if not terms.takes_archives and (large := [f.name for f in files if is_too_large(f.size)]):
        raise UserError(f"{large[0]} cannot be used. {TOO_LARGE}")
    first, *others = dict.fromkeys(name.partition("/")[0] for name in names)
    return Header(
        purpose=purpose,
        title=f"{first} and {counted(len(others), 'other')}" if others else first,
        count=len(files),
        size=sum(file.size for file in files),
        names_digest=hashlib.sha256("\0".join(names).encode()).hexdigest(),
    )


def _check_room(workspace: Workspace, header: Header, earlier: Upload | None) -> None:
    """Refuse what will not fit beside the rest of the uploads that are under way."""
    is_stored = TERMS[header.purpose].is_stored
    promised = sum(
        upload.header.size - upload.arrived
        for upload in all_uploads(workspace)
        if upload.idle < IDLE and not (earlier and upload.folder == earlier.folder)
    )
    free = shutil.disk_usage(workspace.root).free + (earlier.arrived if earlier else 0)
    room = max(0, free - promised - LOW_ON_SPACE)
    if header.size * (2 if is_stored else 1) > room:
        raise UserError(
            f"These files take {file_size(header.size)}"
            f"{', and as much again to be stored' if is_stored else ''}, but the server's disk has "
            f"room for {file_size(room)}. Choose fewer, or free some space."
        )


def _all_folders(workspace: Workspace) -> list[Path]:
    return list(workspace.root.glob(f"{UPLOADS}/*/*"))


def _read_each(folders: Iterable[Path]) -> list[Upload]:
    """Read the uploads in these folders, but for those that are being made or removed."""
    found = []
    for folder in folders:
        with suppress(FileNotFoundError, NotADirectoryError):
            found.append(Upload.at(folder))
    return found


def _idle(folder: Path) -> timedelta:
    return timedelta(seconds=time.time() - folder.stat().st_mtime)


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
