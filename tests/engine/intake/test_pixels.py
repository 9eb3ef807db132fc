import io

import numpy as np
import pytest
from PIL import Image, ImageOps, PngImagePlugin

from db.errors import UserError
from engine.intake.pixels import clean, in_eight_bits
from tests.support import encoded, noise

SECRET = "Jane Marker"


def exif(orientation=1):
    tags = Image.Exif()
    tags[274], tags[315] = orientation, SECRET
    return tags


def decoded(data):
    return np.asarray(Image.open(io.BytesIO(data)))


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("form", ["JPEG", "PNG"])
def test_a_film_is_stored_upright_without_loss_or_metadata(form, orientation):
    data = encoded(noise(0), form, exif=exif(orientation))
    stored = clean(data, lossless=True).data
    assert np.array_equal(decoded(stored), ImageOps.exif_transpose(Image.open(io.BytesIO(data))))
    assert SECRET.encode() not in stored


def test_a_sideways_photo_stays_a_jpeg_of_about_its_size():
    data = encoded(noise(0, (320, 240)), "JPEG", exif=exif(6), comment=SECRET, quality=90)
    stored = clean(data, lossless=False).data
    assert decoded(stored).shape == (320, 240, 3)
    assert 0.8 < len(stored) / len(data) < 1.2
    assert SECRET.encode() not in stored


@pytest.mark.parametrize(
    "options", [{}, {"progressive": True}, {"restart_marker_blocks": 1}, {"keep_rgb": True}]
)
def test_an_upright_jpeg_keeps_its_pixels_and_loses_everything_else(options):
    secret = SECRET.encode()
    data = encoded(
        noise(0), "JPEG", exif=exif(), comment=SECRET, xmp=secret, icc_profile=secret, **options
    )
    appended = encoded(noise(1), "JPEG", exif=exif())
    stored = clean(data + appended, lossless=False).data
    assert np.array_equal(decoded(stored), decoded(data))
    assert secret not in stored


def test_png_text_and_what_lies_under_transparency_are_dropped():
    text = PngImagePlugin.PngInfo()
    text.add_text("Patient", SECRET)
    stored = clean(
        encoded(Image.new("RGBA", (4, 4), (9, 9, 9, 0)), pnginfo=text), lossless=False
    ).data
    assert SECRET.encode() not in stored
    assert (decoded(stored) == 255).all()


def test_sixteen_bit_grey_keeps_every_bit_and_is_shown_over_its_own_range():
    values = np.array([[0, 1, 2048, 4095]], dtype=np.uint16)
    picture = clean(encoded(Image.fromarray(values)), lossless=True)
    assert picture.bits == 16
    assert np.array_equal(decoded(picture.data), values)
    assert np.asarray(in_eight_bits(picture.image)).tolist() == [[0, 0, 128, 255]]


def test_the_same_pixels_have_one_digest_in_any_file():
    jpeg = encoded(noise(0), "JPEG")
    png = encoded(Image.open(io.BytesIO(jpeg)))
    assert clean(jpeg, lossless=False).digest == clean(png, lossless=False).digest


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "empty"),
        (b"hello", "not a JPEG or PNG"),
        (encoded(noise(0, (200, 200)), "JPEG")[:3000], "damaged"),
        (encoded(noise(0))[:200], "damaged"),
        (encoded(Image.new("1", (9000, 9000))), "80 megapixels"),
        (encoded(noise(0), save_all=True, append_images=[noise(1)]), "animation"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_reason(data, reason):
    with pytest.raises(UserError, match=reason):
        clean(data, lossless=False)
