"""`python -m benchmarks.inspections DATA WORKSPACE [SET...]`: taps and seconds on a phone.

A script that knows each table's labels answers every doubt, and takes no time to think. Each
table's checklist is what lies on it, taught or not. Every third also lists a critical item that is
absent. A set is imported and trained, unless the workspace has it.
"""

import re
import sys
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

import numpy as np
from playwright.sync_api import Locator, Page, expect
from pycocotools import mask as coco

import wardlens
from benchmarks.browser import served
from benchmarks.table_sets import SETS, TableSet
from dashboard.report.inspections import inspection_address
from db.workspace import Workspace
from engine.datasets.curation.datasets import dataset_named
from engine.inference.inspections.records import WholeInspection, read_inspection

TABLES = 9
BETWEEN_TAPS_MS = 550  # a quicker one in the same place is taken for half of a double tap
ABSENT = "An absent item"
Truth = list[tuple[str, list[float]]]


@dataclass
class Round:
    """One inspection, from its QR code's address to its record."""

    page: Page
    workspace: Workspace
    truth: Truth
    taps: int = 0
    doubts: int = 0
    seconds: dict[str, float] = field(default_factory=dict)

    @property
    def record(self) -> WholeInspection:
        return read_inspection(self.workspace, self.page.url.rpartition("=")[2])

    def carry_out(self, address: str, photo: Path) -> None:
        page, started = self.page, time.perf_counter()
        page.goto(address)
        with page.expect_file_chooser() as camera:
            page.get_by_role("button", name="Take a photo").tap()
        self.seconds["to the camera"] = time.perf_counter() - started
        camera.value.set_files(photo)
        page.locator(".list .card").first.wait_for()
        self.seconds["to the answers"] = time.perf_counter() - started
        while page.get_by_role("heading", name="Needs you").count():
            self.doubts += 1
            self._answer(page.locator(".list > .card").first)
        self._tap(page.locator(".bar"), "Finish")
        page.locator("dialog, .verdict").wait_for()
        if (sheet := page.locator("dialog")).count():
            if sheet.get_by_text("Critical:").count():
                self.taps += 1  # into the box
                sheet.get_by_role("textbox").fill("Ordered")
            self._tap(sheet, "Finish")
        page.locator(".verdict").wait_for()
        self.seconds["to the record"] = time.perf_counter() - started

    def _answer(self, card: Locator) -> None:
        if not (number := card.get_attribute("data-object")):
            is_absent = ABSENT in card.inner_text()
            return (
                self._tap(card, "Missing") if is_absent else self._tap(card, "there", exact=False)
            )
        label = self._label_of(int(number))
        if label is None:
            self._tap(card, "Not an item")
        elif card.locator("h3").inner_text().endswith(f" {label}?"):
            self._tap(card, "Yes")
        elif card.get_by_role("button", name=label, exact=True).count():
            self._tap(card, label)
        else:
            card.get_by_role("combobox").select_option(label)
            self.taps += 1  # to open the list
            self._tapped()

    def _label_of(self, number: int) -> str | None:
        mask = next(seen.mask for seen in self.record.photos[0].objects if seen.number == number)
        assert mask is not None
        boxes = np.array([box for _, box in self.truth], float)
        overlaps = coco.iou(np.array([mask.box], float), boxes, [0] * len(boxes))[0]
        return self.truth[overlaps.argmax()][0] if overlaps.max() >= 0.5 else None

    def _tap(self, within: Locator, name: str, *, exact: bool = True) -> None:
        within.get_by_role("button", name=name, exact=exact).tap()
        self._tapped()

    def _tapped(self) -> None:
        self.taps += 1
        self.page.wait_for_timeout(BETWEEN_TAPS_MS)
        expect(self.page.get_by_text(re.compile("[Oo]n (its|their) way"))).to_have_count(
            0, timeout=60_000
        )


def measure(data: Path, root: Path, table_set: TableSet) -> None:
    opened = wardlens.open(root)
    if dataset_named(opened.store, table_set.name) is None:
        table_set.bring_in(data, root)
        opened.dataset(table_set.name).train(classes=table_set.classes(data), raw_photos=False)
    dataset, rounds = opened.dataset(table_set.name), []
    truths, tables = table_set.objects(data, table_set.everything), table_set.tables(data)
    with served(root) as site:
        browser, signed_in = site.page.context.browser, site.page.context.storage_state()
        assert browser is not None
        site.page.close()
        page = browser.new_page(
            viewport={"width": 390, "height": 844},
            is_mobile=True,
            has_touch=True,
            storage_state=signed_in,
        )
        page.set_default_timeout(300_000)
        for number, table in enumerate(tables[:: len(tables) // TABLES][:TABLES], start=1):
            photo = data / table_set.name / table["file_name"]
            items = Counter(label for label, _ in truths[photo.name])
            critical = [] if number % 3 else [ABSENT]
            checklist = dataset.checklist(f"Table {number}", items, critical=critical)
            rounds.append(Round(page, opened.store, truths[photo.name]))
            rounds[-1].carry_out(site.url + inspection_address(checklist), photo)
            _print_round(number, rounds[-1])
    beyond = [each.taps - each.doubts for each in rounds]
    print(
        f"{table_set.name}: median {median(r.taps for r in rounds)} taps for "
        f"{median(r.doubts for r in rounds)} doubts, and at most {max(beyond)} beyond the doubts."
    )
    for stage in rounds[0].seconds:
        later = median(each.seconds[stage] for each in rounds[1:])
        print(f"  {stage}: {rounds[0].seconds[stage]:.1f} s at first, then a median {later:.1f} s")


def _print_round(number: int, done: Round) -> None:
    lines = done.record.lines
    right = all(line.in_order == (line.name != ABSENT) for line in lines)
    print(
        f"  Table {number}: {sum(line.quantity for line in lines)} items, "
        f"{sum(line.by_model for line in lines)} ticked by the model, {done.doubts} doubts, "
        f"{done.taps} taps, {done.seconds['to the record']:.1f} s. The record is "
        f"{'right' if right else 'wrong'}."
    )


if __name__ == "__main__":
    for name in sys.argv[3:] or ("dental", "medbin"):
        measure(Path(sys.argv[1]), Path(sys.argv[2]), SETS[name])
