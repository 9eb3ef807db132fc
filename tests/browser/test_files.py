import io
import json
import zipfile
from contextlib import suppress

import httpx
import numpy as np
from PIL import Image
from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect
from sqlalchemy import select

from db.tables import Picture
from engine.datasets.intake.sources.server_folders import allow_folders
from engine.datasets.pictures.stored import stored_image
from engine.operations.jobs.supervisor import supervised_worker
from tests.browser.canvas import Canvas
from tests.browser.presses import follow
from tests.browser.sharing import do_job
from tests.hospital import bring_films, dicom, film, workbook, write, zipped
from tests.lettering import lettered
from tests.support import all_bytes, bring_in, encoded, eventually, images_of, labels_of, noise
from tests.uploading import upload

FILMS = {f"{n}.dcm": dicom(n, PatientID=f"MRN-{n}", AccessionNumber=f"A{n}") for n in (1, 2, 3)}


def choose(page, label, option, number=0):
    """An open list closes when the page moves under it, so it may take another try."""

    def attempt():
        page.get_by_role("combobox", name=label).nth(number).click()
        with suppress(PlaywrightTimeout):
            page.get_by_role("option", name=option, exact=True).click(timeout=3000)
            return True

    eventually(attempt)


def test_a_later_workbook_is_previewed_mapped_applied_and_undone(page, workspace, tmp_path):
    first = {"s.csv": "file,label\n1,clear"}
    dataset, _ = bring_films(workspace, write(tmp_path / "in", FILMS | first))
    before = labels_of(workspace, dataset)
    planted = "![x](/planted)"
    rows = [["Accession No.", "Reading"], ["A1", planted], ["A2", planted], ["A3", "open"]]
    write(tmp_path, {"later.xlsx": workbook(rows)})
    page.set_viewport_size({"width": 1440, "height": 1800})
    page.goto("/import?dataset=1")
    upload(page, tmp_path / "later.xlsx")
    expect(page.get_by_role("alert")).to_contain_text('no "label" column')
    choose(page, "Label", "Reading")
    expect(page.get_by_text("and changes 3.")).to_be_visible()
    page.get_by_text("Give labels another class").click()
    expect(page.get_by_text(f"{planted} · 2 rows")).to_be_visible()
    choose(page, "Class for this label", "(leave out)", 1)
    expect(page.get_by_text("and changes 2.")).to_be_visible()
    expect(page.get_by_role("row", name="1.dcm")).to_contain_text('which replaces "clear"')
    page.get_by_role("button", name="Update the dataset").click()
    do_job(workspace)
    expect(page.get_by_text("Updated the labels or details of 2 images.")).to_be_visible()
    assert list(labels_of(workspace, dataset).values()) == [[planted], [planted], [None]]
    assert page.locator('[src*="planted"]').count() == 0
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_text("The last import was undone.")).to_be_visible()
    assert labels_of(workspace, dataset) == before


def test_a_zip_on_the_server_is_imported_exported_and_its_patient_erased(page, workspace, tmp_path):
    dataset, _ = bring_films(workspace)
    allow_folders(workspace, [write(tmp_path / "share", {"ZQNAME.zip": zipped(FILMS)})])
    page.goto("/import?dataset=1")
    choose(page, "Or a folder on the server", str(tmp_path / "share"))
    page.get_by_role("combobox", name="Inside it").wait_for()
    page.get_by_text("Import from here").click()
    page.get_by_role("button", name="Import 3 files").click()
    with supervised_worker(workspace):  # which also clears up after a job
        expect(page.get_by_text("Added 3 images.")).to_be_visible()
        eventually(lambda: not any((workspace.root / "scratch").iterdir()))

    follow(page, "/gallery?view=export")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download 3 films as a zip").click()
    coco = json.loads(zipfile.ZipFile(download.value.path()).read("annotations.json"))
    assert [i["file_name"] for i in coco["images"]] == [f"images/image-{n}.png" for n in (1, 2, 3)]
    assert httpx.get(download.value.url, trust_env=False).status_code == 401

    follow(page, "/gallery")
    page.get_by_placeholder("Find a patient id").fill("A2")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Erase this patient").click()
    page.get_by_role("button", name="Erase for good").click()
    expect(page.get_by_text("Erased 1 image.")).to_be_visible()
    assert [image.name for image in images_of(workspace, dataset)] == ["1.dcm", "3.dcm"]
    assert b"ZQNAME" not in all_bytes(workspace.root)


def test_burned_in_text_is_blacked_out_in_the_editor(page, workspace, tmp_path):
    values = film() | 2048
    folder = write(tmp_path / "in", {"1.dcm": dicom(values, BurnedInAnnotation="YES")})
    dataset, _ = bring_films(workspace, folder)
    canvas = Canvas(page, "/annotate?queue=text")
    canvas.button("Black text out")
    canvas.drag((20, 20), (30, 25))
    canvas.button("Cancel")
    canvas.drag((2, 3), (12, 9))
    canvas.button("Black out for good")
    frame = canvas.stage.bounding_box()
    x, y = canvas.on_screen(7, 6)
    grey = "(c, [x, y]) => c.getContext('2d').getImageData(x, y, 1, 1).data[0]"
    picture = canvas.stage.locator("canvas").first
    place = [x - frame["x"], y - frame["y"]]
    eventually(lambda: picture.evaluate(grey, place) < 20)
    canvas.press("Alt+c")
    expect(page.locator("#burned-in")).to_be_hidden()

    values[3:9, 2:12] = 0
    with workspace.db.read() as session:
        file = session.scalars(select(Picture.file)).one()
    assert np.array_equal(stored_image(workspace, file), values)
    assert not images_of(workspace, dataset)[0].burned_in


def test_found_text_is_held_back_until_a_key_blacks_it_out_or_clears_it(page, workspace, tmp_path):
    texts = {"A": ["Ann Berg"], "B": ["City Clinic"], "C": ["Tom Chen", "Maximiliane Okafor"]}
    files = {
        f"{device} {name}.dcm": dicom(np.asarray(lettered(name)), bits=8, Manufacturer=device)
        for device, names in texts.items()
        for name in names
    }
    bring_films(workspace, write(tmp_path / "in", files))
    page.goto("/gallery?view=export")
    expect(page.get_by_text("Include the 4 films held back for burned-in text")).to_be_visible()
    canvas = Canvas(page, "/annotate?queue=text")
    canvas.press("Alt+x")
    canvas.shows(2)
    canvas.press("Alt+c")
    canvas.shows(3)
    canvas.button("On all of this device's films")
    expect(page.get_by_text("Black out the same place on 2 films?")).to_be_visible()
    canvas.button("Black out on all")
    expect(page.locator("#end")).to_contain_text("Nothing is waiting")

    archive = zipfile.ZipFile(io.BytesIO(page.request.get("/export?dataset=1&form=coco").body()))
    films = sorted(name for name in archive.namelist() if name.endswith(".png"))
    has_ink = [np.asarray(Image.open(archive.open(name))).max() > 100 for name in films]
    assert has_ink == [False, True, False, False]


def test_what_is_ambiguous_is_asked_and_the_answer_is_shown_and_imported(page, workspace, tmp_path):
    dataset, _ = bring_in(workspace)
    box = "<bndbox><xmin>1</xmin><ymin>1</ymin><xmax>9</xmax><ymax>9</ymax></bndbox>"
    files = {
        "leeds/a.png": encoded(noise(0)),
        "leeds/a.xml": f"<annotation><object><name>bag</name>{box}</object></annotation>",
        "leeds/a.txt": "0 0.1 0.1 0.9 0.1 0.5 0.9",
        "classes.txt": "нож".encode("cp1251"),
    }
    page.set_viewport_size({"width": 1440, "height": 1800})
    page.goto("/import?dataset=1")
    upload(page, write(tmp_path, {"kit.zip": zipped(files)}) / "kit.zip")
    expect(page.get_by_role("alert")).to_contain_text("described as Pascal VOC and YOLO")
    expect(page.get_by_role("button", name="Import 1 file")).to_be_disabled()
    page.get_by_text("Do letters look wrong?").click()
    choose(page, "Encoding", "Cyrillic")
    choose(page, "Layout", "YOLO")
    expect(page.get_by_role("img", name="нож")).to_be_visible()
    choose(page, "Folders at level 1", "Sources")
    expect(page.get_by_text("Understood as YOLO and folders of sources.")).to_be_visible()
    page.get_by_role("button", name="Import 1 file").click()
    do_job(workspace)
    expect(page.get_by_text("Added 1 image.")).to_be_visible()
    (image,) = images_of(workspace, dataset)
    assert (image.source, image.objects[0].label) == ("leeds", "нож")
