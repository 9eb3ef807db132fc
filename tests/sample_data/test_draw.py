import csv
import json
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO

import sample_data
from sample_data.draw.films.chest import draw_chest
from sample_data.draw.films.film import SITE_A, draw_film
from sample_data.draw.photos.items import ITEMS
from sample_data.draw.photos.scene import WARM, draw_single

SAMPLE = Path(sample_data.__file__).parent
SINGLES = SAMPLE / "equipment" / "singles.json"
TABLES = SAMPLE / "equipment" / "tables.json"
FILMS = SAMPLE / "radiograph" / "films.csv"

# pycocotools' decoder predates NumPy 2's copy keyword.
pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation:DeprecationWarning")


@pytest.fixture
def films():
    with FILMS.open(newline="", encoding="utf-8") as sheet:
        return list(csv.DictReader(sheet))


def test_the_sample_is_under_ten_megabytes():
    assert sum(path.stat().st_size for path in SAMPLE.rglob("*") if path.is_file()) < 10_000_000


def test_the_listed_files_are_exactly_the_images_on_disk(films):
    listed = [FILMS.parent / film["file"] for film in films]
    for path in (SINGLES, TABLES):
        photos = json.loads(path.read_text(encoding="utf-8"))["images"]
        listed += [path.parent / photo["file_name"] for photo in photos]
    assert sorted(listed) == sorted(SAMPLE.rglob("*.jpg"))


@pytest.mark.parametrize("path", [SINGLES, TABLES], ids=lambda path: path.stem)
def test_masks_agree_with_their_boxes_areas_and_photos(path):
    coco = COCO(path)
    for annotation in coco.anns.values():
        mask = Image.fromarray(coco.annToMask(annotation))
        left, top, right, bottom = mask.getbbox()
        assert annotation["bbox"] == [left, top, right - left, bottom - top]
        assert annotation["area"] == np.count_nonzero(mask)
        listed = coco.imgs[annotation["image_id"]]
        with Image.open(path.parent / listed["file_name"]) as photo:
            assert photo.size == mask.size == (listed["width"], listed["height"])


def test_every_item_has_eleven_singles():
    coco = COCO(SINGLES)
    names = Counter(coco.cats[single["category_id"]]["name"] for single in coco.anns.values())
    assert names == dict.fromkeys(ITEMS, 11)


def test_a_table_holds_six_to_eight_items_that_do_not_overlap():
    coco = COCO(TABLES)
    for annotations in coco.imgToAnns.values():
        assert 6 <= len(annotations) <= 8
        assert sum(coco.annToMask(annotation) for annotation in annotations).max() == 1


def test_every_source_holds_both_classes(films):
    labels = defaultdict(set)
    for film in films:
        labels[film["source"]].add(film["label"])
    assert labels == {site: {"clear", "pneumonia"} for site in ("Site A", "Site B", "Site C")}


def test_one_seed_draws_the_same_single_twice():
    first, second = (draw_single("Syringe", WARM, True, np.random.default_rng(1)) for _ in range(2))
    assert np.array_equal(first.picture, second.picture)
    assert np.array_equal(first.masks["Syringe"], second.masks["Syringe"])


def test_one_seed_draws_the_same_film_twice():
    def draw():
        rng = np.random.default_rng(1)
        return draw_film(draw_chest(rng), SITE_A, "AP", pneumonia=True, rng=rng)

    assert np.array_equal(draw(), draw())
