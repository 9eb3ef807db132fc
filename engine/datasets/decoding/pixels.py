"""An image file in; upright pixels, and a file that holds nothing but them, out."""

import hashlib
import io
from dataclasses import dataclass
from typing import IO

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, JpegImagePlugin, PngImagePlugin, UnidentifiedImageError

from db.errors import UserError
from engine.datasets.decoding.dicom_marks import Tags, is_dicom, reporting_damage
from engine.datasets.decoding.jpeg import without_metadata
from engine.datasets.decoding.limits import TOO_MANY_PIXELS, check_file_size, check_pixels
from engine.datasets.decoding.tone import CHUNK, tone_of, white_level

pillow_heif.register_heif_opener()

FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "HEIF")
NOT_AN_IMAGE = "It is not a JPEG or PNG image, nor DICOM, HEIC, TIFF, BMP or WebP."
# A photo that must be compressed again gets the best of these that keeps it near its size.
QUALITIES, ROOM_TO_GROW = (95, 90, 85, 80, 75), 1.2
BITS, PHOTOMETRIC = ExifTags.Base.BitsPerSample, ExifTags.Base.PhotometricInterpretation
REDUCED_COPY, WHITE_IS_ZERO = 1, 0  # values of TIFF's tags
PNG_BIT_DEPTH = 24  # its place in the file

# What puts each EXIF orientation upright (CIPA DC-008, tag 274).
UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True)
class CleanPicture:
    image: Image.Image  # upright, in mode L, I;16 or RGB
    data: bytes
    suffix: str
    turn: Image.Transpose | None = None  # what made it upright
    tags: Tags | None = None

    @property
    def size(self) -> tuple[int, int]:
        return self.image.size

    @property
    def bits(self) -> int:
        return 16 if self.image.mode == "I;16" else 8

    @property
    def digest(self) -> str:
        digest = hashlib.sha256(f"{self.image.mode} {self.image.size}".encode())
        digest.update(self.image.tobytes())
        if self.bits == 16:
            digest.update(tone_of(self.image).model_dump_json().encode())
        return digest.hexdigest()


def clean(data: bytes, *, lossless: bool) -> CleanPicture:
    """Decode a file and drop its metadata.

    An upright JPEG keeps its compressed pixels as they are. Another file that was compressed with
    loss becomes a JPEG of about its size, or, with `lossless`, a PNG like every other file.
    """
    check_file_size(len(data))
    if is_dicom(data):
        image, tags = _read_dicom(data)
        return CleanPicture(image, *stored_as(image), tags=tags)

    original, image, turn = _read_picture(data)
    if isinstance(original, JpegImagePlugin.JpegImageFile) and image is original:
        return CleanPicture(image, without_metadata(data), ".jpg")
    is_lossy = original.format in ("JPEG", "MPO", "WEBP", "HEIF") or (
        original.info.get("compression") == "jpeg"
    )
    size = len(data) if is_lossy and not lossless else None
    return CleanPicture(image, *stored_as(image, size), turn)


def read_image(data: bytes) -> Image.Image:
    """Decode a file to the image that `clean` gives, without the cost of encoding it again."""
    check_file_size(len(data))
    return _read_dicom(data)[0] if is_dicom(data) else _read_picture(data)[1]


def _read_dicom(data: bytes) -> tuple[Image.Image, Tags]:
    from engine.datasets.decoding import dicom, dicom_pixels

    with reporting_damage():
        dataset = dicom.read_dicom(io.BytesIO(data), pixels=True)
        return dicom_pixels.dicom_image(dataset), dicom.read_tags(dataset)


def _read_picture(data: bytes) -> tuple[Image.Image, Image.Image, Image.Transpose | None]:
    """Do as `decode` does, and give the upright pixels in mode L, I;16 or RGB."""
    original, upright, turn = decode(data)
    image = _grey_in_three_channels(data, upright, original) or _in_plain_mode(upright, original)
    return original, image, turn


def stored_as(image: Image.Image, about_bytes: int | None = None) -> tuple[bytes, str]:
    """Encode without metadata, as PNG or a JPEG of about the size given, and give the suffix."""
    file, chunks = io.BytesIO(), PngImagePlugin.PngInfo()
    if image.mode == "I;16":
        chunks.add_text(CHUNK, tone_of(image).model_dump_json())
    bare = image.copy()
    bare.info = {}  # Pillow would carry profiles and comments over
    if about_bytes is None or image.mode == "I;16":
        bare.save(file, "PNG", compress_level=3, pnginfo=chunks)
        return file.getvalue(), ".png"
    for quality in QUALITIES:
        bare.save(file := io.BytesIO(), "JPEG", quality=quality)
        if file.tell() <= about_bytes * ROOM_TO_GROW:
            break
    return file.getvalue(), ".jpg"


def starts_as_image(stream: IO[bytes]) -> bool:
    """Tell from its header whether a file is a picture of a known format."""
    try:
        Image.open(stream, formats=FORMATS)
    except UnidentifiedImageError:
        return False
    return True


def decode(data: bytes) -> tuple[Image.Image, Image.Image, Image.Transpose | None]:
    """Open a file. Returns it, its upright pixels, and the turn that made them so."""
    if not data:
        raise UserError("The file is empty.")
    try:
        image = Image.open(io.BytesIO(data), formats=FORMATS)
        check_pixels(*image.size)
        _check_single(image)
        # HEIC and TIFF are turned as they load, which also resets their orientation.
        orientation = image.info.get("original_orientation") or _orientation(image)
        image.load()
        left = UPRIGHT.get(_orientation(image))
    except UnidentifiedImageError as error:
        raise UserError(NOT_AN_IMAGE) from error
    except Image.DecompressionBombError as error:
        raise UserError(TOO_MANY_PIXELS) from error
    except (UserError, MemoryError):
        raise
    except Exception as error:  # each decoder has its own kinds
        raise UserError("The image is damaged or incomplete.") from error
    return image, image if left is None else image.transpose(left), UPRIGHT.get(orientation)


def _orientation(image: Image.Image) -> int:
    orientation = image.getexif().get(ExifTags.Base.Orientation)
    return orientation if isinstance(orientation, int) else 1


def _check_single(image: Image.Image) -> None:
    """Refuse a file of several images, unless the others are previews or depth maps."""
    count = getattr(image, "n_frames", 1)
    if count == 1 or image.format == "MPO":
        return
    if image.format in ("PNG", "WEBP"):
        raise UserError("It is an animation, not a single image.")
    for page in range(1, count):
        image.seek(page)
        if not image.getexif().get(ExifTags.Base.NewSubfileType, 0) & REDUCED_COPY:
            raise UserError(f"It holds {count:,} images: save each as a file of its own.")
    image.seek(0)


def _grey_in_three_channels(
    data: bytes, upright: Image.Image, original: Image.Image
) -> Image.Image | None:
    """Read a 16-bit film saved as colour, of which Pillow keeps only the upper 8 bits."""
    if upright.mode not in ("RGB", "RGBA") or original.format not in ("PNG", "TIFF"):
        return None
    bits = data[PNG_BIT_DEPTH] if original.format == "PNG" else np.max(original.getexif()[BITS])
    if bits != 16:
        return None
    if upright.mode == "RGBA" and np.asarray(upright.getchannel("A")).min() < 255:
        return None
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR)
    if pixels is None or np.ptp(pixels, axis=2).any():
        return None
    return Image.fromarray(np.ascontiguousarray(pixels[..., 0]))


def _in_plain_mode(image: Image.Image, original: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        # Pillow turns an 8-bit negative round, but no deeper one.
        return _deep_grey(image, original.getexif().get(PHOTOMETRIC) == WHITE_IS_ZERO)
    if image.mode in ("L", "RGB") and not image.has_transparency_data:
        return image
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    if not image.has_transparency_data:
        return image.convert(mode)
    # Dropping the alpha channel would bring back whatever had been rubbed out with it.
    paper = Image.new("RGBA", image.size, "white")
    return Image.alpha_composite(paper, image.convert("RGBA")).convert(mode)


def _deep_grey(image: Image.Image, is_negative: bool) -> Image.Image:
    if image.mode == "I;16" and not is_negative:
        return image
    values = np.asarray(image, dtype=np.float64)
    values = values - min(values.min(), 0)
    if not (values.max() < 2**16 and np.array_equal(values, values.round())):
        raise UserError("Its pixels are fractions, or have more than 16 bits: save it with 16.")
    if is_negative:
        values = white_level(int(values.max())) - values
    return Image.fromarray(values.astype(np.uint16))
