"""The law of exports: importing one gives the same dataset, as far as its format can hold it."""

import json

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from db.tables import Object
from db.words import ExportFormat, Origin, Role, Status
from engine.datasets.curation.classes import add_class, list_classes, set_digit
from engine.datasets.curation.grouping import image_groups
from engine.datasets.curation.history import Recorder
from engine.datasets.curation.objects import mask_columns, objects_of, suggested_columns
from engine.datasets.export.contents import read_contents
from engine.datasets.export.writing import write_folder
from engine.ml.masks.rle import Rle
from tests.hospital import bring_films, write
from tests.kits import in_one_workspace, one_of_each, unique
from tests.support import bring_in, encoded, images_of, noise, save, write_shapes

OWNER = 1
SHAPE = (6, 8)
AWKWARD = ["scalpel", "Größe 2", "../up", "=1+1", 'a: "b"', "CON", "(unlabelled)", "007", "N/A"]

keys = st.dictionaries(st.sampled_from(AWKWARD), st.integers(1, 9), min_size=1, max_size=4)
labels = st.none() | st.integers(0, 3)
masks = arrays(bool, SHAPE).filter(np.any)
statuses = st.sampled_from(Status)
set_aside = st.sampled_from([Status.UNSURE, Status.EXCLUDED])
# An object is a label, a status, a mask, and a confidence if that mask is only suggested.
drawn = st.tuples(labels, statuses, masks, st.none())
whole = st.tuples(labels, statuses, st.none(), st.none())
suggested = st.tuples(labels, set_aside, masks, st.floats(0, 1))
singles = st.tuples(st.just(False), st.lists(drawn | whole, min_size=1, max_size=1))
tables = st.tuples(st.just(True), st.lists(drawn | suggested, max_size=3))
photos = st.lists(st.tuples(singles | tables, st.sampled_from(Role)), min_size=1, max_size=3)


def build(workspace, folder, keys, photos):
    name = unique()
    for number, ((is_table, _), role) in enumerate(photos):
        path = save(noise(number, SHAPE[::-1]), folder / f"{number}.{('png', 'jpg')[number % 2]}")
        dataset, _ = bring_in(workspace, path, name=name, tables=is_table, role=role)
    for label in keys:
        add_class(workspace, dataset.id, label, OWNER)
    classes = list_classes(workspace, dataset.id)
    for row in classes:
        set_digit(workspace, dataset.id, row.id, keys[row.name], OWNER)
    images = images_of(workspace, dataset)
    with workspace.db.write() as session:
        recorder = Recorder(session, dataset.id, OWNER, "label")
        for image, ((is_table, objects), _) in zip(images, photos, strict=True):
            for label, status, bitmap, confidence in objects:
                mask = None if bitmap is None else Rle.encode(bitmap)
                row = Object(image_id=image.id)
                recorder.change(
                    recorder.create(row) if is_table else objects_of(session, image.id)[0],
                    class_id=None if label is None else classes[label % len(classes)].id,
                    status=status,
                    **mask_columns(session, mask, Origin.PERSON)
                    if confidence is None
                    else suggested_columns(session, mask, confidence),
                )
    return dataset


def everything(workspace, dataset):
    names = {row.id: (row.name, row.digit) for row in list_classes(workspace, dataset.id)}

    def described(row):
        is_suggested = row.mask_origin is Origin.SUGGESTED
        shape = (row.box, row.mask_digest, is_suggested, row.confidence)
        return names.get(row.class_id), row.status, *shape

    with workspace.db.read() as session:
        return list(names.values()), [
            (i.picture_digest, i.layout, i.role, list(map(described, objects_of(session, i.id))))
            for i in images_of(workspace, dataset)
        ]


def exported(workspace, dataset, folder, original_names=False, form=ExportFormat.COCO):
    contents = read_contents(
        workspace, dataset, original_names=original_names, with_burned_in=False
    )
    write_folder(workspace, contents, form, folder)
    return folder


SET_ASIDE = [(0, Status.EXCLUDED, np.eye(*SHAPE, dtype=bool), 0.0)]


@settings(in_one_workspace, max_examples=25)
@given(keys, photos, st.booleans(), st.sampled_from(["", "annotations.json"]))
@example({"empty": 1, "bag": 7}, [((True, SET_ASIDE), Role.TEACH)], False, "")
def test_coco_comes_back_identical(workspace, tmp_path, keys, photos, original_names, given_as):
    dataset = build(workspace, tmp_path / unique(), keys, photos)
    folder = exported(workspace, dataset, tmp_path / unique(), original_names)
    again, report = bring_in(workspace, folder / given_as, name=unique())
    assert (report.added, report.skipped) == (len(photos), [])
    assert everything(workspace, again) == everything(workspace, dataset)


def test_an_import_takes_no_key_from_a_class_that_is_here(workspace, tmp_path):
    theirs = one_of_each(workspace, tmp_path / "a", "bag", "syringe", "tube", name="theirs")
    ours = one_of_each(workspace, tmp_path / "b", "mask")
    bring_in(workspace, exported(workspace, theirs, tmp_path / "out"))
    keys = {row.name: row.digit for row in list_classes(workspace, ours.id)}
    assert keys == {"mask": 1, "syringe": 2, "tube": 3, "bag": 4}


def summary(workspace, dataset, *, with_shapes):
    groups = image_groups(workspace, dataset.id)
    images = sorted(images_of(workspace, dataset), key=lambda image: image.picture_digest)
    firsts = {groups[image.id]: place for place, image in enumerate(images)}
    with workspace.db.read() as session:
        shapes = [[(o.box, o.mask_digest) for o in objects_of(session, i.id)] for i in images]
    return [
        (
            *(
                i.picture_digest,
                i.layout,
                i.role,
                firsts[groups[i.id]],
                i.source,
                i.view,
                i.columns,
            ),
            [(o.label, o.status) for o in i.objects if with_shapes or i.layout != "table"],
            its if with_shapes else None,
        )
        for i, its in zip(images, shapes, strict=True)
    ]


def varied_kit(workspace, folder):
    """Rings, a mask in two parts, a box, a whole photo, copies, and tables that teach and test."""
    dataset, _ = bring_in(workspace, write_shapes(folder / "shapes", 2))
    parts = np.zeros((30, 40), dtype=bool)
    parts[5:15, 2:10] = parts[5:15, 20:30] = True
    files = {
        "N/A": {"segmentation": Rle.encode(parts).as_coco()},
        "=1+1": {"bbox": [3, 4, 10, 12]},
        "test": {},
    }
    listing = {
        "categories": [{"id": n, "name": name} for n, name in enumerate(files)],
        "images": [{"id": n, "file_name": f"x_jpg.rf.{n}.png"} for n in range(3)],
        "annotations": [
            {"image_id": n, "category_id": n} | a for n, a in enumerate(files.values())
        ],
    }
    photos = {f"x_jpg.rf.{n}.png": encoded(noise(n)) for n in range(3)}
    bring_in(workspace, write(folder / "copies", photos | {"c.json": json.dumps(listing)}))
    for seed, role in enumerate(Role, 10):
        table = listing | {
            "images": [{"id": 0, "file_name": "t.png"}],
            "annotations": [
                {"image_id": 0, "category_id": n, "bbox": [n * 9, seed, 8, 5]}
                for n in range(seed - 9)
            ],
        }
        files = {"t.png": encoded(noise(seed)), "t.json": json.dumps(table)}
        bring_in(workspace, write(folder / role, files), tables=True, role=role)
    bring_in(workspace, save(noise(20), folder / "unlabelled.png"), role=Role.TEST)
    return dataset


def varied_films(workspace, folder):
    rows = "file,label,patient,source,view,use\n0,a,1,North,PA,x\n1,a,1,North,AP,\n2,b,2,South,LL,y"
    files = {f"{n}.png": encoded(noise(n, mode="L")) for n in range(3)} | {"s.csv": rows}
    dataset, _ = bring_films(workspace, write(folder / "own", files), keep=["use"])
    bring_films(workspace, write(folder / "other", {"test/b/9.png": encoded(noise(9, mode="L"))}))
    return dataset


@pytest.mark.parametrize("form", ExportFormat)
@pytest.mark.parametrize("make", [varied_kit, varied_films])
def test_every_format_comes_back_with_all_that_it_can_hold(workspace, tmp_path, make, form):
    dataset = make(workspace, tmp_path)
    folder = exported(workspace, dataset, tmp_path / "out", form=form)
    again, report = bring_in(workspace, folder, name="again", kind=dataset.kind)
    assert report.skipped == []
    expected, found = (
        summary(workspace, each, with_shapes=form != "folders") for each in (dataset, again)
    )
    assert found == expected
