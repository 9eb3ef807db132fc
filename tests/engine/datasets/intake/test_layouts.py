"""Every reader on one scene: an item of 20 by 12 pixels at (10, 10), in a photo of 64 by 48."""

import base64
import io
import json
import math
from collections import Counter
from contextlib import suppress
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from db.errors import UserError
from engine.datasets.intake.plan import ImportOptions
from engine.datasets.intake.planner import plan_import
from engine.datasets.intake.sources.files import gather
from tests.fuzzing import fuzz
from tests.imports import PHOTO, as_bytes, objects, planned
from tests.support import encoded

NAME = "Größe 2"
BOX, MASK = (NAME, (10, 10, 20, 12), None), (NAME, (10, 10, 20, 12), 240)
UPRIGHT = (NAME, (14, 6, 12, 20), 240)  # the same, turned a quarter about its centre
CORNERS = [[10, 10], [30, 10], [30, 22], [10, 22]]
FLAT = [value for corner in CORNERS for value in corner]
SHARES = " ".join(f"{x / 64:.6f} {y / 48:.6f}" for x, y in CORNERS)
YOLO_BOX = "0 0.3125 0.3333 0.3125 0.25\n"
LS_BOX = {"x": 1000 / 64, "y": 1000 / 48, "width": 2000 / 64, "height": 25}
LS_SIZE = {"original_width": 64, "original_height": 48}
LS_CELL = json.dumps([LS_SIZE | LS_BOX | {"rectanglelabels": [NAME]}])


def mask(colour, mode="RGB", border=None):
    image = Image.new(mode, (64, 48))
    if mode == "P":
        image.putpalette([value for index in range(256) for value in (index, 0, 255 - index)])
    if border:
        image.paste(border, (8, 8, 32, 24))
    image.paste(colour, (10, 10, 30, 22))
    return encoded(image)


def coco(name="a.jpg", **annotation):
    return {
        "images": [{"id": 1, "file_name": name, "width": 64, "height": 48}],
        "categories": [{"id": 1, "name": NAME}],
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": [10, 10, 20, 12]} | annotation],
    }


def voc(more="", name="stale.jpg"):
    return (
        f"<annotation>\n<filename>{name}</filename><size><width>64</width><height>48</height></size>"
        f"\n<object><name>{NAME}</name><bndbox><xmin>10</xmin><ymin>10</ymin><xmax>30</xmax>"
        f"<ymax>22</ymax></bndbox>{more}</object></annotation>"
    )


def cvat(tag, attributes, image=""):
    return (
        f'<?xml version="1.0" encoding="utf-8"?>\n<annotations><image name="a.jpg" width="64" '
        f'height="48" {image}>\n<{tag} label="{NAME}" {attributes}/></image></annotations>'
    )


def labelme(*shapes, **more):
    shapes = [{"label": NAME, "points": CORNERS} | shape for shape in shapes]
    return {"shapes": shapes, "imagePath": "..\\a.jpg", "imageWidth": 64, "imageHeight": 48} | more


def studio(*values, **annotation):
    results = [LS_SIZE | {"value": value} for value in values]
    data = {"image": "/data/upload/4/1a2b3c4d-a.jpg"}
    return [{"data": data, "annotations": [{"result": results} | annotation]}]


def brush():
    """Runs of equal RGBA values, each with the longest of the four lengths."""
    rows = np.asarray(Image.open(io.BytesIO(mask(255, "L")))).ravel().repeat(4)
    starts = [0, *np.flatnonzero(np.diff(rows)) + 1, len(rows)]
    bits = f"{len(rows):032b}{7:05b}" + "".join(f"{size - 1:04b}" for size in (3, 4, 8, 16))
    for start, end in pairwise(starts):
        bits += f"111{end - start - 1:016b}{rows[start]:08b}"
    bits += "0" * (-len(bits) % 8)
    return [int(bits[at : at + 8], 2) for at in range(0, len(bits), 8)]


CVAT_BOX = 'xtl="10" ytl="10" xbr="30" ybr="22"'
TURN = "<attributes><attribute><name>rotation</name><value>90</value></attribute></attributes>"
PATCH = base64.b64encode(encoded(Image.new("L", (20, 12), 1))).decode()
HALVES = [[[10, 10], [20, 10], [20, 22], [10, 22]], [[20, 10], [30, 10], [30, 22], [20, 22]]]
LABELMAP = f"# label:color_rgb:parts:actions\nbackground:0,0,0::\nx:1,2,3::\n{NAME}:9,200,7::\n"
# The image's name, the layout's own files, and the one object.
SCENES = {
    "coco box": ("a.jpg", {"c.json": coco()}, BOX),
    "coco box dragged backwards": ("a.jpg", {"c.json": coco(bbox=[30, 22, -20, -12])}, BOX),
    "coco flat polygon": ("a.jpg", {"c.json": coco(segmentation=FLAT)}, MASK),
    "coco pairs": ("a.jpg", {"c.json": coco(segmentation=CORNERS)}, MASK),
    "coco lists of pairs": ("a.jpg", {"c.json": coco(segmentation=HALVES)}, MASK),
    "coco stray point": ("a.jpg", {"c.json": coco(segmentation=[FLAT, [32, 24]])}, MASK),
    "coco odd polygon": ("a.jpg", {"c.json": coco(segmentation=[[*FLAT, 5]])}, BOX),
    "coco far polygon": ("a.jpg", {"c.json": coco(segmentation=[[*FLAT, 1e9, 5]])}, BOX),
    "coco turned box": ("a.jpg", {"c.json": coco(attributes={"rotation": 90})}, UPRIGHT),
    "coco foreign folders": ("images/a.jpg", {"c.json": coco("..\\tool\\4\\a.jpg")}, BOX),
    "voc": ("JPEGImages/a.jpg", {"Annotations/a.xml": voc()}, BOX),
    "voc beside its image": ("x/a.jpg", {"x/a.xml": voc()}, BOX),
    "voc by the name within": ("a.jpg", {"1.xml": voc(name="a.jpg")}, BOX),
    "voc turned box": ("a.jpg", {"a.xml": voc(TURN)}, UPRIGHT),
    "voc box and mask with a void border": (
        "JPEGImages/a.jpg",
        {
            "Annotations/a.xml": voc(),
            "SegmentationClass/a.png": mask(15, "P", 255),
            "SegmentationObject/a.png": mask(1, "P", 255),
            "ImageSets/Main/default.txt": "a\n",
        },
        MASK,
    ),
    "voc masks from cvat": (
        "JPEGImages/a.jpg",
        {
            "labelmap.txt": LABELMAP,
            "SegmentationClass/a.png": mask((9, 200, 7)),
            "SegmentationObject/a.png": mask((128, 0, 0), border=(224, 224, 192)),
        },
        MASK,
    ),
    "voc from labelme": (
        "JPEGImages/a.jpg",
        {
            "class_names.txt": f"_background_\nx\n{NAME}",
            "SegmentationClass/a.npy": b"\x93NUMPY",
            "SegmentationClassPNG/a.png": mask((0, 128, 0)),
            "SegmentationClassVisualization/a.jpg": PHOTO,
        },
        MASK,
    ),
    "yolo": ("images/a.jpg", {"labels/a.txt": YOLO_BOX, "data.yaml": f"names: [{NAME}]"}, BOX),
    "yolo polygon": (
        "x/images/a.jpg",
        {"x/labels/a.txt": f"1 {SHARES}", "data.yaml": f"names:\n  0: no\n  1: {NAME}\n"},
        MASK,
    ),
    "yolo from darknet": ("obj/a.jpg", {"obj/a.txt": YOLO_BOX, "obj.names": NAME}, BOX),
    "yolo with commas and a confidence": (
        "a.jpg",
        {"a.txt": "0\t0,3125\t0,3333\t0,3125\t0,25\t0,9\n\n", "classes.txt": NAME},
        BOX,
    ),
    "cvat box": ("images/a.jpg", {"annotations.xml": cvat("box", CVAT_BOX)}, BOX),
    "cvat turned box": ("a.jpg", {"x.xml": cvat("box", f'{CVAT_BOX} rotation="90"')}, UPRIGHT),
    "cvat polygon": ("a.jpg", {"x.xml": cvat("polygon", 'points="10,10;30,10;30,22;10,22"')}, MASK),
    "cvat mask": (
        "a.jpg",
        {"x.xml": cvat("mask", 'rle="20, 240" left="10" top="9" width="20" height="13"')},
        MASK,
    ),
    "cvat tag": ("a.jpg", {"x.xml": cvat("tag", "")}, (NAME, None, None)),
    "labelme": ("a.jpg", {"a.json": labelme({}, {"label": "__ignore__"})}, MASK),
    "labelme box": (
        "a.jpg",
        {"json/a.json": labelme({"shape_type": "rectangle", "points": [[30, 22], [10, 10]]})},
        BOX,
    ),
    "labelme group": (
        "a.jpg",
        {"a.json": labelme(*({"points": half, "group_id": 0} for half in HALVES))},
        MASK,
    ),
    "labelme mask": (
        "a.jpg",
        {"a.json": labelme({"shape_type": "mask", "points": [[10, 10], [29, 21]], "mask": PATCH})},
        MASK,
    ),
    "labelme export": (
        "a_json/img.png",
        {
            "a_json/label.png": mask(1, "P"),
            "a_json/label_viz.png": PHOTO,
            "a_json/label_names.txt": f"_background_\n{NAME}\n",
        },
        MASK,
    ),
    "studio box": ("a.jpg", {"p.json": studio(LS_BOX | {"rectanglelabels": [NAME]})}, BOX),
    "studio box turned about its corner": (
        "a.jpg",
        {"p.json": studio(LS_BOX | {"x": 2600 / 64, "y": 12.5, "rotation": 90, "labels": [NAME]})},
        UPRIGHT,
    ),
    "studio polygon": (
        "a.jpg",
        {
            "p.json": studio(
                {"points": [[x / 0.64, y / 0.48] for x, y in CORNERS], "labels": [NAME]}
            )
        },
        MASK,
    ),
    "studio brush": ("a.jpg", {"p.json": studio({"rle": brush(), "brushlabels": [NAME]})}, MASK),
    "studio choice": ("a.jpg", {"p.json": studio({"choices": [NAME]})}, (NAME, None, None)),
    "studio min with a choice": (
        "a.jpg",
        {"p.json": [{"image": "a.jpg", "annotation_id": 1, "kind": NAME}]},
        (NAME, None, None),
    ),
    "studio csv": (
        "a.jpg",
        {"p.csv": 'annotation_id,image,label\n1,a.jpg,"{}"\n'.format(LS_CELL.replace('"', '""'))},
        BOX,
    ),
    "studio min": (
        "a.jpg",
        {
            "p.json": [
                {
                    "image": "/data/local-files/?d=kit/a.jpg",
                    "annotation_id": 1,
                    "label": [LS_SIZE | LS_BOX | {"rectanglelabels": [NAME]}],
                }
            ]
        },
        BOX,
    ),
}


def as_windows_saves(encoding):
    def save(content):
        if isinstance(content, bytes):
            return content
        return as_bytes(content).decode().replace("\n", "\r\n").encode(encoding)

    return save


@pytest.mark.parametrize("scene", SCENES)
def test_each_layout_gives_the_object_however_its_files_were_saved(scene):
    image, files, expected = SCENES[scene]
    for save in (as_bytes, *map(as_windows_saves, ("utf-8-sig", "utf-16", "cp1252"))):
        saved = {f"My export/{name}": save(content) for name, content in files.items()}
        plan = planned({f"My export/{image}": PHOTO} | saved, encoding="cp1252")
        assert objects(plan) == {f"My export/{image}": [expected]}
        assert (plan.skipped, plan.drawings, plan.question) == ([], [], None)


@pytest.mark.parametrize("layout", ["coco", "voc", "yolo", "cvat", "labelme", "studio"])
def test_a_damaged_file_is_read_or_refused_with_a_reason(layout):
    seeds = [
        b"%d:%d:" % (number, place) + as_bytes(content).replace(b"\n ", b"")
        for number, (name, (_, files, _)) in enumerate(SCENES.items())
        if name.startswith(layout)
        for place, content in enumerate(files.values())
    ]
    heads = {tuple(seed.split(b":")[:2]) for seed in seeds}

    def parse(data):
        *head, content = data.split(b":", 2)
        if tuple(head) in heads:
            image, files, _ = list(SCENES.values())[int(head[0])]
            objects(planned({image: PHOTO} | files | {list(files)[int(head[1])]: content}))

    fuzz(parse, seeds, rounds=150)


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"c.json": "{"}, "no JSON, or is incomplete: see line 1"),
        ({"a.json": labelme({"shape_type": "star"})}, '"star" is unknown'),
        ({"labelmap.txt": "x:128;0;0::", "SegmentationClass/a.png": mask(1, "P")}, "no colour"),
        ({"c.json": "[]"}, "not a COCO, LabelMe or Label Studio file"),
        ({"c.json": {"images": [{"id": 1}]}}, "not a COCO file (images.0.file_name"),
        ({"a.xml": voc().replace("<xmin>10", "<xmin>ten")}, "xmin is missing, or is no number"),
        ({"a.xml": '<!DOCTYPE a [<!ENTITY b "c">]><annotation/>'}, "entities"),
        ({"x.xml": "<annotations><track/></annotations>"}, "video"),
        ({"a.txt": "3 0.5 0.5 0.1 0.1", "classes.txt": "x"}, "class 3, which is not among"),
        ({"a.txt": "0 20 16 20 12"}, "Line 1 is in pixels"),
        ({"a.txt": "No acute findings."}, "not a JPEG or PNG"),
    ],
)
def test_a_file_that_cannot_be_read_is_listed_and_its_image_stays_unlabelled(files, reason):
    plan = planned({"a.jpg": PHOTO} | files)
    (remark,) = plan.skipped
    assert reason in remark.reason
    assert objects(plan) == {"a.jpg": []}


def test_what_is_left_out_or_replaced_is_counted_in_a_note():
    odd = planned({"a.jpg": PHOTO, "c.json": coco(segmentation=[[*FLAT, 5]])})
    assert odd.notes == ["Taken by their boxes, as their polygons are damaged: 1 shape."]
    line = planned({"a.jpg": PHOTO, "x.xml": cvat("polyline", 'points="1,1;9,9"')})
    assert line.notes == ["Left out, as lines and points outline nothing: 1 shape."]


def test_a_labelme_file_brings_its_own_image_only_if_that_did_not_come():
    file = labelme({}, imageData=base64.b64encode(PHOTO).decode())
    assert objects(planned({"a.json": file})) == {"a.png": [MASK]}
    assert objects(planned({"a.json": file, "a.jpg": PHOTO})) == {"a.jpg": [MASK]}


def test_a_cancelled_annotation_and_a_prediction_are_no_labels():
    (task,) = studio({"choices": ["x"]}, was_cancelled=True)
    task["predictions"] = [{"result": [{"value": {"choices": ["y"]}}]}]
    assert objects(planned({"a.jpg": PHOTO, "p.json": [task]})) == {"a.jpg": []}


def test_a_label_file_never_goes_to_its_namesake_in_another_split():
    plan = planned({"val/images/1.jpg": PHOTO, "train/labels/1.txt": YOLO_BOX})
    assert objects(plan) == {"val/images/1.jpg": []}


def test_two_layouts_of_the_same_images_are_a_question():
    files = {"a.jpg": PHOTO, "a.xml": voc(), "a.txt": f"0 {SHARES}", "classes.txt": NAME}
    assert "Pascal VOC and YOLO" in planned(files).question
    for layout, expected in {"voc": [BOX], "yolo": [MASK], "plain": []}.items():
        plan = planned(files, layout=layout)
        assert (objects(plan), plan.question, plan.skipped) == ({"a.jpg": expected}, None, [])
    assert "not in the COCO layout" in planned(files, layout="coco").question


def test_boxes_of_several_classes_on_a_film_are_its_findings():
    files = {"a.jpg": PHOTO, "a.txt": YOLO_BOX + "1" + YOLO_BOX[1:], "classes.txt": "mass\nedema"}
    (entry,) = planned(files, kind="radiograph").entries
    assert entry.findings.present == ["mass", "edema"]


YOLO = {"classes.txt": "x"}


@pytest.mark.parametrize(
    ("teaching", "testing", "files"),
    [
        ("valid/a.jpg", "test/a.jpg", {"valid/c.json": coco(), "test/c.json": coco()}),
        ("train2017/a.jpg", "test2017/b.jpg", {}),
        ("seg_train/x/a.jpg", "seg_test/x/b.jpg", {}),
        ("a.jpg", "b.jpg", {"instances_val.json": coco(), "instances_test.json": coco("b.jpg")}),
        (
            "JPEGImages/a.jpg",
            "JPEGImages/b.jpg",
            {"ImageSets/Main/trainval.txt": "a", "ImageSets/Main/test.txt": "b\r\n"},
        ),
        ("obj_train_data/a.jpg", "obj_Test_data/b.jpg", YOLO | {"obj_Test_data/b.txt": YOLO_BOX}),
        (
            "ward/a.jpg",
            "other/b.jpg",
            {
                "data.yaml": "train: ward\ntest: ../other\nnames: [x]",
                "ward/a.txt": YOLO_BOX,
                "other/b.txt": YOLO_BOX,
            },
        ),
        ("train/b.jpg", "a.jpg", {"x.xml": cvat("box", CVAT_BOX, 'subset="Test"')}),
        ("a.jpg", "b.jpg", {"s.csv": "file,label,Split\na,x,valid\nb,x,TEST"}),
        ("a.jpg", "b.jpg", {"train.csv": "file,label\na,x", "test.csv": "file,label\nb,x"}),
        ("a.jpg", "b.jpg", {"train_val_list.txt": "a.jpg", "test_list.txt": "b.jpg"}),
    ],
)
def test_splits_mean_the_same_under_every_layout(teaching, testing, files):
    plan = planned({teaching: PHOTO, testing: PHOTO} | files)
    assert {e.file.name: e.role for e in plan.entries} == {teaching: "teach", testing: "test"}


def test_a_class_or_a_lone_sheet_with_the_word_test_is_no_split():
    plan = planned(["covid test/a.jpg", "test tube/b.jpg"])
    assert [(e.label, e.role) for e in plan.entries] == [("covid test", None), ("test tube", None)]
    (entry,) = planned({"a.jpg": PHOTO, "test.csv": "file,label\na,x"}).entries
    assert entry.role is None


def shoelace(points):
    x, y = np.array(points, dtype=float).reshape(-1, 2).T
    return abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2


def areas_in_source(folder):
    """Each object's class and area, worked out from the tool's own numbers."""
    for path in folder.glob("annotations/*.json"):
        file = json.loads(path.read_text())
        names = {category["id"]: category["name"] for category in file["categories"]}
        yield from ((names[item["category_id"]], item["area"]) for item in file["annotations"])
    for path in folder.glob("2011*.json"):
        groups = Counter()
        for place, shape in enumerate(json.loads(path.read_text())["shapes"]):
            points, group = shape["points"], shape.get("group_id")
            area = shoelace(points) if len(points) > 2 else abs(np.subtract(*points).prod())
            groups[shape["label"], -1 - place if group is None else group] += area
        yield from ((name, area) for (name, _), area in groups.items() if name != "__ignore__")
    for path in folder.rglob("*.xml"):
        for element in ElementTree.parse(path).iter():
            sides = {}
            for key, text in [*element.items(), *((e.tag, e.text) for e in element.iter())]:
                with suppress(ValueError, TypeError):
                    sides[key] = float(text)
            name = element.get("label") or element.findtext("name")
            if element.tag == "object":
                yield name, (sides["xmax"] - sides["xmin"]) * (sides["ymax"] - sides["ymin"])
            elif element.tag == "box":
                yield name, (sides["xbr"] - sides["xtl"]) * (sides["ybr"] - sides["ytl"])
            elif element.tag == "ellipse":
                yield name, math.pi * sides["rx"] * sides["ry"]
            elif element.tag == "polygon":
                yield name, shoelace(element.get("points").replace(";", ",").split(","))
    for path in folder.glob("SegmentationObject/*.png"):
        yield from (("ellipse", n) for n, colour in Image.open(path).getcolors() if any(colour))
    for names in (*folder.glob("obj.names"), *folder.glob("classes.txt")):
        for path in folder.glob("*/*.txt"):
            image = next(p for p in folder.glob("*/*") if p.stem == path.stem and p != path)
            for index, *_, width, height in map(str.split, path.read_text().splitlines()):
                pixels = math.prod(Image.open(image).size)
                yield names.read_text().split()[int(index)], float(width) * float(height) * pixels


@pytest.mark.parametrize(
    "tool",
    [
        *("cvat-coco", "cvat-voc", "cvat-xml", "cvat-yolo"),
        *("labelme-boxes", "labelme-polygons", "labelstudio-yolo"),
    ],
)
def test_a_real_export_gives_the_count_and_area_of_its_objects(real_data, tool):
    folder = real_data / "other-tools" / tool
    plan = plan_import(gather([folder]), ImportOptions(kind="equipment"))
    found = [o for some in objects(plan).values() for o in some]
    ours = sorted((name, area or box[2] * box[3]) for name, box, area in found)
    theirs = sorted(areas_in_source(folder))
    assert (plan.skipped, [name for name, _ in ours]) == ([], [name for name, _ in theirs])
    assert sum(a for _, a in ours) == pytest.approx(sum(a for _, a in theirs), rel=0.01)
    # Whole pixels move each side by less than one.
    assert all(abs(a - b) < 4 * math.sqrt(b) for (_, a), (_, b) in zip(ours, theirs, strict=True))


def test_a_mask_of_another_size_is_refused():
    small = encoded(Image.new("P", (8, 6), 1))
    plan = planned({"JPEGImages/a.jpg": PHOTO, "SegmentationClass/a.png": small})
    with pytest.raises(UserError, match="drawn on 8 by 6"):
        objects(plan)
