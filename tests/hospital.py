"""Files as a hospital has them, built in code: DICOM, archives and workbooks."""

import io
import struct
import tarfile
import zipfile
import zlib

import inflate64
import numpy as np
from openpyxl import Workbook
from pydicom import Dataset, FileMetaDataset, uid

from engine.datasets.intake.labels.sheets import SheetChoices
from tests.support import bring_in


def film(seed=0, shape=(30, 40), bits=12):
    return np.random.default_rng(seed).integers(0, 2**bits, shape).astype(np.uint16)


def dicom(pixels=None, photometric="MONOCHROME2", bits=12, syntax=None, **tags):
    """A chest film of noise, unless told otherwise. A whole number for `pixels` is its seed."""
    pixels = film(pixels or 0) if pixels is None or isinstance(pixels, int) else pixels
    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.SOPClassUID, dataset.Modality = uid.ComputedRadiographyImageStorage, "CR"
    dataset.SOPInstanceUID = "1.2.3"
    dataset.set_pixel_data(pixels, photometric, bits, generate_instance_uid=False)
    for keyword, value in tags.items():
        setattr(dataset, keyword, value)
    if syntax and syntax.is_compressed:
        dataset.compress(syntax, generate_instance_uid=False)
    elif syntax:
        dataset.file_meta.TransferSyntaxUID = syntax
    file = io.BytesIO()
    dataset.save_as(file, enforce_file_format=True)
    return file.getvalue()


def item(**tags):
    """For a sequence."""
    dataset = Dataset()
    dataset.update(tags)
    return dataset


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return file.getvalue()


def deflate64_zipped(files):
    """A zip as Windows makes a large one, by APPNOTE 4.3."""
    body = index = b""
    for name, data in files.items():
        deflater = inflate64.Deflater()
        packed = deflater.deflate(data) + deflater.flush()
        sizes = (zlib.crc32(data), len(packed), len(data), len(name), 0)
        shared = struct.pack("<5H3I2H", 21, 0, 9, 0, 33, *sizes)
        place = struct.pack("<3H2I", 0, 0, 0, 0, len(body))
        index += b"PK\x01\x02\x15\x00" + shared + place + name.encode()
        body += b"PK\x03\x04" + shared + name.encode() + packed
    end = struct.pack("<4H2IH", 0, 0, len(files), len(files), len(index), len(body), 0)
    return body + index + b"PK\x05\x06" + end


def tarred(files, compression="", **options):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode=f"w:{compression}", **options) as archive:
        for name, data in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return file.getvalue()


def seven_zipped(files, **options):
    import py7zr

    file = io.BytesIO()
    light = [{"id": py7zr.FILTER_LZMA2, "preset": 1}]
    with py7zr.SevenZipFile(file, "w", **(options or {"filters": light})) as archive:
        for name, data in files.items():
            archive.writestr(data, name)
    return file.getvalue()


def workbook(rows, change=lambda sheet: None):
    book, file = Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(file)
    return file.getvalue()


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return folder


def bring_films(workspace, *paths, name="chest", overwrite=False, labels=None, **choices):
    sheet = SheetChoices(**choices)
    options = {"labels": labels, "overwrite": overwrite, "sheet": sheet}
    return bring_in(workspace, *paths, kind="radiograph", name=name, **options)
