"""An import's files as the readers see them: by kind, by name, and parsed."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any
from xml.etree import ElementTree

from db.errors import UserError
from engine.basics.encodings import decode
from engine.datasets.intake.labels.mask_files import MASK_FOLDER
from engine.datasets.intake.names import EXTENSION, Parts, name_parts, without_extension
from engine.datasets.intake.paths.splits import PLACES, split_word
from engine.datasets.intake.sources.files import InputFile

# Folders that part an image from its annotations.
SIDES = re.compile(rf"{PLACES.pattern}|labels?|ann(otation)?s?|xmls?|jsons?|segmentation\w*", re.I)


class Tree:
    def __init__(self, files: Sequence[InputFile], encoding: str | None = None) -> None:
        self.files, self.encoding = files, encoding
        self.faults: dict[InputFile, str] = {}  # of the JSON and XML files that cannot be parsed
        self.guessed: dict[InputFile, str] = {}  # the code pages of files that are not Unicode
        self._by_suffix: dict[str, list[InputFile]] = defaultdict(list)
        for file in files:
            self._by_suffix[file.suffix].append(file)

    def with_suffix(self, *suffixes: str) -> list[InputFile]:
        return [file for suffix in suffixes for file in self._by_suffix.get(suffix, ())]

    def called(self, *names: str) -> list[InputFile]:
        """List the files of these names, in any folder and letter case."""
        alike = self.with_suffix(*dict.fromkeys(PurePosixPath(name).suffix for name in names))
        return [file for name in names for file in alike if name_parts(file.name)[-1] == name]

    def marked(self, *marks: str) -> list[InputFile]:
        """List the JSON files with one of these keys, and the XML files with such a `<root>`."""
        return [file for file, its in self._marks.items() if its.intersection(marks)]

    def text(self, file: InputFile) -> str:
        text, code_page = decode(file.read(), self.encoding)
        if code_page:
            self.guessed[file] = code_page
        return text

    def lines(self, file: InputFile) -> list[str]:
        return [line.strip() for line in self.text(file).splitlines()]

    def json(self, file: InputFile) -> Any:
        try:
            return json.loads(self.text(file))
        except (ValueError, RecursionError) as error:
            raise UserError(f"It is no JSON, or is incomplete{_place_of(error)}.") from error

    def xml(self, file: InputFile) -> ElementTree.Element:
        if "<!ENTITY" in (text := self.text(file)):
            raise UserError("It defines XML entities, which no labelling tool does.")
        try:
            return ElementTree.fromstring(text.strip())
        except (ElementTree.ParseError, ValueError) as error:
            raise UserError(f"It is no XML, or is incomplete{_place_of(error)}.") from error

    def image_of(self, sidecar: InputFile) -> InputFile | None:
        """Find the image that a file such as `labels/train/a.txt` is named after."""
        folders = folders_of(sidecar)

        def may_be_mask(file: InputFile) -> bool:
            return any(MASK_FOLDER.fullmatch(name) for name in {*folders_of(file)} - {*folders})

        named = self._images.get(stem_of(sidecar), [])
        images = [file for file in named if file is not sidecar and not may_be_mask(file)]
        for fitting in (
            [
                file
                for file in images
                if file.suffix != sidecar.suffix and folders_of(file) == folders
            ],
            [file for file in images if _place(folders_of(file)) == _place(folders)],
            [file for file in images if len(_splits(folders_of(file)) | _splits(folders)) < 2],
        ):
            if len(fitting) == 1:
                return fitting[0]
        return None

    @cached_property
    def _images(self) -> dict[str, list[InputFile]]:
        images = defaultdict(list)
        for file in self.files:
            if EXTENSION.search(file.name):
                images[stem_of(file)].append(file)
        return images

    @cached_property
    def _marks(self) -> dict[InputFile, set[str]]:
        marks = {}
        for file in self.with_suffix(".json", ".xml"):
            try:
                if file.suffix == ".xml":
                    marks[file] = {f"<{self.xml(file).tag}>"}
                elif isinstance(parsed := self.json(file), dict):
                    marks[file] = set(parsed)
                elif isinstance(parsed, list) and parsed and isinstance(parsed[0], dict):
                    marks[file] = {f"[{key}]" for key in parsed[0]}
            except UserError as error:
                self.faults[file] = str(error)
        return marks


def folders_of(file: InputFile) -> Parts:
    return name_parts(file.name)[:-1]


def stem_of(file: InputFile) -> str:
    """`a` for a.jpg, a.json and a.jpg.json, in lower case."""
    return without_extension(PurePosixPath(name_parts(file.name)[-1]).stem)


def name_beside(sidecar: InputFile) -> str:
    """Name the image of a file that came without it."""
    *folders, name = sidecar.name.split("/")
    return "/".join([*(f for f in folders if not SIDES.fullmatch(f)), PurePosixPath(name).stem])


def nearest(candidates: Sequence[InputFile], file: InputFile) -> InputFile | None:
    """Choose, of several lists of classes, the one that shares most folders with a file."""
    own = folders_of(file)

    def closeness(other: InputFile) -> tuple[int, int]:
        theirs = folders_of(other)
        shared = max(n for n in range(len(theirs) + 1) if theirs[:n] == own[:n])
        return shared, -len(theirs)

    return max(candidates, key=closeness, default=None)


def _place_of(error: Exception) -> str:
    found = re.search(r"line \d+", str(error))
    return f": see {found[0]}" if found else ""


def _place(folders: Parts) -> Parts:
    return tuple(name for name in folders if not SIDES.fullmatch(name))


def _splits(folders: Parts) -> set[str]:
    return set(filter(None, map(split_word, folders)))
