"""CD exports: a DICOMDIR, the films that it lists, and a viewer with pictures of its own."""

from collections.abc import Sequence
from dataclasses import dataclass

from db.errors import UserError
from engine.basics.wording import counted
from engine.datasets.decoding.dicom_marks import reporting_damage
from engine.datasets.intake.names import Parts, name_parts
from engine.datasets.intake.sources.files import InputFile

INDEX = ("dicomdir",)


@dataclass(frozen=True)
class Discs:
    films: set[InputFile]  # whose folders are patients and studies
    extras: dict[InputFile, str]  # with why each is skipped
    notes: list[str]


def find_discs(files: Sequence[InputFile]) -> Discs:
    paths = {file: name_parts(file.name) for file in files}
    indexes = {path[:-1]: file for file, path in paths.items() if path[-1:] == INDEX}
    discs = Discs(set(), {}, [])
    for file, path in paths.items():
        depths = [depth for depth in range(len(path)) if path[:depth] in indexes]
        if path[-1:] == INDEX:
            discs.extras[file] = "It is the index of a DICOM disc, and no image."
        elif depths and file.tags:
            discs.films.add(file)
        elif depths and depths[-1] < len(path) - 1 and not _may_be_damaged_dicom(file):
            discs.extras[file] = "It is on a DICOM disc but is no DICOM file, like a viewer's own."
    present = set(paths.values())
    for folder, index in indexes.items():
        if lacking := sum(folder + path not in present for path in _listed(index)):
            discs.notes.append(f"{index.name} lists {counted(lacking, 'file')} that did not come.")
    return discs


def _may_be_damaged_dicom(file: InputFile) -> bool:
    return file.suffix in ("", ".dcm")


def _listed(index: InputFile) -> list[Parts]:
    from engine.datasets.decoding import dicom

    try:
        with reporting_damage(), index.open() as file:
            return [name_parts(n) for n in dicom.listed_files(dicom.read_dicom(file, pixels=False))]
    except UserError:
        return []  # the films are found without it
