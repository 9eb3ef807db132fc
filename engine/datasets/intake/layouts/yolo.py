"""YOLO: a text file for each image, with a line for each object, in shares of the image's sides."""

import re
from dataclasses import dataclass, field
from typing import Any

import yaml

from db.errors import UserError
from db.words import Role
from engine.basics.wording import tidy
from engine.datasets.intake.entries import Annotation
from engine.datasets.intake.layouts.contract import Description, Reading, number
from engine.datasets.intake.layouts.tree import Tree, folders_of, name_beside, nearest
from engine.datasets.intake.names import Parts, name_parts
from engine.datasets.intake.sources.files import InputFile

LINE = re.compile(r"\d+(\.0*)?(\s+[-+\d.,eE]+){4,}")
NAME_LISTS = ("classes.txt", "labels.txt", "predefined_classes.txt")
MOST_SHARE = 1.5  # a shape may reach beyond the image
NO_NAMES = "No data.yaml, classes.txt or obj.names came, so the classes are named by their numbers."


@dataclass(frozen=True)
class _Settings:
    names: dict[int, str] | None = None
    has_keypoints: bool = False
    folders: dict[Parts, Role] = field(default_factory=dict)

    def role_of(self, image: InputFile) -> Role | None:
        own = folders_of(image)
        ends = (own[start:] for start in range(len(own)))
        return next((self.folders[end] for end in ends if end in self.folders), None)


def read(tree: Tree) -> Reading:
    reading = Reading("YOLO")
    lists = tree.called(*NAME_LISTS)
    images = {file: tree.image_of(file) for file in tree.with_suffix(".txt") if file not in lists}
    labels = [file for file, image in images.items() if image or "labels" in folders_of(file)]
    if not _are_labels(tree, labels):
        return reading
    extras = [*tree.called("obj.data", "notes.json"), *tree.with_suffix(".cache")]
    reading.files.update(extras)
    settings: dict[InputFile | None, _Settings] = {}
    for file in (*tree.with_suffix(".yaml", ".yml", ".names", ".labels"), *lists):
        with reading.of(file):
            if found := _read_settings(tree, file):
                settings[file] = found
    sources = list(filter(None, settings))
    if not sources:
        reading.notes.append(NO_NAMES)
    for file in labels:
        with reading.of(file):
            own, image = settings.get(nearest(sources, file), _Settings()), images[file]
            lines = enumerate(tree.lines(file), 1)
            reading.descriptions.append(
                Description(
                    listing=file,
                    name=name_beside(file),
                    image=image,
                    annotations=tuple(_annotation(text, n, own) for n, text in lines if text),
                    role=own.role_of(image) if image else None,
                )
            )
    return reading


def _are_labels(tree: Tree, files: list[InputFile]) -> bool:
    """Tell label files from, say, the reports that lie beside films."""
    for file in files:
        try:
            if LINE.fullmatch(next(filter(None, tree.lines(file)), "")):
                return True
        except UserError:
            continue
    return False


def _read_settings(tree: Tree, file: InputFile) -> _Settings | None:
    if file.suffix not in (".yaml", ".yml"):
        return _Settings(dict(enumerate(map(tidy, tree.text(file).strip().splitlines()))))
    try:
        # The base loader keeps every value as text, so a class called "no" or "007" stays so.
        parsed = yaml.load(tree.text(file), yaml.BaseLoader)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise UserError("It is no YAML, or is incomplete.") from error
    if not isinstance(parsed, dict) or "names" not in parsed:
        return None
    # Where the test set is the validation set again, it is no test set.
    splits = {"test": Role.TEST, "val": Role.TEACH, "train": Role.TEACH}
    folders = {
        name_parts(path): role for key, role in splits.items() for path in _texts(parsed.get(key))
    }
    return _Settings(_names(parsed["names"]), "kpt_shape" in parsed, folders)


def _texts(value: Any) -> list[str]:
    values = value if isinstance(value, list) else [value]
    return [text for text in values if isinstance(text, str)]


def _names(names: Any) -> dict[int, str]:
    if isinstance(names, list):
        names = {str(index): name for index, name in enumerate(names)}
    if not isinstance(names, dict) or not all(
        re.fullmatch(r"\d{1,6}", key) and isinstance(name, str) for key, name in names.items()
    ):
        raise UserError('Its "names" are not a list of classes.')
    return {int(key): tidy(name) for key, name in names.items()}


def _annotation(text: str, line: int, settings: _Settings) -> Annotation:
    index, *values = (number(word, f"A value on line {line}") for word in text.split())
    if settings.names is None:
        label = f"class {index:g}"
    elif index.is_integer() and settings.names.get(int(index)):
        label = settings.names[int(index)]
    else:
        raise UserError(f"Line {line} has the class {index:g}, which is not among the names.")
    # A last, odd number is a model's confidence.
    values = values[: 4 if settings.has_keypoints else len(values) // 2 * 2]
    if len(values) < 4:
        raise UserError(f"Line {line} is neither a box nor a polygon.")
    if max(map(abs, values)) > MOST_SHARE:
        raise UserError(f"Line {line} is in pixels. YOLO's numbers are shares of the image.")
    if len(values) == 4:
        x, y, width, height = values
        return Annotation(
            label, (x - width / 2, y - height / 2, width, height), None, in_shares=True
        )
    xs, ys = values[::2], values[1::2]
    around = (min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys))
    return Annotation(label, around, [values], in_shares=True)
