import numpy as np
import pytest
from sqlalchemy import select

import wardlens
from db.tables import Image
from db.words import JobKind
from engine.basics.progress import silent
from engine.datasets.burned_in.gate import may_leave
from engine.datasets.burned_in.search import count_unsearched
from engine.datasets.curation.bulk import Selection
from engine.datasets.curation.queues import Queue, queue_of
from engine.datasets.curation.undo import undo_action
from engine.datasets.pictures.stored import load_pixels
from engine.ml.masks.rle import Box
from engine.operations.jobs.idle_search import search_while_idle
from engine.operations.text_blackout import black_out_text, pictures_of_the_device
from engine.platform.jobs import queue
from tests.hospital import bring_films, dicom, write
from tests.lettering import lettered
from tests.support import all_bytes, bring_in, encoded

NAMED, MARKED, BLANK = 1, 2, 3


@pytest.fixture
def films(workspace, tmp_path):
    images = [lettered("Zelda Quark"), lettered("PORTABLE"), lettered()]
    files = {f"{number}.png": encoded(image) for number, image in enumerate(images, 1)}
    return bring_films(workspace, write(tmp_path / "in", files))[0]


def image_row(workspace, key):
    with workspace.db.read() as session:
        image = session.get_one(Image, key)
        return image, load_pixels(workspace, image.picture.file)


@pytest.mark.both_databases
def test_an_export_searches_first_and_keeps_no_word_of_what_it_read(workspace, films, tmp_path):
    assert count_unsearched(workspace, films.id) == 3  # an import does not wait for it
    chest = wardlens.open(workspace.root).dataset("chest")
    done = chest.export(tmp_path / "out")
    assert (done.images, done.held_back) == (2, 1)
    assert sorted(p.stem for p in (tmp_path / "out").rglob("*.png")) == ["image-2", "image-3"]
    assert queue_of(workspace, films.id, Queue.BURNED_IN) == [NAMED]
    assert b"Quark" not in all_bytes(workspace.root)
    assert chest.export(tmp_path / "all", with_burned_in=True).images == 3


def test_only_a_person_who_could_see_the_boxes_clears_an_image(workspace, films):
    def mark(has_text):
        return Selection(workspace, films.id, [NAMED], workspace.owner_id).mark_burned_in(has_text)

    def may():
        return may_leave(workspace, [NAMED], silent) == {NAMED}

    mark(False)  # before any search
    marked = mark(True)
    assert not may()
    undo_action(workspace, films.id, marked.action_id, workspace.owner_id)
    assert not may()
    cleared = mark(False)
    assert may()
    undo_action(workspace, films.id, cleared.action_id, workspace.owner_id)
    assert not may()


@pytest.mark.both_databases
def test_the_same_place_goes_on_all_of_a_devices_films_however_long_the_name(workspace, tmp_path):
    def film(device, *lines):
        return dicom(np.asarray(lettered(*lines)), bits=8, Manufacturer=device)

    files = {
        "1.dcm": film("Acme", "Ann Berg"),
        "2.dcm": film("Acme", "Maximiliane Okafor"),
        "3.dcm": film("Acme", "Tom Chen", "", "", "", "", "ID 4711023"),
        "4.dcm": film("Other", "Olga Rossi"),
    }
    dataset, _ = bring_films(workspace, write(tmp_path / "in", files))
    assert may_leave(workspace, [1], silent) == set()
    boxes = [Box(*box) for box in image_row(workspace, 1)[0].text_boxes]
    places = dict.fromkeys(pictures_of_the_device(workspace, 1), boxes)
    black_out_text(workspace, dataset.id, places, workspace.owner_id)
    assert [image_row(workspace, key)[1].max() < 100 for key in (1, 2, 3, 4)] == [1, 1, 0, 0]
    assert may_leave(workspace, [1, 2, 3, 4], silent) == {1, 2}


def test_a_name_that_the_window_hides_is_found(workspace, tmp_path):
    values = np.asarray(lettered("Zelda Quark")).astype(np.uint16) * 16
    film = dicom(values, WindowCenter=100, WindowWidth=200)  # all of it shows as white
    bring_films(workspace, write(tmp_path / "in", {"1.dcm": film}))
    assert may_leave(workspace, [1], silent) == set()


def test_print_on_a_packet_leaves_and_a_patients_label_does_not(workspace, tmp_path):
    photos = [lettered("STERILE 10 ml", "LOT 2304117"), lettered("Jane Doe", "DOB 03/04/1961")]
    files = {f"{number}.png": encoded(photo) for number, photo in enumerate(photos)}
    bring_in(workspace, write(tmp_path / "in", files))
    assert may_leave(workspace, [1, 2], silent) == {1}


def test_the_background_search_waits_for_jobs_and_passes_a_damaged_file(workspace, films):
    with workspace.db.write() as session:
        job_id = queue.add(session, JobKind.TRAIN, films.id)
        lost = session.get_one(Image, MARKED).picture
    search_while_idle(workspace, failed := set())
    assert count_unsearched(workspace, films.id) == 3

    queue.cancel(workspace, job_id)
    next(workspace.root.rglob(lost.file.rpartition("/")[2])).write_bytes(b"damaged")
    search_while_idle(workspace, failed)
    with workspace.db.read() as session:
        states = session.execute(select(Image.text_searched, Image.has_text).order_by(Image.id))
        assert list(map(tuple, states)) == [(True, True), (False, False), (True, False)]
    assert failed == {lost.digest}


def test_the_real_images_with_names_are_held_back_by_their_pixels(workspace, real_data):
    bring_films(workspace, real_data / "burned-in")
    assert may_leave(workspace, [1, 2, 3], silent) == set()
    assert all(image_row(workspace, key)[0].text_boxes for key in (1, 2, 3))
