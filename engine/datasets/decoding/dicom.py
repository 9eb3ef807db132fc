"""Opens DICOM files, and reads the few tags that Wardlens keeps. No other tag leaves here."""

import zlib
from functools import partial
from typing import IO, BinaryIO, cast

from pydicom import Dataset, dcmread, uid
from pydicom.filereader import read_dataset, read_preamble

from engine.datasets.decoding.details import NO_ID
from engine.datasets.decoding.dicom_marks import Tags
from engine.datasets.decoding.dicom_subject import tag_text, view_of, why_unfit
from engine.datasets.decoding.limits import check_file_size

# Conversion Types that are pictures of a film, a paper or a screen (PS3.3 C.8.6.1).
SCANNED = ("DF", "DV", "SD", "SI")
FUNCTIONAL_GROUPS = ("SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence")
MACROS = (
    *("FrameVOILUTSequence", "PixelValueTransformationSequence"),
    *("PixelMeasuresSequence", "FrameAnatomySequence"),
)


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
    _lift_functional_groups(dataset)
    return dataset


def _lift_functional_groups(dataset: Dataset) -> None:
    """Put an enhanced file's window, rescale, spacing and anatomy where a plain one has them.

    They lie in the shared groups or in the frame's, and never in both (PS3.3 C.7.6.16.1.1).
    """
    for keyword in FUNCTIONAL_GROUPS:
        groups = next(iter(dataset.get(keyword) or []), Dataset())
        for macro in MACROS:
            for element in next(iter(groups.get(macro) or []), []):
                dataset.add(element)


def _check_inflated_size(file: BinaryIO) -> None:
    inflater, size = zlib.decompressobj(-zlib.MAX_WBITS), 0
    while piece := file.read(2**14):
        size += len(inflater.decompress(piece))
        check_file_size(size)


def read_tags(dataset: Dataset) -> Tags:
    text = partial(tag_text, dataset)
    make, model = text("Manufacturer"), text("ManufacturerModelName")
    device = model if model.casefold().startswith(make.casefold()) else f"{make} {model}".strip()
    view, mark = view_of(dataset), text("BurnedInAnnotation").upper()
    # An ultrasound screen and a scanned film show the patient's name, and seldom say so.
    is_suspect = text("Modality").upper() == "US" or text("ConversionType").upper() in SCANNED
    return Tags(
        patient=_identifier(text("PatientID")),
        accession=_identifier(text("AccessionNumber")),
        source=text("InstitutionName") or device or None,
        device=device or None,
        view=view,
        unfit=why_unfit(dataset, view),
        person=(text("PatientName"), text("PatientBirthDate"), text("IssuerOfPatientID")),
        burned_in=mark == "YES" or (is_suspect and mark != "NO"),
    )


def listed_files(directory: Dataset) -> list[str]:
    """Read the files that a DICOMDIR lists, relative to its folder (PS3.3 F.3)."""
    paths = (record.get("ReferencedFileID") for record in directory.DirectoryRecordSequence)
    return [path if isinstance(path, str) else "/".join(path) for path in paths if path]


def _identifier(text: str) -> str | None:
    return None if NO_ID.fullmatch(text) else text
