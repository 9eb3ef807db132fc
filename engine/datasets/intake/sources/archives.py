"""Archives: zip, 7z and tar, told apart by their content and held to the same limits."""

import re
import tarfile
from collections.abc import Iterator
from functools import cached_property, lru_cache, partial
from typing import IO

from db.errors import UserError
from engine.basics.encodings import undecoded
from engine.datasets.decoding.limits import TOO_LARGE, check_archive_size, is_too_large
from engine.datasets.intake.sources.members import (
    DAMAGED,
    LINK,
    UNREADABLE,
    Member,
    Opener,
    Spool,
    refused_member,
)
from engine.datasets.intake.sources.zips import open_zip, zip_members

ARCHIVE = re.compile(r"\.(zip|7z|tar|tar\.(gz|bz2|xz)|tgz|tbz2?|txz)$", re.IGNORECASE)
OTHER_PACKING = re.compile(r"\.(rar|gz|bz2|xz|zst|zipx|iso|z0\d|(7z|zip)\.\d{3})$", re.IGNORECASE)
OPEN_AT_ONCE = 8  # a folder may hold a zip for each patient, and a process has few handles


def is_archive(name: str) -> bool:
    return bool(ARCHIVE.search(name))


class Archives:
    """Opens the archives of one import."""

    def __init__(self) -> None:
        self._opened = lru_cache(OPEN_AT_ONCE)(open_zip)

    @cached_property
    def _spool(self) -> Spool:
        return Spool()

    def members(self, opener: Opener) -> list[Member]:
        try:
            with opener() as file:
                start = file.read(4)
                file.seek(0)
                if start == b"Rar!":
                    raise UserError(UNREADABLE)
                if start == b"7z\xbc\xaf":
                    from engine.datasets.intake.sources.seven_zips import seven_zip_members  # slow

                    return seven_zip_members(file, self._spool)
                if start not in (b"PK\x03\x04", b"PK\x05\x06") and tarfile.is_tarfile(file):
                    return list(_tar_members(file, self._spool))
            return zip_members(partial(self._opened, opener))
        except UserError:
            raise
        except Exception as error:  # each library has its own kinds, and a false size is one
            raise UserError(DAMAGED) from error


def _tar_members(file: IO[bytes], spool: Spool) -> Iterator[Member]:
    """Unpack a tar in one pass. It has no index, so its limits are checked on the way."""
    count = size = 0
    with tarfile.open(fileobj=file, encoding="utf-8", errors="surrogateescape") as archive:
        for info in archive:
            count, size = count + 1, size + info.size
            check_archive_size(count, size)
            name = undecoded(info.name)
            if info.isfile() and is_too_large(info.size):
                yield refused_member(name, TOO_LARGE)
            elif info.isfile() and (content := archive.extractfile(info)):
                yield Member(name, spool.keep(content.read()))
            elif not info.isdir():
                yield refused_member(name, LINK)
        # tarfile takes a damaged header for the end, which truly is blocks of zeros.
        end = archive.fileobj.read(2**20)
        if not end or any(end):
            raise UserError(DAMAGED)
