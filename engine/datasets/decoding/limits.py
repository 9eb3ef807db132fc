"""How much an import takes. docs/importing.md states the same."""

from db.errors import UserError

MAX_MEGAPIXELS = 80
MAX_FILE_MEGABYTES = 200
MAX_UPLOAD_MEGABYTES = 2000  # the server holds an upload in memory
MAX_ZIP_FILES = 200_000
MAX_ZIP_GIGABYTES = 100
MAX_SHEET_CELLS = 10_000_000

TOO_MANY_PIXELS = f"It has more than the limit of {MAX_MEGAPIXELS} megapixels."


def check_pixels(width: int, height: int) -> None:
    if width * height > MAX_MEGAPIXELS * 10**6:
        raise UserError(TOO_MANY_PIXELS)


def check_file_size(size: int) -> None:
    if size > MAX_FILE_MEGABYTES * 2**20:
        raise UserError(f"It is larger than the limit of {MAX_FILE_MEGABYTES} MB a file.")


def check_upload_size(size: int) -> None:
    if size > MAX_UPLOAD_MEGABYTES * 2**20:
        raise UserError(
            f"These files are more than the limit of {MAX_UPLOAD_MEGABYTES:,} MB an upload: import "
            "them in parts, or from a folder on the server."
        )
