"""What is needed of DICOM before a file is opened. Unlike `dicom`, it loads no pydicom."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from db.errors import UserError
from engine.datasets.decoding.details import Details

MARK_ENDS_AT = 132
# Old devices write no preamble, and start with one of the first tags of group 2 or 8.
FIRST_TAG = re.compile(rb"[\x02\x08]\x00[\x00\x01\x05\x08\x16]\x00")


@dataclass(frozen=True, kw_only=True, eq=False)
class Tags(Details):
    unfit: str | None = None  # why it should not train among frontal chest films
    # Name, birth date and the id's issuer, which tell two people with one id apart. Never stored.
    person: tuple[str, str, str] = field(default=("", "", ""), repr=False)


def is_dicom(start: bytes) -> bool:
    return start[128:MARK_ENDS_AT] == b"DICM" or bool(FIRST_TAG.match(start))


@contextmanager
def reporting_damage() -> Iterator[None]:
    """pydicom parses a tag when it is used, raises all kinds, and quotes the tag when it does."""
    try:
        yield
    except (UserError, MemoryError):
        raise
    except Exception:
        raise UserError("The DICOM file is damaged or incomplete.") from None
