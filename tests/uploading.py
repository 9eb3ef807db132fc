"""Uploads, as a browser makes them and without one."""

from pathlib import Path

from db.tables import new_key
from engine.datasets.uploads import ListedFile, Purpose, Uploads


def uploaded(workspace, files, user_id=None, purpose=Purpose.IMPORT):
    """Upload some `InputFile`s whole. Returns the list that `queue_import` takes."""
    uploads, key = Uploads(workspace, user_id or workspace.owner_id), new_key()
    contents = [file.read() for file in files]
    listing = [ListedFile(name=f.name, size=len(c)) for f, c in zip(files, contents, strict=True)]
    uploads.begin(key, purpose, listing)
    uploads.write(key, 0, b"".join(contents))
    uploads.finish(key)
    return uploads.find([key], purpose)


def choose_files(page, files):
    """Choose a file, a list of files or a folder in the upload box that is in view."""
    is_folder = isinstance(files, Path) and files.is_dir()
    box = page.locator(".upload-box:visible")
    box.locator("[webkitdirectory]" if is_folder else "input").first.set_input_files(files)
    return box


def upload(page, files):
    """Choose files, and wait until the page has them."""
    box = choose_files(page, files)
    box.get_by_role("listitem").last.wait_for()
    box.and_(page.locator("[aria-busy=false]")).wait_for()
