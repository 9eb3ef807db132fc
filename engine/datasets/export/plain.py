"""What the YOLO and folder exports share: images that any loader shows right, and their sheet."""

from collections.abc import Mapping, Sequence

from db.workspace import Workspace
from engine.basics.spreadsheets import sheet_of
from engine.datasets.decoding.pixels import stored_as
from engine.datasets.decoding.tone import in_eight_bits
from engine.datasets.export.contents import ExportedImage, File
from engine.datasets.pictures.stored import stored_bytes, stored_image

COLUMNS = (
    *("file", "label", "patient", "source", "view", "device"),
    *("use", "group", "fold", "objects"),
)


def eight_bit_file(workspace: Workspace, image: ExportedImage) -> bytes:
    """OpenCV would show a 12-bit film as nearly black, and Pillow as nearly white."""
    if image.bits == 8:
        return stored_bytes(workspace, image.stored)
    data, _ = stored_as(in_eight_bits(stored_image(workspace, image.stored)))
    return data


def sheet(images: Sequence[ExportedImage], paths: Mapping[int, str]) -> File:
    """Write a row for each image. A table of several classes has `objects`, and no `label`."""
    further = list(dict.fromkeys(name for image in images for name in image.columns))
    headers = [f"{name} (sheet)" if name.casefold() in COLUMNS else name for name in further]
    lines = [[*COLUMNS, *headers]]
    for image in images:
        labels = [item.label for item in image.items if item.label]
        cells = [
            *(paths[image.id], labels[0] if len(set(labels)) == 1 else None, image.patient),
            *(image.source, image.view, image.device, image.use, image.group, image.fold),
            " | ".join(labels),
            *(image.columns.get(name) for name in further),
        ]
        lines.append([str(cell or "") for cell in cells])
    return "images.csv", sheet_of(lines)
