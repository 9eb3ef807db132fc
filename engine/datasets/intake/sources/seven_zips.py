"""7z archives. Their files are compressed as one, so all are unpacked in a single pass."""

import io
from collections.abc import Callable
from typing import IO

import py7zr
from py7zr.io import Py7zIO

from db.errors import UserError
from engine.datasets.decoding.limits import TOO_LARGE, check_archive_size, is_too_large
from engine.datasets.intake.sources.members import (
    HAS_PASSWORD,
    LINK,
    UNREADABLE,
    Member,
    Spool,
    refused_member,
)


def seven_zip_members(file: IO[bytes], spool: Spool) -> list[Member]:
    try:
        with py7zr.SevenZipFile(file) as archive:
            if archive.needs_password():
                raise UserError(HAS_PASSWORD)
            infos = [info for info in archive.list() if not info.is_directory]
            check_archive_size(len(infos), sum(info.uncompressed for info in infos))
            refusals = {
                info.filename: TOO_LARGE if info.is_file else LINK
                for info in infos
                if not info.is_file or is_too_large(info.uncompressed)
            }
            unpacker = _Unpacker(spool)
            wanted = [info.filename for info in infos if info.filename not in refusals]
            archive.extract(targets=wanted, factory=unpacker)
    except py7zr.PasswordRequired as error:
        raise UserError(HAS_PASSWORD) from error
    except py7zr.UnsupportedCompressionMethodError as error:
        raise UserError(UNREADABLE) from error
    return unpacker.members + [refused_member(*refusal) for refusal in refusals.items()]


class _Unpacker(py7zr.WriterFactory):
    def __init__(self, spool: Spool) -> None:
        self.spool = spool
        self.members: list[Member] = []

    def create(self, filename: str) -> Py7zIO:
        return _Writer(lambda data: self.members.append(Member(filename, self.spool.keep(data))))


class _Writer(io.BytesIO, Py7zIO):
    """Collects one file, and hands it over once py7zr has checked it."""

    def __init__(self, done: Callable[[bytes], None]) -> None:
        self._done = done

    def size(self) -> int:
        return self.getbuffer().nbytes

    def close(self) -> None:
        if not self.closed:
            self._done(self.getvalue())
            super().close()

    def __del__(self) -> None:
        """Do not close, as a file that was left open is damaged."""
