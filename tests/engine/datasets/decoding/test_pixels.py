import io

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps, PngImagePlugin

from db.errors import UserError
from engine.datasets.decoding.pixels import clean
from engine.datasets.decoding.tone import in_eight_bits
from tests.hospital import film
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


def test_sixteen_bit_grey_keeps_every_bit_and_is_shown_at_the_depth_that_it_holds():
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
        (encoded(noise(0), "TIFF", save_all=True, append_images=[noise(1)]), "holds 2 images"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_reason(data, reason):
    with pytest.raises(UserError, match=reason):
        clean(data, lossless=False)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(("form", "lossless"), [("TIFF", {}), ("WEBP", {"lossless": True})])
def test_other_formats_are_turned_upright_once(form, lossless, orientation):
    picture = clean(encoded(noise(0), form, exif=exif(orientation), **lossless), lossless=True)
    as_png = clean(encoded(noise(0), exif=exif(orientation)), lossless=True)
    assert (picture.digest, picture.turn) == (as_png.digest, as_png.turn)
    assert SECRET.encode() not in picture.data


def test_a_heic_photo_is_stored_upright_as_a_jpeg():
    photo = Image.new("RGB", (96, 64), "blue")
    photo.paste("red", (0, 0, 32, 32))
    picture = clean(encoded(photo, "HEIF", exif=exif(6).tobytes()), lossless=False)
    assert (picture.size, picture.suffix) == ((64, 96), ".jpg")
    assert picture.turn == Image.Transpose.ROTATE_270
    assert decoded(picture.data)[10, 54].argmax() == 0  # the red corner is at the top right
    assert SECRET.encode() not in picture.data


@pytest.mark.parametrize(("form", "mode"), [("JPEG", "CMYK"), ("PNG", "P"), ("BMP", "RGB")])
def test_other_kinds_of_colour_come_out_as_rgb(form, mode):
    data = encoded(Image.new("RGB", (16, 16), (204, 51, 0)).convert(mode), form)
    assert np.abs(decoded(clean(data, lossless=True).data) - np.array([204, 51, 0])).max() <= 2


@pytest.mark.parametrize("bits", [10, 12, 16])
@pytest.mark.parametrize("form", ["big-endian TIFF", "colour PNG", "colour TIFF"])
def test_deep_grey_keeps_every_bit_however_it_was_saved(form, bits):
    values = film(bits=bits)
    if form == "big-endian TIFF":
        data = encoded(Image.fromarray(values.astype(">u2")), "TIFF")
    else:
        data = cv2.imencode(f".{form.split()[1]}", np.dstack([values] * 3))[1].tobytes()
    picture = clean(data, lossless=True)
    assert np.array_equal(decoded(picture.data), values)
    assert np.abs(in_eight_bits(picture.image) - values / (2**bits - 1) * 255).max() <= 0.5


def test_a_deep_tiff_in_which_zero_is_white_is_turned_round():
    values = np.array([[0, 4095]], dtype=np.uint16)
    data = encoded(Image.fromarray(values), "TIFF", tiffinfo={262: 0})
    assert decoded(clean(data, lossless=True).data).tolist() == [[4095, 0]]


def test_real_photos_keep_their_resolution_at_about_their_size(real_data):
    for path in (real_data / "files/phone").iterdir():
        picture = clean(path.read_bytes(), lossless=False)
        assert sorted(picture.size) == sorted(Image.open(path).size)
        assert 0.7 < len(picture.data) / path.stat().st_size < 1.4
        assert not Image.open(io.BytesIO(picture.data)).getexif()
