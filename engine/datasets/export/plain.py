"""What the YOLO and folder exports share: images that any loader shows right, and their sheet."""

from collections.abc import Mapping

from db.workspace import Workspace
from engine.basics.spreadsheets import sheet_of
from engine.datasets.decoding.pixels import stored_as
from engine.datasets.decoding.tone import in_eight_bits
from engine.datasets.export.contents import ExportContents, ExportedImage, File
from engine.datasets.intake.labels.finding_columns import OWN_PREFIX
from engine.datasets.intake.layouts.own import BETWEEN_OBJECTS, COLUMNS, RENAMED, SHEET
from engine.datasets.pictures.stored import stored_bytes, stored_image


def eight_bit_file(workspace: Workspace, image: ExportedImage) -> bytes:
    """OpenCV would show a 12-bit film as nearly black, and Pillow as nearly white."""
    if image.bits == 8:
        return stored_bytes(workspace, image.stored)
    data, _ = stored_as(in_eight_bits(stored_image(workspace, image.stored)))
    return data


def sheet(contents: ExportContents, paths: Mapping[int, str]) -> File:
    """Write a row for each image. A table of several classes has `objects`, and no `label`.

    Each finding has a column with its state, which is blank where it was not read.
    """
    images, findings = contents.images, list(contents.classes) if contents.has_findings else []
    further = list(dict.fromkeys(name for image in images for name in image.columns))
    headers = [name + RENAMED if name.casefold() in COLUMNS else name for name in further]
    lines = [[*COLUMNS, *headers, *(OWN_PREFIX + name for name in findings)]]
    for image in images:
        labels = [label for item in image.items for label in item.labels]
        label = labels[0] if len(set(labels)) == 1 and not findings else None
        cells = [
            *(paths[image.id], label, image.patient),
            *(image.source, image.view, image.device, image.use, image.group, image.fold),
            *(BETWEEN_OBJECTS.join(labels), image.layout, image.role),
            *(image.columns.get(name) for name in further),
            *(image.findings.get(name) for name in findings),
        ]
        lines.append([str(cell or "") for cell in cells])
    return SHEET, sheet_of(lines)
