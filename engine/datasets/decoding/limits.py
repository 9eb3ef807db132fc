"""How much an import takes. docs/files.md states the same."""

from db.errors import UserError

MAX_MEGAPIXELS = 80
MAX_FILE_MEGABYTES = 200
MAX_ARCHIVE_FILES = 200_000
MAX_ARCHIVE_GIGABYTES = 100
MAX_SHEET_CELLS = 10_000_000

TOO_MANY_PIXELS = f"It has more than the limit of {MAX_MEGAPIXELS} megapixels."
TOO_LARGE = f"It is larger than the limit of {MAX_FILE_MEGABYTES} MB a file."


def check_pixels(width: int, height: int) -> None:
    if width * height > MAX_MEGAPIXELS * 10**6:
        raise UserError(TOO_MANY_PIXELS)


def is_too_large(size: int) -> bool:
    return size > MAX_FILE_MEGABYTES * 2**20


def check_file_size(size: int) -> None:
    if is_too_large(size):
        raise UserError(TOO_LARGE)


def check_archive_size(files: int, size: int) -> None:
    if files > MAX_ARCHIVE_FILES:
        raise UserError(f"It holds more than the limit of {MAX_ARCHIVE_FILES:,} files an archive.")
    if size > MAX_ARCHIVE_GIGABYTES * 2**30:
        raise UserError(
            f"Unpacked, it is more than the limit of {MAX_ARCHIVE_GIGABYTES} GB an archive."
        )


def check_cells(count: int) -> None:
    if count > MAX_SHEET_CELLS:
        raise UserError(f"It has more than the limit of {MAX_SHEET_CELLS:,} cells a worksheet.")
