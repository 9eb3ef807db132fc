"""Mask files give the objects that a person sees in them."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

from db.errors import UserError
from tests.fuzzing import fuzz
from tests.imports import PHOTO, objects, planned
from tests.support import encoded, noise

ONE = [(None, (10, 10, 20, 12), 240)]
BLUE, PINK, GREEN = (0, 215, 255), (255, 0, 204), (20, 160, 20)


def box(mode, ground, colour, border=None, form="PNG"):
    image = Image.new(mode, (64, 48), ground)
    if border:
        image.paste(border, (8, 8, 32, 24))
    image.paste(colour, (10, 10, 30, 22))
    return encoded(image, form)


def read(mask, name="masks/a.png", photo=PHOTO, **options):
    plan = planned({"images/a.jpg": photo, name: mask}, **options)
    found = objects(plan)
    assert list(found) == ["images/a.jpg"]
    return found["images/a.jpg"]


@pytest.mark.parametrize("tables", [False, True])
@pytest.mark.parametrize(
    ("name", "mask"),
    [
        ("masks/a.png", box("L", 0, 1)),
        ("masks/a.png", box("1", 0, 1)),
        ("masks/a.png", box("I;16", 0, 700)),
        ("masks/a.png", box("L", 255, 0)),
        ("masks/a.png", box("RGB", BLUE, PINK)),
        ("masks/a.png", box("RGB", "white", "red")),
        ("masks/a.png", box("RGB", (68, 1, 84), (253, 231, 37))),
        ("masks/a.png", box("RGBA", (0, 0, 0, 0), "black")),
        ("masks/a.png", box("RGBA", (0, 0, 0, 0), (255, 0, 0, 90))),
        ("masks/a.png", box("L", 0, 1, 255)),
        ("masks/a.png", box("L", 0, 100, 255)),
        ("masks/a.png", box("RGB", "black", (128, 0, 0), (224, 224, 192))),
        ("masks/a.jpg", box("L", 0, 255, form="JPEG")),
        ("masks/a.jpeg", box("L", 255, 0, form="JPEG")),
        ("Ground truth/a.tif", box("L", 0, 255, form="TIFF")),
        ("masks/a.tiff", box("F", 0, 1, form="TIFF")),
        ("images/a_mask.bmp", box("L", 0, 255, form="BMP")),
        ("images/mask_a.png", box("L", 0, 255)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mask_gives_its_object_on_any_ground_and_in_any_format(name, mask, tables):
    assert read(mask, name, tables=tables) == ONE


def two_discs(mode, ground, colours, smooth):
    image = Image.new(mode, (640, 480), ground)
    for left, colour in zip((60, 380), colours, strict=True):
        ImageDraw.Draw(image).ellipse((left, 140, left + 200, 340), colour)
    return smooth(image)


SMOOTHING = {
    "averaged": lambda image: encoded(image.reduce(4)),
    "ringing": lambda image: encoded(image.resize((160, 120), Image.Resampling.LANCZOS)),
    "blurred": lambda image: encoded(image.reduce(4).filter(ImageFilter.GaussianBlur(2))),
    "jpeg": lambda image: encoded(image.reduce(4), "JPEG", quality=75),
}


@pytest.mark.parametrize("smooth", SMOOTHING)
@pytest.mark.parametrize(
    ("mode", "ground", "colours"),
    [
        ("L", 0, (255, 255)),
        ("L", 0, (255, 128)),
        ("L", 255, (0, 0)),
        ("RGB", "black", (PINK, GREEN)),
        ("RGB", BLUE, (PINK, PINK)),
        ("RGB", "white", (PINK, GREEN)),
    ],
)
def test_a_smoothed_edge_belongs_to_its_object(mode, ground, colours, smooth):
    mask = two_discs(mode, ground, colours, SMOOTHING[smooth])
    found = read(mask, photo=encoded(noise(0, (160, 120))), tables=True)
    assert [area for _, _, area in found] == pytest.approx([np.pi * 25**2] * 2, rel=0.04)
    assert sorted(box[0] for _, box, _ in found) == pytest.approx([15, 95], abs=1)


@pytest.mark.parametrize("gap", [0, 1])
@pytest.mark.parametrize(("dtype", "side"), [(np.uint8, 10), (np.uint8, 15), (np.uint16, 20)])
def test_each_of_hundreds_of_values_is_an_object_though_they_touch(dtype, side, gap):
    cell = np.pad(np.ones((5 - gap, 5 - gap)), (0, gap))
    values = np.kron(np.arange(1, side**2 + 1).reshape(side, side), cell).astype(dtype)
    photo = encoded(noise(0, values.shape))
    found = read(encoded(Image.fromarray(values)), photo=photo, tables=True)
    assert [area for _, _, area in found] == [(5 - gap) ** 2] * side**2


@pytest.mark.parametrize(("count", "fits"), [(10, True), (32, False)])
def test_each_patch_of_one_value_is_an_object_up_to_the_limit(count, fits):
    bitmap = np.tile(np.pad(np.ones((3, 3), bool), 4), (count, count))
    arguments = encoded(Image.fromarray(bitmap)), "masks/a.png", encoded(noise(0, bitmap.shape))
    if fits:
        assert len(read(*arguments, tables=True)) == count**2
    else:
        with pytest.raises(UserError, match="limit of 1,000 objects"):
            read(*arguments, tables=True)


def test_a_close_up_that_fills_most_of_the_rim_is_not_inverted():
    image = Image.new("L", (64, 48), 255)
    image.paste(0, (0, 0, 4, 48))
    assert read(encoded(image)) == [(None, (4, 0, 60, 48), 60 * 48)]


def test_a_catalogue_photo_of_a_mask_on_white_is_a_photo():
    photo = Image.new("RGB", (160, 120), "white")
    photo.paste(noise(0, (10, 8)).resize((50, 40)), (50, 40))
    files = {"mask/1.jpg": encoded(photo, "JPEG"), "syringe/1.jpg": PHOTO}
    assert planned(files).class_counts == {"mask": 1, "syringe": 1}


def test_a_damaged_mask_is_read_or_refused_with_a_reason():
    seeds = [box("L", 0, 1, 255, "BMP"), box("RGB", BLUE, PINK, form="JPEG"), box("L", 0, 255)]
    fuzz(
        lambda data: objects(planned({"a.jpg": PHOTO, "a_mask.png": data}, tables=True)), seeds, 60
    )
