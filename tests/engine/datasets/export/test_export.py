import io
import json
import os
import subprocess
import sys
import zipfile

import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from pycocotools.coco import COCO

from db.errors import UserError
from db.words import ExportFormat, Role
from engine.datasets.curation.bulk import Selection
from engine.datasets.curation.fold_plans import latest_folds
from engine.datasets.curation.grouping import image_groups
from engine.datasets.export.contents import read_contents
from engine.datasets.export.writing import write_folder, zip_pieces
from engine.datasets.export.yolo import polygon
from engine.datasets.pictures.stored import load_pixels, stored_image
from engine.ml.masks.rle import Rle
from engine.training.launch import start_run
from engine.training.recipes import RunRequest
from tests.hospital import bring_films, dicom, write
from tests.support import (
    bring_in,
    edit,
    images_of,
    noise,
    save,
    state_of,
    write_films,
    write_shapes,
)

NAMES = ["scalpel", "Größe 2", "../up", "=1+1", 'a: "b"', "CON", "(unlabelled)"]


def contents_of(workspace, dataset, original_names=False, with_burned_in=False):
    return read_contents(
        workspace, dataset, original_names=original_names, with_burned_in=with_burned_in
    )


def export(workspace, dataset, form, folder, **options):
    write_folder(workspace, contents_of(workspace, dataset, **options), ExportFormat(form), folder)
    return folder


def blobs(rng, size):
    """With holes, and in several parts."""
    bitmap = cv2.resize(rng.random((5, 5)), size, interpolation=cv2.INTER_CUBIC) > 0.5
    bitmap[:3, :3], bitmap[1, 1] = True, False
    return bitmap


def runs(bitmap):
    edges = np.flatnonzero(np.diff(bitmap.T.ravel(), prepend=False))
    return np.diff([0, *edges, bitmap.size]).tolist()


def random_kit(workspace, folder, seed):
    """Singles and tables of any size and role, whose objects have or lack a label and a mask."""
    rng = np.random.default_rng(seed)
    for number in range(8):
        size = tuple(int(side) for side in rng.integers(12, 60, 2))
        path = save(noise(number, size), folder / f"{number}.{rng.choice(['png', 'jpg'])}")
        is_table = bool(rng.integers(2))
        dataset, _ = bring_in(workspace, path, tables=is_table, role=list(Role)[rng.integers(2)])
        image = state_of(workspace, dataset, number + 1)
        keys = [f"{number}-{n}" for n in range(rng.integers(4))]
        for key in keys if is_table else [image.objects[0].key]:
            change = {
                "key": key,
                "status": str(rng.choice(["active"] * 4 + ["unsure", "excluded"])),
            }
            if rng.random() < 0.8:
                change["label"] = str(rng.choice(NAMES))
            if is_table or rng.random() < 0.7:
                change["mask"] = runs(blobs(rng, size))
            assert edit(workspace, image.id, change).refusal is None
    return dataset


def everything(workspace, dataset):
    return [
        (
            *(i.picture_digest, i.layout, i.role, i.source, i.view, i.device, i.columns),
            [(o.label, o.box, o.mask_digest, o.status) for o in i.objects],
        )
        for i in images_of(workspace, dataset)
    ]


def test_films_come_back_from_a_zip_with_their_bits_window_details_and_groups(workspace, tmp_path):
    window = {"WindowCenter": 1000, "WindowWidth": 500, "Manufacturer": "Acme"}
    films = {f"{n}.dcm": dicom(n, PatientID=f"p{n // 2}", **window) for n in range(4)}
    sheet = {"s.csv": "file,label,view,sex\n0,covid,PA,F\n1,covid,L,F\n2,clear,AP,M"}
    dataset, _ = bring_films(workspace, write(tmp_path / "in", films | sheet), keep=["sex"])
    data = b"".join(zip_pieces(workspace, contents_of(workspace, dataset), ExportFormat.COCO))
    assert zipfile.ZipFile(io.BytesIO(data)).testzip() is None
    again, _ = bring_films(workspace, write(tmp_path / "out", {"e.zip": data}), name="again")
    assert everything(workspace, again) == everything(workspace, dataset)
    assert image_groups(workspace, again.id) == {5: 5, 6: 5, 7: 7, 8: 7}


def test_pycocotools_reads_the_masks_with_their_holes(workspace, tmp_path):
    source = write_shapes(tmp_path / "in", 2)
    dataset, _ = bring_in(workspace, source)
    folder = export(workspace, dataset, "coco", tmp_path / "out")
    coco = COCO(folder / "annotations.json")
    given = json.loads(source.read_text())["annotations"]
    for ours, theirs in zip(coco.loadAnns(coco.getAnnIds()), given, strict=True):
        assert np.array_equal(
            coco.annToMask(ours), Rle(160, 120, theirs["segmentation"]["counts"]).decode()
        )
        assert coco.cats[ours["category_id"]]["name"] == ("bar", "ring")[theirs["category_id"]]
        assert (folder / coco.imgs[ours["image_id"]]["file_name"]).is_file()


@pytest.mark.parametrize("seed", range(10))
def test_one_polygon_draws_a_mask_with_its_holes_and_parts(seed):
    bitmap = blobs(np.random.default_rng(seed), (300, 200))
    drawn = cv2.fillPoly(
        np.zeros(bitmap.shape, np.uint8), [polygon(Rle.encode(bitmap)).astype(int)], 1
    )
    assert drawn[bitmap].all()
    assert drawn.sum() < 1.03 * bitmap.sum()  # the cuts are one pixel wide


LOAD_WITH_ULTRALYTICS = """
import json, sys
from ultralytics.data.dataset import YOLODataset
from ultralytics.data.utils import check_det_dataset
data = check_det_dataset(sys.argv[1], autodownload=False)
found = {
    split: [
        [data["names"][int(number)] for number in label["cls"].ravel()]
        for label in YOLODataset(data[split], data=data, task="segment", augment=False).labels
        if len(label["segments"]) == len(label["cls"])
    ]
    for split in ("train", "val", "test")
}
print(json.dumps(found))
"""


def test_ultralytics_loads_the_yolo_export(workspace, tmp_path):
    dataset, _ = bring_in(workspace, write_shapes(tmp_path / "in", 5))
    bring_in(workspace, save(noise(0), tmp_path / "whole.png"), label='a: "ö"', role=Role.TEST)
    bring_in(workspace, save(noise(1), tmp_path / "unlabelled.png"))
    folder = export(workspace, dataset, "yolo", tmp_path / "out")
    # With a font in its settings folder, it does not try to download one.
    settings = write(
        tmp_path / "yolo", {f"Ultralytics/Arial{n}.ttf": b"" for n in ("", ".Unicode")}
    )
    offline = {
        "YOLO_OFFLINE": "true",
        "YOLO_AUTOINSTALL": "false",
        "YOLO_CONFIG_DIR": str(settings),
    }
    loaded = subprocess.run(
        [sys.executable, "-c", LOAD_WITH_ULTRALYTICS, folder / "data.yaml"],
        env=os.environ | offline,
        capture_output=True,
        text=True,
        check=True,
    )
    found = json.loads(loaded.stdout.splitlines()[-1])
    assert {split: sorted(labels) for split, labels in found.items()} == {
        "train": [["bar"]] * 4 + [["ring"]] * 4,
        "val": [["bar"], ["ring"]],
        "test": [['a: "ö"']],
    }
    assert [path.name for path in (folder / "images/unlabelled").iterdir()] == ["image-12.png"]


@pytest.mark.parametrize("form", ExportFormat)
def test_every_format_holds_every_image_and_stays_in_its_folder(workspace, tmp_path, form):
    dataset = random_kit(workspace, tmp_path / "in", 0)
    folder = export(workspace, dataset, form, tmp_path / "deep/out", original_names=True)
    sizes = [Image.open(path).size for path in folder.rglob("*.??g")]
    images = contents_of(workspace, dataset).images
    assert sorted(sizes) == sorted((image.width, image.height) for image in images)
    assert list(folder.parent.iterdir()) == [folder]


def test_class_folders_keep_groups_together_and_show_films_as_the_model_sees_them(
    workspace, tmp_path
):
    rows = ["=1+1,a,PA", "=1+1,a,PA", "../x,b,PA", "../x,b,PA", ",c,PA", "../x,d,L"]
    films = {f"{n}.dcm": dicom(n, WindowCenter=900, WindowWidth=800) for n in range(6)}
    sheet = "file,label,patient,view\n" + "".join(f"{n},{row}\n" for n, row in enumerate(rows))
    dataset, _ = bring_films(workspace, write(tmp_path / "in", films | {"s.csv": sheet}))
    Selection(workspace, dataset.id, [4], workspace.owner_id).set_role(Role.TEST)
    folder = export(workspace, dataset, "folders", tmp_path / "out")
    table = pd.read_csv(folder / "images.csv", dtype=str).fillna("")
    assert table[["file", "label", "group", "fold"]].to_numpy().tolist() == [
        ["train/=1+1/image-1.png", "'=1+1", "1", "1"],
        ["train/=1+1/image-2.png", "'=1+1", "1", "1"],
        ["test/_x/image-3.png", "../x", "3", ""],
        ["test/_x/image-4.png", "../x", "3", ""],
        ["unlabelled/image-5.png", "", "5", ""],
        ["set-aside/image-6.png", "../x", "6", ""],
    ]
    stored = contents_of(workspace, dataset).images[0].stored
    assert stored_image(workspace, stored).mode == "I;16"
    assert np.array_equal(cv2.imread(str(folder / table.file[0])), load_pixels(workspace, stored))


def test_folds_are_the_latest_runs_and_a_new_film_joins_its_patient(workspace, tmp_path):
    rows = [("ab"[n % 2], f"p{n}", "A") for n in range(20)]
    dataset, _ = bring_films(workspace, write_films(tmp_path / "in", rows))
    start_run(workspace, dataset, RunRequest(), workspace.owner_id)
    bring_films(workspace, write_films(tmp_path / "more", [("a", "p7", "A")], 20))
    of_run = latest_folds(workspace, dataset.id)
    assert {i.id: i.fold for i in contents_of(workspace, dataset).images} == of_run | {
        21: of_run[8]
    }


def test_equal_original_names_stay_apart(workspace, tmp_path):
    paths = [save(noise(n), tmp_path / str(n) / name) for n, name in enumerate(["a.png", "A.png"])]
    dataset, _ = bring_in(workspace, *paths)
    folder = export(workspace, dataset, "coco", tmp_path / "out", original_names=True)
    assert sorted(path.name for path in (folder / "images").iterdir()) == ["A (2).png", "a.png"]


def test_burned_in_text_is_held_back_unless_it_is_asked_for(workspace, tmp_path):
    films = {"1.dcm": dicom(1, BurnedInAnnotation="YES"), "2.dcm": dicom(2)}
    dataset, _ = bring_films(workspace, write(tmp_path / "in", films))
    contents = contents_of(workspace, dataset)
    assert ([image.id for image in contents.images], contents.held_back) == ([2], 1)
    assert len(contents_of(workspace, dataset, with_burned_in=True).images) == 2


def test_an_export_replaces_nothing_and_a_failed_one_leaves_nothing(workspace, tmp_path):
    dataset, _ = bring_in(workspace, write_shapes(tmp_path / "in", 1))
    with pytest.raises(UserError, match="new or empty"):
        export(workspace, dataset, "coco", tmp_path / "in")
    workspace.images.path(contents_of(workspace, dataset).images[1].stored).unlink()
    with pytest.raises(UserError, match="missing or damaged"):
        export(workspace, dataset, "coco", tmp_path / "out")
    assert list((tmp_path / "out").iterdir()) == []
