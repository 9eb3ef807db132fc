"""A folder for each class, as torchvision's ImageFolder and most other tools read them."""

from collections.abc import Iterator, Mapping

from db.workspace import Workspace
from engine.datasets.export.contents import ExportContents, ExportedImage, File, Use
from engine.datasets.export.names import Namer
from engine.datasets.export.plain import eight_bit_file, sheet

SPLITS = {Use.TEACH: "train", Use.TEST: "test"}


def folder_files(workspace: Workspace, contents: ExportContents) -> Iterator[File]:
    namer = Namer()
    folders = {name: namer.name(name) for name in contents.classes}
    paths = {i.id: f"{_folder(i, folders)}/{i.stem}{i.suffix}" for i in contents.images}
    for image in contents.images:
        yield paths[image.id], eight_bit_file(workspace, image)
    yield sheet(contents, paths)


def _folder(image: ExportedImage, of_class: Mapping[str, str]) -> str:
    if image.use not in SPLITS:
        return image.use
    if image.findings:  # no one folder holds them, so the sheet does
        return SPLITS[image.use]
    label, *others = {item.label if item.is_usable else None for item in image.items}
    return f"{SPLITS[image.use]}/{of_class[label]}" if label and not others else "tables"
