"""`python -m benchmarks.editor DATA`: the editor's delays in Chromium, idle and beside training."""

import subprocess
import sys
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import Page, expect

from benchmarks.browser import served
from benchmarks.command import WARDLENS, wardlens

SIXTEEN_MEGAPIXELS = (4624, 3468)
PHOTOS = 30
CLICKS = 12

# From the browser's own time of the event to the frame after the result has been drawn.
WATCH = """(stage) => {
  window.delays = [];
  let last = { ...stage.dataset };
  new MutationObserver(() => {
    const now = { ...stage.dataset };
    const answered = last.cursor === "wait" && now.cursor !== "wait";
    const finish = () => delays.push(performance.now() - window.started);
    if (now.image !== last.image) setTimeout(finish);
    else if (answered) requestAnimationFrame(() => setTimeout(finish));
    last = now;
  }).observe(stage, { attributes: true });
}"""
NOTE_EVENTS = """for (const type of ["keydown", "pointerup"])
  addEventListener(type, (event) => (window.started = event.timeStamp), true);"""


def measure(page: Page, address: str, name: str) -> None:
    page.goto(address)
    stage = page.locator("#stage")
    expect(stage).to_have_attribute("data-prepared", "true", timeout=300_000)
    stage.evaluate(WATCH)

    def report(what: str) -> None:
        delays = page.evaluate("delays.splice(0)")
        slow = quantiles(delays, n=10, method="inclusive")[-1]
        print(
            f"{name}, {what}: median {median(delays):.0f} ms, 90% under {slow:.0f} ms, of "
            f"{len(delays)}"
        )

    # Straight away, so the next photos are still being prepared behind the first clicks.
    for number in range(CLICKS):
        stage.click(position={"x": 300 + 30 * number, "y": 330}, modifiers=["Shift"])
        page.wait_for_function(f"() => delays.length > {number}")
        page.wait_for_timeout(600)
    report("click to mask")
    for _ in range(PHOTOS - 1):
        page.keyboard.press("1")
        page.wait_for_timeout(400)
    report("key to next image")


if __name__ == "__main__":
    data = Path(sys.argv[1])
    with TemporaryDirectory() as folder:
        workspace, large = Path(folder) / "workspace", Path(folder) / "large"
        large.mkdir()
        photos = sorted((data / "dental/images/single").rglob("*.jpg"))[:PHOTOS]
        for photo in photos:
            Image.open(photo).resize(SIXTEEN_MEGAPIXELS).save(large / photo.name, quality=92)
        for name, paths in (("640 by 480", photos), ("16 MP", [large])):
            wardlens(
                workspace,
                "import",
                name,
                *paths,
                "--kind",
                "equipment",
                "--label",
                "item",
                "--no-suggest-masks",
            )
        wardlens(workspace, "import", "covid", data / "chest/covid.csv", "--kind", "radiograph")

        with served(workspace) as site:
            page, url = site.page, site.url
            page.add_init_script(NOTE_EVENTS)
            for dataset, name in enumerate(("640 by 480", "16 MP"), start=1):
                measure(page, f"{url}/annotate?dataset={dataset}&queue=all", name)
            with subprocess.Popen(
                [WARDLENS, "--workspace", workspace, "train", "covid"],
                stderr=subprocess.PIPE,
                text=True,
            ) as training:
                next(line for line in training.stderr or () if "Looking" in line)
                measure(page, f"{url}/annotate?dataset=1&queue=all", "640 by 480, training")
                print(
                    "The training job was still running."
                    if training.poll() is None
                    else "The training job ended early."
                )
                training.terminate()
