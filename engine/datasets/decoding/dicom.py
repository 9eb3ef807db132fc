"""Opens DICOM files, and reads the few tags that Wardlens keeps. No other tag leaves here."""

import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, BinaryIO, cast

from pydicom import Dataset, dcmread, uid
from pydicom.filereader import read_dataset, read_preamble

from db.errors import UserError
from engine.basics.wording import tidy
from engine.datasets.decoding.details import LATERAL, NO_ID, Details, unfit_view
from engine.datasets.decoding.limits import check_file_size

MARK_ENDS_AT = 132
# Old devices write no preamble, and start with one of the first tags of group 2 or 8.
FIRST_TAG = re.compile(rb"[\x02\x08]\x00[\x00\x01\x05\x08\x16]\x00")
FRONTAL_OR_OBLIQUE = re.compile(r"\b(AP|PA|[LR]LD|[LR]LO|[LR][AP]O)\b")
CODED_VIEWS = {"postero-anterior": "PA", "antero-posterior": "AP"}
RADIOGRAPHS = ("", "CR", "DX", "RG")
MODALITIES = {
    "CT": "a CT slice",
    "MR": "an MR slice",
    "US": "an ultrasound image",
    "MG": "a mammogram",
    "XA": "an angiogram",
    "RF": "a fluoroscopy image",
    "NM": "a nuclear medicine image",
    "PT": "a PET slice",
}


@dataclass(frozen=True, kw_only=True, eq=False)
class Tags(Details):
    unfit: str | None = None  # why it should not train among frontal radiographs


def is_dicom(start: bytes) -> bool:
    return start[128:MARK_ENDS_AT] == b"DICM" or bool(FIRST_TAG.match(start))


@contextmanager
def reporting_damage() -> Iterator[None]:
    """pydicom parses a tag when it is used, raises all kinds, and quotes the tag when it does."""
    try:
        yield
    except (UserError, MemoryError):
        raise
    except Exception:
        raise UserError("The DICOM file is damaged or incomplete.") from None


def read_dicom(stream: IO[bytes], *, pixels: bool) -> Dataset:
    file = cast(BinaryIO, stream)
    read_preamble(file, force=True)
    meta = read_dataset(file, False, True, stop_when=lambda tag, _vr, _length: tag >> 16 != 2)
    if meta.get("TransferSyntaxUID") == uid.DeflatedExplicitVRLittleEndian:
        _check_inflated_size(file)
    file.seek(0)
    dataset = dcmread(file, force=True, stop_before_pixels=not pixels)
    if "TransferSyntaxUID" not in dataset.file_meta:
        is_implicit, _ = dataset.original_encoding
        dataset.file_meta.TransferSyntaxUID = (
            uid.ImplicitVRLittleEndian if is_implicit else uid.ExplicitVRLittleEndian
        )
    return dataset


def _check_inflated_size(file: BinaryIO) -> None:
    inflater, size = zlib.decompressobj(-zlib.MAX_WBITS), 0
    while piece := file.read(2**14):
        size += len(inflater.decompress(piece))
        check_file_size(size)


def read_tags(dataset: Dataset) -> Tags:
    make, model = _text(dataset, "Manufacturer"), _text(dataset, "ManufacturerModelName")
    device = model if model.casefold().startswith(make.casefold()) else f"{make} {model}".strip()
    modality, view = _text(dataset, "Modality").upper(), _view(dataset)
    mark = _text(dataset, "BurnedInAnnotation").upper()
    what = MODALITIES.get(modality)
    other = f"It is {what}, not a radiograph." if what else "Its modality is not radiography."
    return Tags(
        patient=_identifier(dataset, "PatientID"),
        accession=_identifier(dataset, "AccessionNumber"),
        source=_text(dataset, "InstitutionName") or device or None,
        device=device or None,
        view=view,
        unfit=unfit_view(view) if modality in RADIOGRAPHS else other,
        # An ultrasound image is a picture of the screen, name and all, and seldom says so.
        burned_in=mark == "YES" or (modality == "US" and mark != "NO"),
    )


def listed_files(directory: Dataset) -> list[str]:
    """Read the files that a DICOMDIR lists, relative to its folder (PS3.3 F.3)."""
    paths = (record.get("ReferencedFileID") for record in directory.DirectoryRecordSequence)
    return [path if isinstance(path, str) else "/".join(path) for path in paths if path]


def _text(dataset: Dataset, keyword: str) -> str:
    return tidy(str(dataset.get(keyword) or ""))


def _identifier(dataset: Dataset, keyword: str) -> str | None:
    text = _text(dataset, keyword)
    return None if NO_ID.fullmatch(text) else text


def _view(dataset: Dataset) -> str | None:
    """Name the view in our own word, never the tag's text, in which staff may type anything."""
    coded = [_text(item, "CodeMeaning").lower() for item in dataset.get("ViewCodeSequence") or []]
    for text in (
        _text(dataset, "ViewPosition"),
        *(CODED_VIEWS.get(meaning, meaning) for meaning in coded),
        _text(dataset, "SeriesDescription"),
    ):
        frontal = FRONTAL_OR_OBLIQUE.search(text := text.upper().replace("_", " "))
        lateral = LATERAL.search(text)
        # "Chest PA and lateral" names the examination, not this film.
        if frontal and not lateral:
            return frontal[0]
        if lateral and not frontal:
            return lateral[0] if lateral[0] in ("LL", "RL") else "Lateral"
    # Rows that run to the patient's front or back (PS3.3 C.7.6.1.1.1).
    across = next(iter(dataset.get("PatientOrientation") or ""), "")
    return "Lateral" if across[:1] in ("A", "P") else None
