"""`python -m benchmarks.first_kit DATA`: from an empty workspace to a finished inspection.

All of it happens in Chromium as a phone. The camera's photos are five items of `medbin/extra`, and
the table of `medbin` that shows most of them. Each of the model's questions is answered by the
set's labels.
"""

import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Locator, Page, ViewportSize

from benchmarks.browser import served
from benchmarks.table_sets import SETS
from benchmarks.tables import KIT
from db.workspace import Workspace
from engine.inference.inspections.doubts import doubts_of
from engine.inference.inspections.records import read_inspection
from engine.inference.learning.items import PROMPTS
from engine.ml.masks.geometry import match
from engine.ml.masks.rle import Box

BETWEEN_TAPS_MS = 550  # a quicker one in the same place is taken for half of a double tap


class Phone:
    def __init__(self, page: Page) -> None:
        self.page, self.done, self._last = page, Counter[str](), time.perf_counter()

    def button(self, name: str) -> Locator:
        return self.page.locator("button, a").get_by_text(name, exact=True).first

    def tap(self, control: str | Locator) -> None:
        self.done["taps"] += 1
        (self.button(control) if isinstance(control, str) else control).tap()
        self.page.wait_for_timeout(BETWEEN_TAPS_MS)

    def type(self, label: str, text: str) -> None:
        self.done["names typed"] += 1
        self.page.get_by_label(label).fill(text)

    def photograph(self, file: Path) -> None:
        self.done["photos"] += 1
        with self.page.expect_file_chooser() as camera:
            self.button("Take a photo").tap()
        camera.value.set_files(file)
        self.page.wait_for_timeout(BETWEEN_TAPS_MS)

    def report(self, stage: str) -> None:
        now, counts = time.perf_counter(), ", ".join(f"{n} {w}" for w, n in self.done.items())
        print(f"{stage}: {now - self._last:.0f} s; {counts}", flush=True)
        self.done, self._last = Counter(), now


def teach(phone: Phone, data: Path) -> None:
    phone.tap("Teach the model")
    phone.type("A new kit", "Tray")
    phone.tap("Start")
    for name in KIT:
        phone.type("A new item", name)
        phone.tap("Photograph it")
        files = sorted((data / "medbin" / "extra" / name).iterdir())[: len(PROMPTS)]
        for place, file in enumerate(files):
            phone.photograph(file)
            phone.page.locator(".photos button").nth(place).wait_for()
        phone.page.get_by_text("Outlining…").first.wait_for(state="detached")
        phone.tap("Done")
    phone.report("Five items photographed and outlined")
    phone.tap("Train")
    phone.button("List these items, and inspect").wait_for()
    phone.report("The first model")


def inspect(phone: Phone, data: Path, workspace: Workspace) -> None:
    medbin, page = SETS["medbin"], phone.page
    truths = medbin.objects(data, "tables.json")
    files = [data / "medbin" / table["file_name"] for table in medbin.tables(data)]
    file = max(files, key=lambda file: len({name for name, _ in truths[file.name]} & set(KIT)))
    labels = [name for name, _ in truths[file.name]]
    boxes = [Box(*map(round, box)) for _, box in truths[file.name]]
    phone.tap("List these items, and inspect")
    page.get_by_label("Trolley or room").wait_for()
    phone.photograph(file)
    page.locator(".card.line").first.wait_for()
    key = page.url.partition("inspection=")[2]
    while doubts := doubts_of(inspection := read_inspection(workspace, key)):
        doubt, line = doubts[0], inspection.lines[(doubts[0].line or 1) - 1]
        if seen := next(
            (o for o in inspection.photos[0].objects if o.number == doubt.object), None
        ):
            pair = match(boxes, [seen.mask] if seen.mask else [])
            answer = "Yes" if pair and labels[pair[0]] == line.name else "Something else"
            card = page.locator(f'[data-object="{seen.number}"]')
        else:
            answer = "It is there" if line.name in labels else "Missing"
            card = page.locator(f'[data-line="{line.number}"]')
        phone.tap(card.get_by_role("button", name=answer, exact=True))
        while read_inspection(workspace, key).last_step == inspection.last_step:
            page.wait_for_timeout(50)
    phone.tap("Finish")
    if not inspection.complete:
        phone.tap(page.get_by_role("dialog").get_by_role("button", name="Finish"))
    phone.button("Next").wait_for()
    phone.report("The inspection")
    for each in read_inspection(workspace, key).lines:
        there = "on the table" if each.name in labels else "not on the table"
        print(f"{each.name}, {there}: {each.state}, by {each.ticked_by or 'nobody'}")


def walk(data: Path, folder: Path) -> None:
    with served(folder) as site:
        browser, signed_in = site.page.context.browser, site.page.context.storage_state()
        assert browser is not None
        site.page.close()
        size: ViewportSize = {"width": 390, "height": 844}
        page = browser.new_page(
            viewport=size, is_mobile=True, has_touch=True, storage_state=signed_in
        )
        page.set_default_timeout(600_000)
        page.goto(f"{site.url}/inspect")
        teach(phone := Phone(page), data)
        inspect(phone, data, Workspace(folder))


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        walk(Path(sys.argv[1]), Path(temporary))
