"""Zips, as Windows and macOS make them."""

import weakref
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import IO, TypeAlias

from charset_normalizer import from_bytes

from db.errors import UserError
from engine.datasets.decoding.limits import MAX_ZIP_FILES, MAX_ZIP_GIGABYTES, check_file_size

Opener: TypeAlias = Callable[[], IO[bytes]]

ENCRYPTED, UTF8_NAME = 0x1, 0x800  # APPNOTE 4.4.4
OPEN_AT_ONCE = 8  # a folder may hold a zip for each patient, and a process has few handles


@dataclass(frozen=True)
class Member:
    archive: Callable[[], zipfile.ZipFile]
    info: zipfile.ZipInfo

    @property
    def name(self) -> str:
        name = self.info.filename
        if not (name.isascii() or self.info.flag_bits & UTF8_NAME):
            # macOS writes UTF-8 without saying so, and Windows writes its old code page.
            written = name.encode("cp437", errors="replace")
            name = str(from_bytes(written, cp_isolation=["utf_8", "cp850"], threshold=1).best())
        parts = name.replace("\\", "/").split("/")
        return "/".join(part for part in parts if part not in ("", ".", ".."))

    def open(self) -> IO[bytes]:
        check_file_size(self.info.file_size)
        return self.archive().open(self.info)

    def read(self) -> bytes:
        try:
            with self.open() as file:
                return file.read(self.info.file_size + 1)  # a zip can understate a size
        except NotImplementedError as error:
            raise UserError(
                "It is packed in a way that Wardlens cannot read: unpack the zip first."
            ) from error
        except (UserError, MemoryError):
            raise
        except Exception as error:  # each compression has its own kind
            raise UserError("It is damaged inside its zip.") from error


class Archives:
    def __init__(self) -> None:
        self._opened = lru_cache(OPEN_AT_ONCE)(_open)

    def members(self, opener: Opener) -> list[Member]:
        archive = partial(self._opened, opener)
        try:
            infos = [i for i in archive().infolist() if not i.filename.endswith(("/", "\\"))]
        except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError) as error:
            raise UserError("The zip is damaged or incomplete.") from error
        if len(infos) > MAX_ZIP_FILES:
            raise UserError(f"It holds more than the limit of {MAX_ZIP_FILES:,} files a zip.")
        if sum(info.file_size for info in infos) > MAX_ZIP_GIGABYTES * 2**30:
            raise UserError(f"Unpacked, it is more than the limit of {MAX_ZIP_GIGABYTES} GB a zip.")
        if any(info.flag_bits & ENCRYPTED for info in infos):
            raise UserError("The zip has a password: unpack it first.")
        members = (Member(archive, info) for info in infos)
        return sorted((member for member in members if member.name), key=lambda m: m.name)


def _open(opener: Opener) -> zipfile.ZipFile:
    stream = opener()
    try:
        archive = zipfile.ZipFile(stream)
    except BaseException:
        stream.close()
        raise
    weakref.finalize(archive, stream.close)
    return archive
