"""Zips, as Windows and macOS make them. The clauses are those of PKWARE's APPNOTE."""

import copy
import io
import struct
import weakref
import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from typing import IO

import inflate64

from db.errors import UserError
from engine.datasets.decoding.limits import check_archive_size, check_file_size
from engine.datasets.intake.sources.members import HAS_PASSWORD, UNREADABLE, Member, Opener

ENCRYPTED, UTF8_NAME = 0x1, 0x800  # 4.4.4
DEFLATE64 = 9  # 4.4.5. Windows packs large folders so
UNICODE_PATH = 0x7075  # 4.6.9
PIECE = 2**11  # of Deflate64, which can inflate 30,000 times


def open_zip(opener: Opener) -> zipfile.ZipFile:
    stream = opener()
    try:
        archive = zipfile.ZipFile(stream)
    except BaseException:
        stream.close()
        raise
    weakref.finalize(archive, stream.close)
    return archive


def zip_members(archive: Callable[[], zipfile.ZipFile]) -> list[Member]:
    """List a zip's files, each of which is read only when it is wanted."""
    infos = [info for info in archive().infolist() if not info.filename.endswith("/")]
    check_archive_size(len(infos), sum(info.file_size for info in infos))
    if any(info.flag_bits & ENCRYPTED for info in infos):
        raise UserError(HAS_PASSWORD)
    return [
        Member(_name(info), partial(_read, archive, info), partial(_open, archive, info))
        for info in infos
    ]


def _name(info: zipfile.ZipInfo) -> str | bytes:
    if info.orig_filename.isascii() or info.flag_bits & UTF8_NAME:
        return info.filename
    # macOS writes UTF-8 without saying so. Windows writes its old code page, and some programs
    # add the name in UTF-8.
    written, extra = info.orig_filename.encode("cp437"), info.extra
    while len(extra) >= 4:
        kind, size = struct.unpack_from("<HH", extra)
        if kind == UNICODE_PATH and extra[5:9] == struct.pack("<I", zlib.crc32(written)):
            return extra[9 : 4 + size].decode(errors="replace")
        extra = extra[4 + size :]
    return written


def _open(archive: Callable[[], zipfile.ZipFile], info: zipfile.ZipInfo) -> IO[bytes]:
    check_file_size(info.file_size)
    if info.compress_type == DEFLATE64:
        return io.BytesIO(_inflated(archive(), info))
    return archive().open(info)


def _read(archive: Callable[[], zipfile.ZipFile], info: zipfile.ZipInfo) -> bytes:
    try:
        with _open(archive, info) as file:
            return file.read(info.file_size + 1)  # a zip can understate a size
    except NotImplementedError as error:
        raise UserError(UNREADABLE) from error
    except (UserError, MemoryError):
        raise
    except Exception as error:  # each compression has its own kind
        raise UserError("It is damaged inside its zip.") from error


def _inflated(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    """Inflate Deflate64, which zipfile lacks, from the bytes as they are stored."""
    stored = copy.copy(info)
    stored.compress_type, stored.file_size = zipfile.ZIP_STORED, info.compress_size
    del stored.CRC  # it is that of the inflated bytes
    inflater, data = inflate64.Inflater(), bytearray()
    with archive.open(stored) as file:
        while len(data) <= info.file_size and (piece := file.read(PIECE)):
            data += inflater.inflate(piece)
    if (len(data), zlib.crc32(data)) != (info.file_size, info.CRC):
        raise zipfile.BadZipFile("wrong size or checksum")
    return bytes(data)
