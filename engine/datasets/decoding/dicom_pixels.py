"""A DICOM file's pixels, and the curve by which a viewer would show them (PS3.3 C.11)."""

from contextlib import suppress

import numpy as np
from PIL import Image
from pydicom import Dataset
from pydicom.pixels.decoders.base import get_decoder
from pydicom.pixels.processing import apply_color_lut

from db.errors import UserError
from engine.datasets.decoding.limits import check_pixels
from engine.datasets.decoding.tone import CHUNK, Tone, white_level
from engine.ml.arrays import Bitmap, Floats, Ints

WITHOUT_PIXELS = {
    "SR": "a report",
    "DOC": "a document",
    "RTPLAN": "a radiotherapy plan",
    "PR": "a viewer's settings",
    "KO": "a list of key images",
    "ECG": "an ECG",
}
# Each gives a pixel's height and then its width (10.7.1.3, C.7.6.3.1.7).
SPACINGS = ("PixelSpacing", "ImagerPixelSpacing", "NominalScannedPixelSpacing", "PixelAspectRatio")
NEARLY_SQUARE, MOST_OBLONG = 1.01, 10


def dicom_image(dataset: Dataset) -> Image.Image:
    """Decode a DICOM file's pixels, in mode L, I;16 or RGB, and make them square."""
    _check(dataset)
    image, aspect = _decoded(dataset), _pixel_aspect(dataset)
    if not NEARLY_SQUARE < max(aspect, 1 / aspect) <= MOST_OBLONG:
        return image
    # The coarser direction is stretched, so that no detail is lost.
    size = round(image.width * max(1, 1 / aspect)), round(image.height * max(1, aspect))
    check_pixels(*size)
    return image.resize(size, Image.Resampling.BILINEAR)


def _pixel_aspect(dataset: Dataset) -> float:
    for keyword in SPACINGS:
        if keyword in dataset and dataset[keyword].VM == 2:
            with suppress(TypeError, ValueError):  # devices write blanks and decimal commas
                height, width = map(float, dataset[keyword].value)
                if height > 0 and width > 0:
                    return height / width
    return 1


def _decoded(dataset: Dataset) -> Image.Image:
    pixels = dataset.pixel_array  # in RGB, if the file has luminance and chrominance
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        colours = apply_color_lut(pixels, dataset)[..., :3]
        return Image.fromarray((colours >> 8 if colours.max() > 255 else colours).astype(np.uint8))
    if pixels.ndim == 3:
        return Image.fromarray((pixels >> max(0, dataset.BitsStored - 8)).astype(np.uint8))
    return _grey(pixels, dataset)


def _check(dataset: Dataset) -> None:
    if "DirectoryRecordSequence" in dataset:
        raise UserError("It is the index of a DICOM disc, and no image.")
    if "PixelData" not in dataset:
        if what := WITHOUT_PIXELS.get(str(dataset.get("Modality"))):
            raise UserError(f"It is a DICOM file that holds {what}, and no image.")
        raise UserError("It is a DICOM file with no pixels: it is no image, or it is incomplete.")
    if (frames := int(dataset.get("NumberOfFrames") or 1)) > 1:
        raise UserError(
            f"It is a DICOM file of {frames:,} frames: export the frame that you want as an image."
        )
    check_pixels(dataset.Columns, dataset.Rows)
    try:
        get_decoder(dataset.file_meta.TransferSyntaxUID)
    except NotImplementedError:
        raise UserError(
            "Its pixels are compressed in a way that Wardlens cannot read: export it uncompressed."
        ) from None


def _grey(pixels: Ints, dataset: Dataset) -> Image.Image:
    """Shift the stored values so that none is below 0, invert a negative, and blacken padding."""
    if pixels.ndim != 2:
        raise ValueError("more frames than it declares")
    padding = _padding(pixels, dataset)
    native = pixels if padding is None else pixels[~padding]
    low, high = int(native.min()), int(native.max())
    if low >= 0 and not dataset.get("PixelRepresentation"):
        low, high = 0, 1 if dataset.BitsStored == 1 else white_level(high)
    if high - low >= 2**16:
        raise UserError("Its pixels have more than 16 bits.")
    values = (pixels.astype(np.int64) - low).astype(np.uint16)
    curve = _values_of_interest(_modality(np.arange(low, high + 1, dtype=float), dataset), dataset)
    # Both say that the lowest value is white, and a file that has both means it once.
    if (
        dataset.PhotometricInterpretation == "MONOCHROME1"
        or dataset.get("PresentationLUTShape") == "INVERSE"
    ):
        curve = 1 - curve
    if curve[0] > curve[-1]:
        values, curve = high - low - values, curve[::-1]
    if padding is not None:
        values[padding] = 0
    tone = Tone.of_curve(curve)
    if high - low == 255 and tone == Tone(low=0, high=255):
        return Image.fromarray(values.astype(np.uint8))
    image = Image.fromarray(values)
    image.info[CHUNK] = tone.model_dump_json()
    return image


def _padding(pixels: Ints, dataset: Dataset) -> Bitmap | None:
    """C.7.5.1.1.2: find the stored values, one or a range, that are no part of the image."""
    if not isinstance(value := dataset.get("PixelPaddingValue"), int):
        return None
    limit = dataset.get("PixelPaddingRangeLimit")
    # The cast mends a negative value that was written as unsigned.
    ends = np.array([value, limit if isinstance(limit, int) else value]).astype(pixels.dtype)
    padding: Bitmap = (pixels >= ends.min()) & (pixels <= ends.max())
    return None if padding.all() else padding


def _modality(values: Floats, dataset: Dataset) -> Floats:
    """C.11.1."""
    if table := _table(dataset, "ModalityLUTSequence"):
        return _look_up(values, *table)
    slope, intercept = _number(dataset, "RescaleSlope"), _number(dataset, "RescaleIntercept")
    return values * (slope or 1) + (intercept or 0)


def _values_of_interest(values: Floats, dataset: Dataset) -> Floats:
    """C.11.2, from 0 to 1. Of several tables or windows, the first is the one to show."""
    if table := _table(dataset, "VOILUTSequence"):
        entries, _ = table
        return _look_up(values, *table) / white_level(int(entries.max()))
    centre, width = _number(dataset, "WindowCenter"), _number(dataset, "WindowWidth")
    if centre is None or width is None or width <= 1:
        return np.asarray((values - values.min()) / (np.ptp(values) or 1))
    function = dataset.get("VOILUTFunction")
    if function == "SIGMOID":
        return np.asarray((1 + np.tanh(2 * (values - centre) / width)) / 2)
    if function != "LINEAR_EXACT":
        centre, width = centre - 0.5, width - 1
    return np.asarray(((values - centre) / width + 0.5).clip(0, 1))


def _table(dataset: Dataset, keyword: str) -> tuple[Floats, int] | None:
    """Read a look-up table's entries and first mapped value. Devices write empty ones."""
    item = next(iter(dataset.get(keyword) or []), None)
    if item is None or not item.get("LUTData"):
        return None
    count, first, _ = item.LUTDescriptor
    entries = item.LUTData
    if isinstance(entries, bytes):
        words = "<u2" if dataset.original_encoding[1] else ">u2"
        entries = np.frombuffer(entries, "u1" if len(entries) == count else words)
    return np.asarray(entries, dtype=float), first


def _look_up(values: Floats, entries: Floats, first: int) -> Floats:
    return np.asarray(np.interp(values, first + np.arange(len(entries)), entries))


def _number(dataset: Dataset, keyword: str) -> float | None:
    if keyword not in dataset or not (element := dataset[keyword]).VM:
        return None
    return float(element.value[0] if element.VM > 1 else element.value)
