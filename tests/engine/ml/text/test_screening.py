import os

import numpy as np
import pytest
from PIL import Image

from engine.ml.masks.rle import Box
from engine.ml.text.reading import Line, read_lines
from engine.ml.text.screening import on_a_film, on_a_photo
from tests.lettering import lettered


def lines(*texts):
    """As they would be read, one below the other."""
    return [
        Line(Box(0, 24 * place, 10 * len(text), 20), 20, len(text) / 2, 0.7, [(text, 0.98)])
        for place, text in enumerate(texts)
    ]


@pytest.mark.parametrize(
    "text",
    [
        *("L", "R JFC", "PORTABLE", "PORTABIE", "APPORTABLE", "AP SEMI-ERECT", "SUPINE @ 0630"),
        *("120 kVp 3.2 mAs", "liegend", "PORTÁTIL", "couché", "立位", "14:05"),
    ],
)
def test_a_marker_holds_no_film_back(text):
    assert on_a_film(lines(text)) == []


@pytest.mark.parametrize(
    "texts",
    [
        *(["Jane Doe"], ["WRIGHT"], ["PORTER"], ["W. Wu"], ["Kim"], ["ANN", "DOE"], ["王伟"]),
        *(["4711023"], ["03/04/1961"], ["PORTABLE DOE^JANE"], ["COUNTY HEALTH DEPT"]),
    ],
    ids=" ".join,
)
def test_other_text_holds_a_film_back(texts):
    assert on_a_film(lines(*texts)) == [line.box for line in lines(*texts)]


def test_a_long_line_that_cannot_be_read_holds_a_film_back():
    line = Line(Box(0, 0, 160, 20), 20, 8, 0.7, [("HBa", 0.4)])  # as Cyrillic comes out
    assert on_a_film([line]) == [line.box]


@pytest.mark.parametrize(
    ("texts", "is_held"),
    [
        (["Sterile, Latex-free", "LOT 2304117", "EXP 12/03/2031"], False),
        (["Single patient use", "Product name: syringe", "REF 300912"], False),
        (["B. Braun Melsungen AG", "Melsungen, Germany", "10 ml"], False),
        (["Patient: Jane Doe"], True),
        (["Doe, Jane", "4711023"], True),
        (["DOE, Jane"], True),
        (["Jane Doe", "03.04.1961"], True),
        (["Müller", "geb. 3.4.21"], True),
        (["Ward 3", "MRN 4711023"], True),
    ],
)
def test_on_a_photo_only_a_patients_label_is_held_back(texts, is_held):
    assert len(on_a_photo(lines(*texts))) == (len(texts) if is_held else 0)


@pytest.mark.parametrize(
    "turn", [None, Image.ROTATE_90, Image.ROTATE_180, Image.FLIP_LEFT_RIGHT], ids=str
)
def test_a_name_is_boxed_and_a_marker_is_not_however_the_film_is_turned(turn):
    def turned(image):
        return np.asarray((image if turn is None else image.transpose(turn)).convert("RGB"))

    assert on_a_film(read_lines(turned(lettered("PORTABLE")))) == []
    pixels = turned(lettered("Maria Novak")).copy()
    for box in on_a_film(read_lines(pixels)):
        pixels[box.slices] = 0
    assert pixels.max() < 100  # no ink is left
    assert (pixels > 0).mean() > 0.8
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
