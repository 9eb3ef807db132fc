"""The public sets of equipment photos, imported as a user would, and their tables' true objects."""

import json
import re
import shutil
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.command import wardlens

FEWEST_SINGLES = 5  # of a class that is taught


@dataclass(frozen=True)
class TableSet:
    name: str
    step: int  # every so manyth table is taken: the larger sets repeat their arrangements
    everything: str = "tables.json"  # the listing with the most objects, cut ones too

    def listing(self, data: Path, name: str) -> Any:
        return json.loads((data / self.name / name).read_bytes())

    def classes(self, data: Path) -> list[str]:
        counts = Counter(
            label for each in self.objects(data, "singles.json").values() for label, _ in each
        )
        return sorted(label for label, count in counts.items() if count >= FEWEST_SINGLES)

    def objects(self, data: Path, listing: str) -> dict[str, list[tuple[str, list[float]]]]:
        """Give each photo's labels and boxes, by its file's name."""
        coco, objects = self.listing(data, listing), defaultdict(list)
        labels = {category["id"]: category["name"] for category in coco["categories"]}
        names = {image["id"]: Path(image["file_name"]).name for image in coco["images"]}
        for each in coco["annotations"]:
            objects[names[each["image_id"]]].append((labels[each["category_id"]], each["bbox"]))
        return objects

    def tables(self, data: Path) -> list[Any]:
        return list(self.listing(data, "tables.json")["images"][:: self.step])

    def bring_in(self, data: Path, workspace: Path) -> None:
        singles = data / self.name / "singles.json"
        wardlens(workspace, "import", self.name, singles, "--kind=equipment", "--no-suggest-masks")
        self.bring_in_tables(data, workspace, self.name, self.tables(data), "--tables")

    def bring_in_tables(
        self, data: Path, workspace: Path, dataset: str, images: list[Any], *options: str
    ) -> None:
        coco, ids = self.listing(data, "tables.json"), {image["id"] for image in images}
        annotations = [each for each in coco["annotations"] if each["image_id"] in ids]
        with TemporaryDirectory() as folder:
            for image in images:
                copy = Path(folder, image["file_name"])
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(data / self.name / image["file_name"], copy)
            listing = Path(folder, "tables.json")
            listing.write_text(json.dumps(coco | {"images": images, "annotations": annotations}))
            wardlens(workspace, "import", dataset, listing, *options, "--no-suggest-masks")


def instrument(label: str) -> str:
    """Name a class without its size."""
    return re.sub(r"_(\d+in|no\d)$", "", label)


SETS = {
    each.name: each
    for each in (
        TableSet("dental", 1, "tables-with-cut-objects.json"),
        TableSet("medbin", 1),
        TableSet("surgical", 4),
        TableSet("tote", 6),
    )
}
