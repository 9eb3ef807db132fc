"""`python -m benchmarks.uploads DATA`: the Import page's time and the server's memory."""

import io
import itertools
import shutil
import sys
import threading
import time
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import psutil
from PIL import Image

from benchmarks.browser import served
from benchmarks.command import wardlens

SMALL_FILMS, ARCHIVE_BYTES, LARGE_SIDE = 5000, 2 * 10**9, 2048


@contextmanager
def server_megabytes() -> Iterator[list[float]]:
    """Its two items are the memory of the server's own process at the start, and its peak."""
    server = next(child for child in psutil.Process().children() if "serve" in child.cmdline())
    held, done = [server.memory_info().rss / 2**20] * 2, threading.Event()

    def watch() -> None:
        while not done.wait(0.02):
            held[1] = max(held[1], server.memory_info().rss / 2**20)

    (watcher := threading.Thread(target=watch)).start()
    try:
        yield held
    finally:
        done.set()
        watcher.join()


def measure(what: str, chosen: Path, count: int, scratch: Path) -> None:
    """Time from the choice to the preview, and from the press of Import to the queued job."""
    workspace = Path(mkdtemp(dir=scratch))
    wardlens(workspace, "import", "ward", "--kind", "radiograph", scratch / "first.png")
    with served(workspace) as site:
        page = site.page
        page.goto(f"{site.url}/import?dataset=1")
        chooser = page.locator("input[webkitdirectory]" if chosen.is_dir() else "input[type=file]")
        page.get_by_text("Ways to bring labels along").wait_for()
        with server_megabytes() as held:
            started = time.perf_counter()
            chooser.first.set_input_files(chosen)
            (button := page.get_by_role("button", name=f"Import {count:,} files")).wait_for()
            previewed = time.perf_counter()
            button.click()
            page.get_by_text("The import goes on.").wait_for()
            queued = time.perf_counter()
    print(
        f"{what}: {previewed - started:.1f} s to the preview, and {queued - previewed:.1f} s to "
        f"start the import. The server held {held[0]:,.0f} MB before, and {held[1]:,.0f} MB at most"
    )


def write_archive(path: Path, films: Sequence[Path]) -> int:
    """Fill a zip with enlarged films, and count them."""
    enlarged = []
    for film in films[:8]:
        Image.open(film).convert("L").resize((LARGE_SIDE,) * 2).save(file := io.BytesIO(), "PNG")
        enlarged.append(file.getvalue())
    count = ARCHIVE_BYTES * len(enlarged) // sum(map(len, enlarged))
    with zipfile.ZipFile(path, "w") as archive:
        for number, data in zip(range(count), itertools.cycle(enlarged)):
            archive.writestr(f"films/{number}.png", data)
    return count


def main(data: Path, scratch: Path) -> None:
    films = sorted((data / "chest/images").glob("*/*.*"))
    Image.open(films[0]).save(scratch / "first.png")
    (folder := scratch / "films").mkdir()
    for number, film in zip(range(SMALL_FILMS), itertools.cycle(films)):
        shutil.copyfile(film, folder / f"{number}{film.suffix}")
    megabytes = sum(file.stat().st_size for file in folder.iterdir()) / 2**20
    measure(f"{SMALL_FILMS:,} films of {megabytes:.0f} MB in all", folder, SMALL_FILMS, scratch)

    count = write_archive(archive := scratch / "films.zip", films)
    measure(f"A zip of 2 GB with {count:,} films", archive, count, scratch)


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), Path(temporary))
