"""What `images.csv` in Wardlens's own YOLO and folder exports says beyond any other sheet."""

import hashlib
from dataclasses import replace

from db.errors import UserError
from db.words import Layout, Role, Status
from engine.basics.spreadsheets import from_text
from engine.basics.wording import counted
from engine.datasets.intake.draft import Draft
from engine.datasets.intake.entries import Annotation, Drawing, Entry
from engine.datasets.intake.labels.finding_columns import OWN_PREFIX
from engine.datasets.intake.labels.tables import read_tables
from engine.datasets.intake.layouts.tree import Tree
from engine.datasets.intake.sources.files import InputFile

SHEET = "images.csv"
COLUMNS = (
    *("file", "label", "patient", "source", "view", "device"),
    *("use", "group", "fold", "objects", "layout", "role"),
)
OLDEST_COLUMNS = set(COLUMNS[:10])
BETWEEN_OBJECTS = " | "
RENAMED = " (sheet)"  # after a further column that has the name of one of ours


def add_own_sheets(draft: Draft, tree: Tree) -> None:
    """Give back roles, tables, groups and further columns, once the sheet's rows are applied."""
    bare_tables = 0
    for sheet in tree.called(SHEET):
        export = hashlib.sha256(sheet.read()).hexdigest()
        for cells in _rows(sheet, tree):
            try:
                file = draft.beside(sheet, cells["file"]) or draft.images.named(
                    cells["file"], sheet.name
                )
            except UserError:
                continue  # the sheet's reader has listed it
            draft.entries[file] = [_as_exported(e, cells, export) for e in draft.entries[file]]
            bare_tables += any(
                entry.is_table and bool(cells["objects"]) and not entry.labels
                for entry in draft.entries[file]
            )
            draft.exported.add(file)
            draft.plan.is_own_export = True
    if bare_tables:
        draft.plan.notes.append(
            f"This export does not say where the objects lie on {counted(bare_tables, 'table')}, "
            "so they come without them. An export as COCO keeps everything."
        )


def _rows(sheet: InputFile, tree: Tree) -> list[dict[str, str]]:
    try:
        table, *_ = read_tables(sheet.read(), lambda c: len(OLDEST_COLUMNS & {*c}), tree.encoding)
    except UserError:
        return []
    if not OLDEST_COLUMNS.issubset(table.header):
        return []
    blank = dict.fromkeys((*COLUMNS, *table.header), "")
    return [
        blank
        | {name: from_text(cell.strip()) for name, cell in zip(table.header, cells, strict=False)}
        for _, cells in table.records
        if any(cells)
    ]


def _as_exported(entry: Entry, cells: dict[str, str], export: str) -> Entry:
    annotations = tuple(map(_box_again, entry.drawing.annotations))
    # The first exports have no layout column.
    is_crowded = BETWEEN_OBJECTS in cells["objects"] or cells["file"].startswith("tables/")
    is_table = cells["layout"] == Layout.TABLE if cells["layout"] else is_crowded
    # A class may be called what a sheet takes for a blank.
    label = (
        None if is_table or annotations or entry.findings else entry.label or cells["label"] or None
    )
    if cells["use"] == "set-aside" and not is_table:
        annotations = (Annotation(None, None, None, Status.EXCLUDED),)
    role = cells["role"] or cells["use"]
    further = {
        name.removesuffix(RENAMED): text
        for name, text in cells.items()
        if text and name and name not in COLUMNS and not name.startswith(OWN_PREFIX)
    }
    return replace(
        entry,
        label=label,
        drawing=Drawing(annotations),
        is_table=is_table,
        role=Role(role) if role in list(Role) else None,
        details=replace(entry.details, device=cells["device"] or None, columns=further),
        kin=f"{export} {cells['group']}" if cells["group"] else None,
    )


def _box_again(annotation: Annotation) -> Annotation:
    """An export writes a box as its corners, clockwise. A mask's outline runs the other way."""
    match annotation.segmentation:
        case [[0, 0, 1, 0, 1, 1, 0, 1]]:
            return Annotation(annotation.label, None, None)
        case [[left, top, right, y1, x2, bottom, x3, y3]] if (
            (y1, x2, x3, y3) == (top, right, left, bottom) and left < right and top < bottom
        ):
            return replace(annotation, segmentation=None)
    return annotation
