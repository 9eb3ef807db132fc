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
from tests.fuzzing import fuzz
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
        ({"SeriesDescription": "Thorax seitlich"}, "Lateral", "lateral"),
        ({"SeriesDescription": "Thorax p.a."}, "PA", None),
        ({"SeriesDescription": "Thorax face + profil"}, None, None),
        ({"SeriesDescription": "Left lateral decubitus"}, "Decubitus", None),
        ({"SeriesDescription": "Tórax AP decúbito lateral"}, "AP", None),
        ({"SeriesDescription": "Bilateral ribs"}, None, None),
        ({"ViewPosition": "LLD"}, "LLD", None),
        (
            {"ViewCodeSequence": [item(CodeValue="399173006", CodeMeaning="x")]},
            "Lateral",
            "lateral",
        ),
        ({"ViewCodeSequence": [item(CodeValue="R-10232", CodeMeaning="x")]}, "Lateral", "lateral"),
        ({"BodyPartExamined": "HAND", "ViewPosition": "PA"}, "PA", "a hand, not the chest"),
        ({"BodyPartExamined": "TSPINE"}, None, "the spine"),
        ({"BodyPartExamined": "ZYGOMA"}, None, "another part"),
        ({"AnatomicRegionSequence": [item(CodeMeaning="Thoracic spine")]}, None, "the spine"),
        ({"AnatomicRegionSequence": [item(CodeValue="51185008", CodeMeaning="x")]}, None, None),
        ({"SeriesDescription": "Knie links"}, None, "a limb"),
        *(({"BodyPartExamined": p}, None, None) for p in ("CHESTABDOMEN", "TORAX", "UNKNOWN", "")),
        ({"PresentationIntentType": "FOR PROCESSING"}, None, "raw film"),
        ({"SOPClassUID": uid.DigitalXRayImageStorageForProcessing}, None, "raw film"),
        ({"PresentationIntentType": "FOR PRESENTATION"}, None, None),
    ],
)
def test_the_view_and_what_is_no_frontal_chest_come_from_whichever_tag_has_it(tags, view, unfit):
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


@pytest.mark.parametrize(
    ("tags", "is_marked"),
    [
        ({"ConversionType": "DF"}, True),
        ({"ConversionType": "SI"}, True),
        ({"ConversionType": "DF", "BurnedInAnnotation": "NO"}, False),
        ({"ConversionType": "WSD"}, False),  # as every film of some public collections says
    ],
)
def test_a_scanned_film_is_marked_as_having_text(tags, is_marked):
    assert clean(dicom(**tags), lossless=True).tags.burned_in is is_marked


@pytest.mark.parametrize(
    ("values", "photometric", "tags", "greys"),
    [
        ((-32768, 0, 500, 1000), "MONOCHROME2", {"PixelPaddingValue": -32768}, [0, 0, 128, 255]),
        ((-32768, 0, 500, 1000), "MONOCHROME1", {"PixelPaddingValue": -32768}, [0, 255, 128, 0]),
        ((65535, 0, 512, 1023), "MONOCHROME2", {"PixelPaddingValue": 65535}, [0, 0, 128, 255]),
        (
            (-3000, -2000, 0, 1000),
            "MONOCHROME2",
            {"PixelPaddingValue": -3000, "PixelPaddingRangeLimit": -2000},
            [0, 0, 0, 255],
        ),
        ((0, 0), "MONOCHROME2", {"PixelPaddingValue": 0}, [0, 0]),
    ],
)
def test_padding_is_black_and_takes_no_contrast(values, photometric, tags, greys):
    pixels = row(*values, dtype=np.int16 if min(values) < 0 else np.uint16)
    assert shown(dicom(pixels, photometric, 16, **tags)).tolist() == [greys]


def in_groups(keyword="SharedFunctionalGroupsSequence", **macros):
    return {keyword: [item(**{name: [item(**tags)] for name, tags in macros.items()})]}


@pytest.mark.parametrize(
    ("tags", "shape"),
    [
        ({"PixelAspectRatio": [2, 1]}, (60, 40)),
        ({"PixelSpacing": [0.1, 0.2]}, (30, 80)),
        ({"PixelSpacing": [0, 0], "ImagerPixelSpacing": [0.3, 0.2]}, (45, 40)),
        (in_groups(PixelMeasuresSequence={"PixelSpacing": [0.2, 0.1]}), (60, 40)),
        ({"PixelSpacing": [0.1430, 0.1432]}, (30, 40)),
    ],
)
def test_oblong_pixels_are_made_square_and_keep_their_window(tags, shape):
    pixels = np.full((30, 40), 500, np.uint16)
    greys = shown(dicom(pixels, WindowCenter=500, WindowWidth=1000, **tags))
    assert (greys.shape, set(greys.flat)) == (shape, {128})


@pytest.mark.parametrize("whose", ["Shared", "PerFrame"])
def test_the_window_and_rescale_of_the_functional_groups_apply(whose):
    tags = in_groups(
        f"{whose}FunctionalGroupsSequence",
        FrameVOILUTSequence={"WindowCenter": 1000, "WindowWidth": 2000},
        PixelValueTransformationSequence={"RescaleSlope": 2, "RescaleIntercept": 0},
    )
    assert shown(dicom(row(0, 500, 1000, 4095), **tags)).tolist() == [[0, 128, 255, 255]]


@pytest.mark.filterwarnings("ignore")
def test_a_damaged_file_is_read_or_refused():
    tags = {"PixelPaddingValue": 0, "PixelSpacing": [0.2, 0.1], "BodyPartExamined": "CHEST"}
    tags |= in_groups(FrameVOILUTSequence={"WindowCenter": 1000, "WindowWidth": 2000})
    fuzz(lambda data: clean(data, lossless=True), [dicom(film(shape=(4, 4)), **tags)])


def test_a_deflated_file_counts_at_its_inflated_size(monkeypatch):
    data = dicom(np.zeros((1000, 1000), np.uint16), syntax=uid.DeflatedExplicitVRLittleEndian)
    monkeypatch.setattr(limits, "MAX_FILE_MEGABYTES", 1)
    assert len(data) < 2**20
    with pytest.raises(UserError, match="larger than the limit"):
        clean(data, lossless=True)
