"""Plain arguments, turned into what the engine takes."""

import os
from collections.abc import Sequence
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TypeAlias, TypeVar

import platformdirs

from db.errors import UserError
from engine.api.console import user_errors

PathLike: TypeAlias = str | os.PathLike[str]
Word = TypeVar("Word", bound=StrEnum)


def as_path(path: PathLike) -> Path:
    return Path(path).expanduser()


def as_names(names: Sequence[str]) -> tuple[str, ...]:
    """Take one name by itself as a list of one, and not of its letters."""
    return (names,) if isinstance(names, str) else tuple(names)


def workspace_folder(chosen: PathLike | None) -> Path:
    """The chosen folder, else WARDLENS_WORKSPACE, else one in the user's data folder."""
    usual = platformdirs.user_data_path("wardlens", appauthor=False)
    return as_path(chosen or os.environ.get("WARDLENS_WORKSPACE") or usual)


def one_of(words: type[Word], given: str) -> Word:
    try:
        return words(given)
    except ValueError:
        raise UserError(f'Give {" or ".join(words)} in place of "{given}".') from None


def write_private(file: PathLike, data: bytes) -> None:
    """Write a file that only its owner can read."""
    with user_errors(), open(as_path(file), "wb", opener=partial(os.open, mode=0o600)) as stream:
        stream.write(data)
