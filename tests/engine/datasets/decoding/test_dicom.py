import io

import numpy as np
import pytest
from PIL import Image
from pydicom import dcmread, uid
from pydicom.pixels import apply_modality_lut, apply_windowing

from db.errors import UserError
from engine.datasets.decoding import limits
from engine.datasets.decoding.pixels import clean
from engine.datasets.decoding.tone import in_eight_bits
from engine.ml.masks.crops import film_views
from tests.hospital import dicom, film, item
from tests.support import encoded, noise


def stored(data):
    return Image.open(io.BytesIO(clean(data, lossless=True).data))


def shown(data):
    return np.asarray(in_eight_bits(stored(data))).astype(int)


def row(*values, dtype=np.uint16):
    return np.array([values], dtype=dtype)


@pytest.mark.parametrize(
    "syntax",
    [
        uid.ImplicitVRLittleEndian,
        uid.ExplicitVRLittleEndian,
        uid.DeflatedExplicitVRLittleEndian,
        uid.RLELossless,
        uid.JPEG2000Lossless,
    ],
    ids=lambda syntax: syntax.keyword,
)
def test_every_bit_is_kept_even_outside_the_window(syntax):
    pixels = film(shape=(64, 64))
    data = dicom(pixels, syntax=syntax, WindowCenter=2000, WindowWidth=100)
    assert np.array_equal(stored(data), pixels)


def test_a_file_without_preamble_or_meta_header_is_read():
    dataset = dcmread(io.BytesIO(dicom(syntax=uid.ImplicitVRLittleEndian)))
    dataset.preamble = None
    del dataset.file_meta
    dataset.save_as(file := io.BytesIO(), implicit_vr=True)
    assert np.array_equal(stored(file.getvalue()), film())


@pytest.mark.parametrize("function", ["LINEAR", "LINEAR_EXACT", "SIGMOID"])
@pytest.mark.parametrize("photometric", ["MONOCHROME1", "MONOCHROME2"])
def test_rescale_window_and_inversion_agree_with_pydicom(function, photometric):
    window = {"WindowCenter": [900, 50], "WindowWidth": [1500, 10], "VOILUTFunction": function}
    data = dicom(None, photometric, RescaleSlope=0.5, RescaleIntercept=-100, **window)
    dataset = dcmread(io.BytesIO(data))
    theirs = apply_windowing(apply_modality_lut(dataset.pixel_array, dataset), dataset)
    share = (theirs + 100) / (4095 * 0.5)
    expected = 255 * (1 - share if photometric == "MONOCHROME1" else share)
    assert np.abs(shown(data) - expected).max() < 0.6


def test_a_negative_that_says_so_twice_is_turned_once_and_stored_as_a_positive():
    data = dicom(row(0, 95, 4095), "MONOCHROME1", PresentationLUTShape="INVERSE")
    assert np.asarray(stored(data)).tolist() == [[4095, 4000, 0]]
    assert shown(data).tolist() == [[255, 249, 0]]


def test_signed_values_keep_their_distances():
    data = dicom(row(-1000, 0, 1000, dtype=np.int16), bits=16, WindowCenter=0, WindowWidth=401)
    assert np.asarray(stored(data)).tolist() == [[0, 1000, 2000]]
    assert shown(data).tolist() == [[0, 128, 255]]


def test_look_up_tables_are_applied_in_turn_and_go_before_a_window():
    def table(first, *entries):
        data = np.array(entries, "<u2").tobytes()
        lut = item()
        lut.add_new("LUTDescriptor", "US", [len(entries), first, 16])
        lut.add_new("LUTData", "OW", data)
        return [lut]

    data = dicom(
        row(0, 10, 11, 12, 99),
        ModalityLUTSequence=table(10, 500, 501, 502),
        VOILUTSequence=table(500, 0, 13107, 65535),
        WindowCenter=5,
        WindowWidth=10,
    )
    assert shown(data).tolist() == [[0, 0, 51, 255, 255]]


@pytest.mark.parametrize(
    "tags",
    [
        {"ModalityLUTSequence": [item()], "VOILUTSequence": []},
        {"WindowCenter": None, "WindowWidth": None, "RescaleSlope": None},
        {"WindowCenter": 0, "WindowWidth": 0},
    ],
)
def test_empty_tables_and_windows_are_passed_over(tags):
    assert shown(dicom(row(0, 2048, 4095), **tags)).tolist() == [[0, 128, 255]]


def test_palette_and_colour_come_out_as_rgb():
    palette = {}
    for channel, entries in {"Red": [65535, 0], "Green": [0, 32896], "Blue": [0, 0]}.items():
        palette[f"{channel}PaletteColorLookupTableDescriptor"] = [2, 0, 16]
        palette[f"{channel}PaletteColorLookupTableData"] = np.array(entries, "<u2").tobytes()
    data = dicom(row(0, 1, dtype=np.uint8), "PALETTE COLOR", 8, **palette)
    assert shown(data).tolist() == [[[255, 0, 0], [0, 128, 0]]]
    assert np.array_equal(shown(dicom(np.asarray(noise(0)), "RGB", 8)), noise(0))
    red = np.array([[[76, 85, 255]]], dtype=np.uint8)  # by ITU-R BT.601
    assert np.abs(shown(dicom(red, "YBR_FULL", 8)) - [255, 0, 0]).max() <= 1


def test_one_film_reaches_the_model_the_same_as_dicom_png_and_jpeg():
    y, x = np.mgrid[:96, :96]
    values = (1900 + 1200 * np.sin(x / 13) * np.cos(y / 17)).astype(np.uint16)
    windowed = ((values - 500) / 3000).clip(0, 1)
    files = [
        dicom(values, WindowCenter=2000, WindowWidth=3000),
        dicom(4095 - values, "MONOCHROME1", WindowCenter=2095, WindowWidth=3000),
        dicom(values),
        encoded(Image.fromarray(values)),
        encoded(Image.fromarray((windowed * 65535).astype(np.uint16))),
        encoded(Image.fromarray((windowed * 255).astype(np.uint8)), "JPEG", quality=95),
    ]
    first, *others = (
        film_views(np.asarray(in_eight_bits(stored(data)).convert("RGB")), 64)[0].astype(int)
        for data in files
    )
    assert max(np.abs(view - first).mean() for view in others) < 1.5


@pytest.mark.parametrize(
    ("tags", "view", "unfit"),
    [
        ({"ViewPosition": "PA"}, "PA", None),
        ({"ViewPosition": "LL"}, "LL", "lateral"),
        ({"ViewCodeSequence": [item(CodeMeaning="left lateral")]}, "Lateral", "lateral"),
        ({"ViewCodeSequence": [item(CodeMeaning="antero-posterior")]}, "AP", None),
        ({"SeriesDescription": "Chest_LAT"}, "Lateral", "lateral"),
        ({"SeriesDescription": "Chest PA and lateral"}, None, None),
        ({"PatientOrientation": ["A", "F"]}, "Lateral", "lateral"),
        ({"Modality": "CT"}, None, "CT slice"),
    ],
)
def test_the_view_comes_from_whichever_tag_has_it(tags, view, unfit):
    found = clean(dicom(**tags), lossless=True).tags
    assert found.view == view
    assert unfit in found.unfit if unfit else found.unfit is None


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (dicom(np.stack([film(0), film(1)])), "2 frames"),
        (dicom(np.stack([film(0), film(1)]), NumberOfFrames=1), "damaged"),
        (dicom(Modality="SR")[: -film().nbytes - 12], "a report, and no image"),
        (dicom()[:-100], "damaged or incomplete"),
        (dicom(syntax=uid.RLELossless)[:-100], "incomplete"),
        (dicom(Rows=60000, Columns=60000), "80 megapixels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_file_that_is_no_single_image_is_refused_with_its_reason(data, reason):
    with pytest.raises(UserError, match=reason):
        clean(data, lossless=True)


def test_a_deflated_file_counts_at_its_inflated_size(monkeypatch):
    data = dicom(np.zeros((1000, 1000), np.uint16), syntax=uid.DeflatedExplicitVRLittleEndian)
    monkeypatch.setattr(limits, "MAX_FILE_MEGABYTES", 1)
    assert len(data) < 2**20
    with pytest.raises(UserError, match="limit of 1 MB"):
        clean(data, lossless=True)
