"""What calls return. Each prints as its command does, and `to_dict` is that command's JSON."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

from engine.analysis.results.sections import Section


class Outcome(ABC):
    @abstractmethod
    def sections(self) -> Iterable[Section]:
        """Give what there is to say, in order."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """Give the same as plain values, fit for JSON."""

    def __repr__(self) -> str:
        return "\n\n".join(map(_as_text, self.sections()))


@dataclass(frozen=True, repr=False)
class Receipt(Outcome):
    """An outcome whose fields are its JSON keys."""

    sentences: list[str] = field(kw_only=True)

    def sections(self) -> list[Section]:
        return [Section("", self.sentences)]

    def to_dict(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if key != "sentences"}


@dataclass(frozen=True, repr=False)
class Exported(Receipt):
    images: int
    held_back: int  # as having burned-in text


@dataclass(frozen=True, repr=False)
class Segmented(Receipt):
    suggested: int
    doubtful: int
    accepted: int
    not_found: int


@dataclass(frozen=True, repr=False)
class Erased(Receipt):
    erased: int
    notes: list[str]


@dataclass(frozen=True, repr=False)
class BackedUp(Receipt):
    file: str
    bytes: int
    lacks: list[str]


@dataclass(frozen=True, repr=False)
class Restored(Receipt):
    workspace: str
    lacks: list[str]


@dataclass(frozen=True, repr=False)
class Verified(Receipt):
    ok: bool
    repairs: list[str]
    pictures: int
    runs: int
    problems: list[str]
    notes: list[str]


def _as_text(section: Section) -> str:
    table = ""
    if section.rows:
        import pandas as pd

        table = pd.DataFrame(section.rows).to_string(index=False)
    return "\n".join(filter(None, [section.title, *section.warnings, *section.sentences, table]))
