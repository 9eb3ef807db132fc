"""The files of an upload, each read from its span of the upload's bytes."""

import io
import os
from functools import partial
from pathlib import Path
from typing import IO, Any

from engine.datasets.decoding.limits import check_file_size
from engine.datasets.intake.sources.files import InputFile
from engine.datasets.uploads import Upload, still_there

BUFFER = 2**16


def files_of(*uploads: Upload) -> list[InputFile]:
    """List the files of whole uploads, by name. None is read yet."""
    files = []
    for upload in uploads:
        data, start = upload.data, 0
        for file in upload.listing():
            span = (data, start, file.size)
            files.append(InputFile(file.name, partial(_read_file, *span), partial(_open, *span)))
            start += file.size
    return sorted(files, key=lambda file: file.name)


def _read_file(path: Path, start: int, size: int) -> bytes:
    check_file_size(size)
    return _read(path, start, size)


def _read(path: Path, start: int, size: int) -> bytes:
    with still_there(), path.open("rb") as file:
        file.seek(start)
        return file.read(size)


def _open(path: Path, start: int, size: int) -> IO[bytes]:
    return io.BufferedReader(_Span(path, start, size), BUFFER)


class _Span(io.RawIOBase):
    """A part of a file, as a file. It keeps no handle, so the upload can be moved or removed."""

    def __init__(self, path: Path, start: int, size: int) -> None:
        self._path, self._start, self._size, self._place = path, start, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        base = {os.SEEK_SET: 0, os.SEEK_CUR: self._place, os.SEEK_END: self._size}[whence]
        if base + offset < 0:
            raise OSError("The place lies before the start of the file.")
        self._place = base + offset
        return self._place

    def readinto(self, buffer: Any) -> int:
        wanted = max(0, min(len(buffer), self._size - self._place))
        data = _read(self._path, self._start + self._place, wanted)
        buffer[: len(data)] = data
        self._place += len(data)
        return len(data)
