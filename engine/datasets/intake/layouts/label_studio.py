"""Label Studio's JSON, JSON-MIN and CSV of shapes. Its other exports have their own readers."""

import json
from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np
from pydantic import Field, TypeAdapter

from db.errors import UserError
from engine.datasets.intake.entries import Annotation
from engine.datasets.intake.labels.tables import read_tables
from engine.datasets.intake.layouts import shapes
from engine.datasets.intake.layouts.contract import (
    NO_AREA,
    Description,
    Number,
    Reading,
    Record,
    stated_size,
)
from engine.datasets.intake.layouts.shapes import Size
from engine.datasets.intake.layouts.tree import Tree
from engine.datasets.intake.names import EXTENSION
from engine.datasets.intake.sources.files import InputFile
from engine.ml.arrays import Bitmap

SEVERAL = "Left out, as their image has a later annotation or one marked as the ground truth"
OWN_KEYS = {
    *("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement"),
    "image",
}
CHANNELS = 4  # a brush stroke is stored as RGBA


class _Region(Record):
    """A shape, in per cent of the image's sides."""

    id: str | None = None
    original_width: Number | None = None
    original_height: Number | None = None
    x: Number = 0
    y: Number = 0
    width: Number | None = None
    height: Number | None = None
    radiusX: Number | None = None
    radiusY: Number | None = None
    rotation: Number = 0
    points: tuple[tuple[Number, Number], ...] = ()
    rle: tuple[Annotated[int, Field(ge=0, le=255)], ...] = ()
    names: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()


class _Result(Record):
    id: str | None = None
    original_width: Any = None
    original_height: Any = None
    value: dict[str, Any] = Field(default_factory=dict)


class _Annotation(Record):
    result: tuple[_Result, ...] = ()
    was_cancelled: bool | None = None
    ground_truth: bool | None = None
    updated_at: str | None = None


class _Task(Record):
    data: dict[str, Any]
    annotations: tuple[_Annotation, ...] = ()


TASKS = TypeAdapter(list[_Task])
FLAT_TASKS = TypeAdapter(list[dict[str, Any]])


def read(tree: Tree) -> Reading:
    reading = Reading("Label Studio")
    for file in tree.marked("[data]", "[annotation_id]"):
        with reading.of(file):
            parsed = tree.json(file)
            is_flat = "data" not in parsed[0]
            tasks = _of_flat_tasks(parsed, reading) if is_flat else _of_tasks(parsed, reading)
            reading.descriptions += [_description(file, *task, reading) for task in tasks]
    for file in filter(_holds_shapes, tree.with_suffix(".csv")):
        with reading.of(file):
            tasks = _of_flat_tasks(_rows(tree, file), reading)
            reading.descriptions += [_description(file, *task, reading) for task in tasks]
    return reading


def _holds_shapes(file: InputFile) -> bool:
    """Tell a CSV file with JSON in its cells from one of choices, which is a sheet."""
    try:
        data = file.read().replace(b"\0", b"")  # as in UTF-16
    except UserError:
        return False
    return b"annotation_id" in data and b"original_width" in data


def _rows(tree: Tree, file: InputFile) -> Iterator[dict[str, Any]]:
    table, *_ = read_tables(file.read(), lambda cells: len(OWN_KEYS & {*cells}), tree.encoding)
    for line, cells in table.records:
        try:
            values = [json.loads(cell) if cell.startswith(("[{", '{"')) else cell for cell in cells]
        except (ValueError, RecursionError) as error:
            raise UserError(f"The shapes on line {line} are damaged or cut short.") from error
        if any(values):
            yield dict(zip(table.header, values, strict=False))


def _of_tasks(parsed: Any, reading: Reading) -> Iterator[tuple[str, list[_Region]]]:
    """Give each task's image and regions. A model's predictions are no labels."""
    for task in TASKS.validate_python(parsed):
        done = [annotation for annotation in task.annotations if not annotation.was_cancelled]
        done.sort(key=lambda a: (bool(a.ground_truth), a.updated_at or ""))
        reading.oddities[SEVERAL] += sum(len(annotation.result) for annotation in done[:-1])
        results = done[-1].result if done else []
        yield _image(task.data), [_region(vars(result) | result.value) for result in results]


def _of_flat_tasks(parsed: Any, reading: Reading) -> Iterator[tuple[str, list[_Region]]]:
    """JSON-MIN has a record for each annotation, whose keys are named by the project."""
    latest: dict[str, list[_Region]] = {}
    for task in sorted(FLAT_TASKS.validate_python(parsed), key=lambda t: str(t.get("updated_at"))):
        lists = [value for value in task.values() if isinstance(value, list)]
        regions = [_region(item) for items in lists for item in items if isinstance(item, dict)]
        others = [value for key, value in task.items() if key not in OWN_KEYS]
        is_lone_word = len(others) == 1 and isinstance(others[0], str | dict)
        if choice := task.get("choice") or (
            is_lone_word and others[0] != _image(task) and others[0]
        ):
            regions.append(_region(choice if isinstance(choice, dict) else {"choices": [choice]}))
        reading.oddities[SEVERAL] += len(latest.get(image := _image(task), ()))
        latest[image] = regions
    return iter(latest.items())


def _image(data: dict[str, Any]) -> str:
    texts = [value for value in (data.get("image"), *data.values()) if isinstance(value, str)]
    for text in texts:
        if EXTENSION.search(text) or EXTENSION.search(text.partition("?")[0]):
            return text
    raise UserError("One of its tasks names no image.")


def _region(values: dict[str, Any]) -> _Region:
    names: Any = next((value for key, value in values.items() if key.endswith("labels")), [])
    return _Region.model_validate(values | {"names": names})


def _description(
    file: InputFile, name: str, regions: list[_Region], reading: Reading
) -> Description:
    sizes = (stated_size(region.original_width, region.original_height) for region in regions)
    size = next(filter(None, sizes), None)
    # A shape, its label and any choice about it may be separate results with one id.
    labels = {region.id: region.names[0] for region in regions if region.names}
    drawn: dict[object, Annotation | None] = {}
    for place, region in enumerate(regions):
        if region.original_width and not region.choices:
            label = region.names[0] if region.names else region.id and labels.get(region.id)
            key = region.id or place
            drawn[key] = drawn.get(key) or _annotation(region, label, size)
    objects = tuple(filter(None, drawn.values()))
    reading.oddities[NO_AREA] += len(drawn) - len(objects)
    choices = tuple(shapes.whole(choice) for region in regions for choice in region.choices)
    return Description(listing=file, name=name, size=size, annotations=objects or choices)


def _annotation(region: _Region, label: str | None, size: Size) -> Annotation | None:
    width, height = shapes.checked_size(size)

    def pixels(x: float, y: float) -> complex:
        return complex(x * width, y * height) / 100

    origin = pixels(region.x, region.y)
    if region.rle:
        return shapes.painted(label, _brush(bytes(region.rle), width, height), size)
    if len(region.points) > 2:
        return shapes.polygon(label, [pixels(*point) for point in region.points])
    if region.radiusX and region.radiusY:
        radii = pixels(region.radiusX, region.radiusY)
        return shapes.ellipse(label, origin, radii, region.rotation)
    if region.width and region.height:
        half = pixels(region.width, region.height) / 2
        (centre,) = shapes.turned([origin + half], origin, region.rotation)  # about its corner
        return shapes.box(label, centre - half, centre + half, region.rotation)
    return None


def _brush(data: bytes, width: int, height: int) -> Bitmap:
    """Decode a brush stroke: the bit stream of @thi.ng/rle-pack, over RGBA values."""
    bits, at = format(int.from_bytes(data), f"0{8 * len(data)}b"), 0

    def take(count: int) -> int:
        nonlocal at
        if (at := at + count) > len(bits):
            raise UserError("One of its masks is damaged.")
        return int(bits[at - count : at], 2)

    total, word, lengths = take(32), take(5) + 1, [take(4) + 1 for _ in range(4)]
    if total != width * height * CHANNELS:
        raise UserError("One of its masks has another size than the image.")
    painted, start = np.zeros(width * height, dtype=bool), 0
    while start < total:
        repeats = take(1)
        end = start + 1 + take(lengths[take(2)])
        runs = [(start, end)] if repeats else [(n, n + 1) for n in range(start, end)]
        for first, last in runs:
            if take(word) >> (word - 1):  # at least half opaque, where it is an alpha
                painted[first // CHANNELS : last // CHANNELS] = True
        start = end
    return painted.reshape(height, width)
