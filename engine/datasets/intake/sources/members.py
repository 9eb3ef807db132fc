"""A file in an archive, and the room into which a solid archive is unpacked."""

import os
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO, Any, TypeAlias

from db.errors import UserError

Opener: TypeAlias = Callable[[], IO[bytes]]

DAMAGED = "The archive is damaged or incomplete."
HAS_PASSWORD = "The archive has a password: unpack it first."
UNREADABLE = "It is packed in a way that Wardlens cannot read: unpack it first."
LINK = "It is a link, and no file."
IN_MEMORY = 2**26


@dataclass(frozen=True)
class Member:
    name: str | bytes  # bytes, where the archive does not say how its names are encoded
    read: Callable[[], bytes]
    stream: Opener | None = None  # for a part of it
    refusal: str | None = None


def refused_member(name: str | bytes, reason: str) -> Member:
    return Member(name, bytes, refusal=reason)


class Spool:
    """Holds the files of archives that can only be read from start to end.

    What does not fit in memory goes to a temporary file without a name. No erasure reaches there,
    so it is encrypted with a key that dies with this object.
    """

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(IN_MEMORY)  # noqa: SIM115
        self._key, self._turn = os.urandom(32), threading.Lock()
        weakref.finalize(self, self._file.close)

    def keep(self, data: bytes) -> Callable[[], bytes]:
        """Store a file, and return what reads it back."""
        with self._turn:
            start = self._file.seek(0, os.SEEK_END)
            try:
                self._file.write(self._cipher(start).encrypt(data))
            except OSError as error:
                raise UserError(
                    f"It cannot be unpacked into the temporary folder: {error.strerror}."
                ) from error
        return partial(self._read, start, len(data))

    def _read(self, start: int, size: int) -> bytes:
        with self._turn:
            self._file.seek(start)
            data = self._file.read(size)
        return bytes(self._cipher(start).decrypt(data))

    def _cipher(self, start: int) -> Any:
        from Cryptodome.Cipher import AES  # most imports need no spool

        return AES.new(self._key, AES.MODE_CTR, nonce=start.to_bytes(8))
