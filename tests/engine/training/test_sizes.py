import json

import pytest
from PIL import Image

from engine.basics.progress import silent
from engine.inference.recognition.recogniser import Recogniser
from engine.ml.masks.rle import Rle
from engine.training.features import FeatureStore
from tests.support import bring_in, save, train_here
from tests.tables import slanted_photo

pytestmark = pytest.mark.usefixtures("dinov2")
RODS = {"long": 180, "short": 150}


def rods(workspace, folder, card):
    coco = {"images": [], "annotations": [], "categories": []}
    for place, (name, length) in enumerate(RODS.items()):
        coco["categories"].append({"id": place, "name": name})
        for seed in range(8 * place, 8 * place + 8):
            pixels, mask = slanted_photo(length, seed, card)
            save(Image.fromarray(pixels), folder / f"{seed}.jpg", quality=90)
            coco["images"].append({"id": seed, "file_name": f"{seed}.jpg"})
            outline = Rle.encode(mask).as_coco()
            coco["annotations"].append(
                {"image_id": seed, "category_id": place, "segmentation": outline}
            )
    (folder / "rods.json").write_text(json.dumps(coco))
    return train_here(
        workspace, bring_in(workspace, folder / "rods.json")[0], settings={"folds": 2}
    )


def answers(workspace, run, length, card):
    classifier = Recogniser(FeatureStore(workspace), run, silent).classifier
    photos = (slanted_photo(length, seed, card) for seed in range(100, 104))
    return [classifier.predict(pixels, [Rle.encode(mask)])[0] for pixels, mask in photos]


def test_the_card_separates_items_that_differ_only_in_length(workspace, tmp_path):
    run = rods(workspace, tmp_path, card=True)
    assert "knows the length of 2 of its 2 classes" in run.notes[-1]
    for name, length in RODS.items():
        measured = answers(workspace, run, length, card=True)
        assert {run.classes[each.predicted[0]] for each in measured} == {name}
        unmeasured = answers(workspace, run, length, card=False)
        assert min(e.reliability for e in measured) > max(e.reliability for e in unmeasured)


def test_without_the_card_the_run_names_the_classes_that_it_would_separate(workspace, tmp_path):
    assert "confuses long with short" in rods(workspace, tmp_path, card=False).notes[-1]
