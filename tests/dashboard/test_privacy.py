"""Markers are planted wherever an identifier can hide, and looked for wherever it could end up."""

import json

import pytest
from PIL import Image, PngImagePlugin

from tests.hospital import dicom, item, workbook, write, zipped
from tests.support import all_bytes, encoded, installed_wardlens, noise, wardlens

INSIDE, IN_NAME, UID = "ZQINSIDE", "ZQNAME", "1.2.826.987654321"


def planted_files():
    free_text = ("PatientName", "OtherPatientIDs", "ReferringPhysicianName", "PatientAddress")
    free_text += ("StationName", "SeriesDescription", "ImageComments", "ViewPosition", "StudyID")
    tags = dict.fromkeys(free_text, INSIDE) | {
        "PatientID": f"{INSIDE}1",
        "AccessionNumber": f"{INSIDE}2",
        "PatientBirthDate": "19470311",
        "StudyInstanceUID": UID,
        "RequestAttributesSequence": [item(RequestedProcedureID=INSIDE)],
        "SpecificCharacterSet": INSIDE,  # of which pydicom warns, quoting it
    }
    exif, text = Image.Exif(), PngImagePlugin.PngInfo()
    exif[315], exif[270], exif[274] = INSIDE, INSIDE, 6
    exif.get_ifd(0x8825)[18] = INSIDE  # GPS
    text.add_text("Patient", INSIDE)
    text.add_text("wardlens tone", INSIDE)
    images = {
        "1": dicom(1, **tags),
        "2.jpg": encoded(noise(2), "JPEG", exif=exif, comment=INSIDE, xmp=INSIDE.encode()),
        "3.png": encoded(noise(3, mode="L").convert("I;16"), pnginfo=text),
        "4.tif": encoded(noise(4), "TIFF", description=INSIDE),
        "5.webp": encoded(noise(5), "WEBP", exif=exif),
        "6.heic": encoded(noise(6, (64, 64)), "HEIF", exif=exif.tobytes()),
        "7.dcm": dicom(7, **tags)[:-50],
    }
    files = {f"{IN_NAME} folder/{IN_NAME}{name}": data for name, data in images.items()}
    rows = [[name, "covid", f"{INSIDE}1", INSIDE] for name in [*files, f"{IN_NAME}-lost"]]
    return files | {
        f"{IN_NAME}.xlsx": workbook([["file", "label", "patient", "name"], *rows]),
        f"{IN_NAME}-by-patient.csv": f"patient,label\n{INSIDE}9,covid",
        f"{IN_NAME}-no-header.csv": f"{INSIDE}1,covid\n{INSIDE}2,clear",
    }


def found_in(folder, *markers):
    names = "".join(str(path.relative_to(folder)) for path in folder.rglob("*"))
    everything = (all_bytes(folder) + names.encode()).lower()
    return [marker for marker in markers if marker.lower().encode() in everything]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_no_identifier_is_kept_or_exported_and_names_go_with_the_patient(tmp_path):
    workspace, inside = tmp_path / "workspace", (INSIDE, UID, "19470311")
    source = write(tmp_path, {f"{IN_NAME}.zip": zipped(planted_files())}) / f"{IN_NAME}.zip"
    importing = ("import", "chest", source, "--kind", "radiograph", "--json")
    imported = installed_wardlens(workspace, *importing)  # pydicom is loaded after the log is
    assert json.loads(imported.stdout)["added"] == 6
    assert INSIDE not in imported.stdout + imported.stderr
    assert found_in(workspace, IN_NAME, *inside) == [IN_NAME]
    assert found_in(workspace / "logs", IN_NAME) == []

    for form in ("coco", "yolo", "folders"):
        wardlens(workspace, "export", "chest", tmp_path / form, "--format", form, check=True)
        assert found_in(tmp_path / form, "covid", IN_NAME, *inside) == ["covid"]
    wardlens(workspace, "export", "chest", tmp_path / "named", "--original-names", check=True)
    assert found_in(tmp_path / "named", IN_NAME, *inside) == [IN_NAME]

    unconfirmed = wardlens(workspace, "erase", f"{INSIDE}1", input="")
    assert (unconfirmed.returncode, found_in(workspace, IN_NAME)) == (1, [IN_NAME])
    erased = wardlens(workspace, "erase", f"{INSIDE}1", "--yes", "--json")
    assert json.loads(erased.stdout)["erased"] == 6
    assert found_in(workspace, IN_NAME, *inside) == []
