"""Files of what was worked out from the database, such as a run's figures. Safe to delete.

A file is safetensors, which holds a value's arrays and its JSON, and ends in a checksum. All lie in
a folder that is named after the version of Wardlens and the number of erasures. So an update, an
erasure or a black-out makes everything be worked out afresh.
"""

import hashlib
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, TypeAlias, TypeVar

import numpy as np
import safetensors.numpy
from pydantic import PlainSerializer, PlainValidator, TypeAdapter, ValidationError
from pydantic_core.core_schema import SerializationInfo, ValidationInfo

from db.store import sealed, unsealed, write_whole
from db.workspace import ERASURES, Workspace

FOLDER = "derived"
FEW = 2000  # objects, of which anything is worked out in a moment, when it is first asked for
JSON = "json"  # the name of the tensor that holds it

Value = TypeVar("Value")


def _set_aside(array: np.ndarray, info: SerializationInfo[Any]) -> str:
    info.context[name := str(len(info.context))] = np.ascontiguousarray(array)
    return name


def _put_back(name: str, info: ValidationInfo[Any]) -> Any:
    return info.context[name]


# The type of an array in a value that is stored.
Array: TypeAlias = Annotated[np.ndarray, PlainValidator(_put_back), PlainSerializer(_set_aside)]


class DerivedStore:
    """The values of one subject, such as a run. Make it before reading what they follow from."""

    def __init__(self, workspace: Workspace, subject: str) -> None:
        self._workspace, self.generation = workspace, _generation(workspace)
        self._folder = self.generation / subject
        self._known: dict[str, Any] = {}

    def get(self, kind: type[Value], key: object, work_out: Callable[[], Value]) -> Value:
        """Give the value that never changes under this key, and work it out only once."""
        if (name := repr(key)) not in self._known:
            if (value := self.read(kind, key)) is None:
                self.write(kind, key, value := work_out())
            self._known[name] = value
        known: Value = self._known[name]
        return known

    def read(self, kind: type[Value], key: object) -> Value | None:
        """Read a value. None if it is missing or damaged."""
        with suppress(OSError, ValidationError):
            if data := unsealed(self._path(key).read_bytes()):
                arrays = safetensors.numpy.load(data)
                value: Value = _adapter(kind).validate_json(arrays[JSON].tobytes(), context=arrays)
                return value
        return None

    def write(self, kind: type[Value], key: object, value: Value) -> None:
        """Store a value, unless the disk is full or something has been erased meanwhile."""
        arrays: dict[str, np.ndarray] = {}
        arrays[JSON] = np.frombuffer(_adapter(kind).dump_json(value, context=arrays), np.uint8)
        with suppress(OSError):
            write_whole(self._path(key), sealed(safetensors.numpy.save(arrays)), sync=False)
        for outdated in {*self.generation.parent.glob("*")} - {_generation(self._workspace)}:
            shutil.rmtree(outdated, ignore_errors=True)

    def _path(self, key: object) -> Path:
        return self._folder / hashlib.sha256(repr(key).encode()).hexdigest()[:32]


def forget(workspace: Workspace, subjects: str = "*") -> None:
    """Remove the files of the subjects that match a pattern, by default of all."""
    for folder in workspace.root.glob(f"{FOLDER}/*/{subjects}"):
        shutil.rmtree(folder, ignore_errors=True)


def _generation(workspace: Workspace) -> Path:
    return workspace.root / FOLDER / f"{_version()}-{workspace.setting(ERASURES) or 0}"


@cache
def _version() -> str:
    return version("wardlens")


_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)
