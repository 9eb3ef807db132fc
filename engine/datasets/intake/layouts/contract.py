"""What a layout's reader gives back. A reader is a function from a `Tree` to a `Reading`."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from db.errors import UserError
from db.words import Role
from engine.datasets.decoding.details import Details
from engine.datasets.intake.entries import Annotation, Remark
from engine.datasets.intake.said_findings import Findings
from engine.datasets.intake.sources.files import InputFile

FARTHEST = 10**7
Number = Annotated[float, Field(gt=-FARTHEST, lt=FARTHEST)]

NO_AREA = "Left out, as lines and points outline nothing"


class Record(BaseModel):
    """A part of a tool's JSON file."""

    model_config = ConfigDict(coerce_numbers_to_str=True)


@dataclass(frozen=True, kw_only=True)
class Description:
    """What a layout says about one image."""

    listing: InputFile  # the file that says it
    name: str  # what that file calls the image
    image: InputFile | None = None  # where the layout itself tells which file that is
    embedded: InputFile | None = None  # the listing's own copy, for want of the image
    annotations: tuple[Annotation, ...] = ()
    size: tuple[int, int] | None = None
    role: Role | None = None
    is_table: bool | None = None
    details: Details = field(default_factory=Details)
    findings: Findings | None = None
    kin: str | None = None  # its group, which only an export says


@dataclass
class Reading:
    """All that one layout's files say. Without `files`, the import is not in this layout."""

    title: str
    files: set[InputFile] = field(default_factory=set)  # the layout's own, which are no images
    descriptions: list[Description] = field(default_factory=list)
    classes: dict[str, int | None] = field(default_factory=dict)  # an export's, with their keys
    skipped: list[Remark] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    oddities: Counter[str] = field(default_factory=Counter)  # how many shapes each befell

    @contextmanager
    def of(self, file: InputFile) -> Iterator[None]:
        """Claim a file and read it. A fault in it costs that file, and is listed."""
        self.files.add(file)
        try:
            yield
        except ValidationError as error:
            fault = error.errors()[0]
            where = ".".join(str(step) for step in fault["loc"]) or "the file"
            reason = f"It is not a {self.title} file ({where}: {fault['msg']})."
            self.skipped.append(Remark(file.name, reason))
        except UserError as error:
            self.skipped.append(Remark(file.name, str(error)))


def number(text: str | None, what: str) -> float:
    """Read a coordinate, with a decimal point or comma."""
    try:
        if abs(value := float((text or "").replace(",", "."))) < FARTHEST:
            return value
    except ValueError:
        pass
    raise UserError(f"{what} is missing, or is no number.")


def stated_size(width: float | None, height: float | None) -> tuple[int, int] | None:
    """Some tools write 0 for a size that they do not know."""
    return (round(width), round(height)) if width and height else None
