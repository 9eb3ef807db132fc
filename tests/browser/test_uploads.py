"""The upload box, over a connection that is really cut."""

import os
import socket
import threading
from contextlib import suppress
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from db.tables import Picture
from engine.datasets.pictures.stored import stored_image
from engine.datasets.uploads import all_uploads, remove_all
from engine.platform.people.access import new_link_secret
from tests.browser.sharing import ServerWithoutWorker, do_job
from tests.hospital import bring_films, dicom, film, write
from tests.serving import PATIENCE_MS
from tests.support import eventually, images_of
from tests.uploading import choose_files, upload

MB = 2**20


class Cable:
    """Relays a port of its own to the server's, and breaks once it has carried enough."""

    def __init__(self, server):
        self._server, self._ends, self._allowance = server, [], float("inf")
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def carry(self, allowance=float("inf")):
        """Mend it, until the browser has sent this many more bytes."""
        self._allowance = allowance

    def close(self):
        self._break(ends := [self._listener, *self._ends])
        for end in ends:
            end.close()

    def _accept(self):
        with suppress(OSError):
            while near := self._listener.accept()[0]:
                self._ends.append(near)
                try:
                    far = socket.create_connection(("127.0.0.1", self._server.port))
                except OSError:
                    self._break([near])
                    continue
                self._ends.append(far)
                for way in ((near, far, True), (far, near, False)):
                    threading.Thread(target=self._relay, args=way, daemon=True).start()

    def _relay(self, source, sink, is_counted):
        with suppress(OSError):
            while data := source.recv(2**16):
                if is_counted:
                    self._allowance -= len(data)
                if self._allowance < 0:
                    return self._break(list(self._ends))
                sink.sendall(data)
        self._break([source, sink])

    @staticmethod
    def _break(ends):
        for end in ends:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def cabled(chromium, workspace):
    """The owner's page, its server, and the cable between them."""
    with ServerWithoutWorker(workspace) as server:
        cable = Cable(server)
        context = chromium.new_context(base_url=cable.url)
        context.set_default_timeout(PATIENCE_MS)
        context.request.get(f"/sign-in?token={new_link_secret(workspace, workspace.owner_id)}")
        yield context.new_page(), server, cable
        context.close()
        cable.close()


def drop(page, path):
    """Drag a file or a folder from the desktop."""
    frame = page.get_by_text("or drop them here").bounding_box()
    data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
    devtools = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        place = {"x": frame["x"] + 5, "y": frame["y"] + 5}
        devtools.send("Input.dispatchDragEvent", {"type": step, "data": data} | place)


def test_an_upload_outlasts_a_cut_a_reload_a_changed_file_and_a_restart(
    cabled, workspace, tmp_path
):
    page, server, cable = cabled
    dataset, _ = bring_films(workspace)
    films = {"a.dcm": film(0), **{f"more/{n}.dcm": film(n, (1024, 1024)) for n in range(1, 5)}}
    folder = write(tmp_path / "cd", {name: dicom(pixels) for name, pixels in films.items()})
    page.goto("/import?dataset=1")
    box = page.locator(".upload-box")

    expect(box).to_have_attribute("aria-busy", "false")
    cable.carry(3 * MB)
    drop(page, folder)
    expect(box).to_contain_text("cannot be reached")
    page.goto("about:blank")
    cable.carry()
    page.goto("/import?dataset=1")
    expect(box).to_contain_text("It was interrupted")
    (interrupted,) = all_uploads(workspace)
    assert MB < interrupted.arrived < 3 * MB

    before, films["a.dcm"] = (folder / "a.dcm").stat(), film(9)
    assert (folder / "a.dcm").write_bytes(dicom(films["a.dcm"])) == before.st_size
    os.utime(folder / "a.dcm", ns=(before.st_atime_ns, before.st_mtime_ns))
    asked = []
    page.on("request", lambda request: asked.append(parse_qs(urlsplit(request.url).query)))
    cable.carry(3 * MB)
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a folder").press("Enter")
    chooser.value.set_files(folder)
    expect(box).to_contain_text("cannot be reached")
    server.stop()
    server.start()
    cable.carry()
    expect(box).to_contain_text("differs from the earlier choice")
    starts = {int(query["start"][0]) for query in asked if "start" in query}
    assert {start for start in starts if start < interrupted.arrived} == {0}

    page.get_by_role("button", name="Import 5 files").click()
    expect(page.get_by_text("The import goes on.")).to_be_visible()
    expect(box.get_by_role("listitem")).to_have_count(0)
    do_job(workspace)
    assert [image.name for image in images_of(workspace, dataset)] == [f"cd/{n}" for n in films]
    with workspace.db.read() as session:
        files = dict(session.execute(select(Picture.digest, Picture.file)).all())
    for image, pixels in zip(images_of(workspace, dataset), films.values(), strict=True):
        assert np.array_equal(stored_image(workspace, files[image.picture_digest]), pixels)

    upload(page, folder / "a.dcm")
    upload(page, folder / "more")
    expect(page.get_by_role("button", name="Import 5 files")).to_be_visible()
    page.get_by_role("button", name="Remove more").click()
    expect(page.get_by_role("button", name="Import 1 file")).to_be_visible()
    eventually(lambda: len(all_uploads(workspace)) == 1)
    remove_all(workspace)  # as an erasure does
    page.get_by_role("button", name="Import 1 file").click()
    expect(box.get_by_role("alert")).to_contain_text("no longer on the server")

    cable.carry(0)
    choose_files(page, folder / "a.dcm")
    expect(box).to_contain_text("cannot be reached")
    (folder / "a.dcm").unlink()
    cable.carry()
    expect(box).to_contain_text("a.dcm has changed, or cannot be read")
    page.get_by_role("button", name="Cancel a.dcm").click()
    eventually(lambda: all_uploads(workspace) == [])
