"""An image file in; upright pixels, and a file that holds nothing but them, out."""

import hashlib
import io
from dataclasses import dataclass

import numpy as np
from PIL import ExifTags, Image, JpegImagePlugin, UnidentifiedImageError

from db.errors import UserError
from engine.intake.jpeg import without_metadata

FORMATS = ("JPEG", "PNG")
MAX_MEGAPIXELS = 80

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
    turn: Image.Transpose | None  # what made it upright

    @property
    def bits(self) -> int:
        return 16 if self.image.mode == "I;16" else 8

    @property
    def digest(self) -> str:
        digest = hashlib.sha256(f"{self.image.mode} {self.image.size}".encode())
        digest.update(self.image.tobytes())
        return digest.hexdigest()


def clean(data: bytes, *, lossless: bool) -> CleanPicture:
    """Decode a file and drop its metadata.

    An upright JPEG keeps its compressed pixels as they are. One that must be turned is compressed
    again at its own quality, or, with `lossless`, saved as PNG like every other file.
    """
    original, turn = _decode(data)
    image = _in_plain_mode(original)
    if turn is not None:
        image = image.transpose(turn)
    is_jpeg = isinstance(original, JpegImagePlugin.JpegImageFile)
    if is_jpeg and image is original:
        return CleanPicture(image, without_metadata(data), ".jpg", turn)

    image.info = {}
    file = io.BytesIO()
    if (
        isinstance(original, JpegImagePlugin.JpegImageFile)
        and original.mode == "RGB"
        and not lossless
    ):
        sampling = JpegImagePlugin.get_sampling(original)
        image.save(file, "JPEG", qtables=original.quantization, subsampling=sampling)
        return CleanPicture(image, file.getvalue(), ".jpg", turn)
    image.save(file, "PNG", compress_level=3)
    return CleanPicture(image, file.getvalue(), ".png", turn)


def _decode(data: bytes) -> tuple[Image.Image, Image.Transpose | None]:
    if not data:
        raise UserError("The file is empty.")
    too_large = f"It has more than the limit of {MAX_MEGAPIXELS} megapixels."
    try:
        image = Image.open(io.BytesIO(data), formats=FORMATS)
        if image.width * image.height > MAX_MEGAPIXELS * 10**6:
            raise UserError(too_large)
        if image.format == "PNG" and getattr(image, "is_animated", False):
            raise UserError("It is an animation, not a single image.")
        image.load()
        return image, UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    except UnidentifiedImageError as error:
        raise UserError("It is not a JPEG or PNG image.") from error
    except Image.DecompressionBombError as error:
        raise UserError(too_large) from error
    except (OSError, SyntaxError, ValueError) as error:
        raise UserError("The image is damaged or incomplete.") from error


def _in_plain_mode(image: Image.Image) -> Image.Image:
    if image.mode in ("L", "I;16", "RGB"):
        return image
    mode = "L" if image.mode in ("1", "LA") else "RGB"
    if not image.has_transparency_data:
        return image.convert(mode)
    # Dropping the alpha channel would bring back whatever had been rubbed out with it.
    paper = Image.new("RGBA", image.size, "white")
    return Image.alpha_composite(paper, image.convert("RGBA")).convert(mode)


def in_eight_bits(image: Image.Image, window: tuple[float, float] = (0, 1)) -> Image.Image:
    """For screens and networks. 16-bit files often hold 10 or 12 bits, so the range is theirs.

    `window` picks the part of that range to show.
    """
    if image.mode != "I;16":
        return image
    values = np.asarray(image, dtype=np.float32)
    low, high = values.min() + np.ptp(values) * np.array(window, dtype=np.float32)
    stretched = (values - low) * (255 / max(high - low, 1))
    return Image.fromarray(np.rint(stretched.clip(0, 255)).astype(np.uint8))
