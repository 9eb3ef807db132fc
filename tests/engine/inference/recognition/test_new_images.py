import numpy as np
import pytest
from scipy.spatial.distance import cdist

from db.errors import UserError
from engine.inference.recognition import new_images
from engine.inference.recognition.new_images import answer_each
from engine.ml.heads.nearest import nearest_rows
from tests.support import encoded, noise


def unreadable():
    raise UserError("It cannot be read.")


def film(width):
    return lambda: encoded(noise(width, (width, 10)))


def test_each_answer_stays_with_its_file_among_those_that_cannot_be_read():
    batches = []

    def widths(images):
        batches.append(len(images))
        return [image.shape[1] for image in images]

    files = [unreadable, *map(film, range(1, 40)), bytes, *map(film, range(40, 70))]
    said = [str(e) if isinstance(e, UserError) else e[1] for e in answer_each(widths, files)]
    assert said == ["It cannot be read.", *range(1, 40), "The file is empty.", *range(40, 70)]
    assert len(batches) == 3


def test_large_images_come_in_small_batches(monkeypatch):
    monkeypatch.setattr(new_images, "BYTES_A_BATCH", 1000)
    outcomes = answer_each(lambda images: [len(images)] * len(images), [film(100)] * 20)
    assert max(size for _, size in outcomes) == new_images.DECODERS


@pytest.mark.parametrize("known", [0, 2, 50])
def test_the_nearest_rows_are_those_of_scipy(known):
    rng = np.random.default_rng(0)
    new, rows = rng.normal(size=(5, 8)), rng.normal(size=(known, 8))
    assert nearest_rows(new, rows, 3).tolist() == cdist(new, rows).argsort()[:, :3].tolist()
