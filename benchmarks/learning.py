"""`python -m benchmarks.learning DATA WORKSPACE [SET...]`: before and after ten inspections.

A model learns a set's singles, and ten of its tables are inspected. The set's labels stand in for
the person: they settle each item that the model did not tick correctly, and each wrong tick. A
missed item is outlined from its box. The model is tested on other tables, in other arrangements.
"""

import sys
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks.command import wardlens
from benchmarks.table_sets import SETS, TableSet
from benchmarks.tables import measure
from db.words import Identity, Layout
from db.workspace import Workspace
from engine.basics.progress import silent
from engine.datasets.pictures.regions import Region
from engine.inference.inspections import photos, steps
from engine.inference.inspections.doubts import doubts_of
from engine.inference.inspections.records import read_inspection
from engine.inference.learning.lessons import teach_lessons
from engine.inference.recognition.checklists import ChecklistItem, find_checklist, save_checklist
from engine.inference.recognition.recogniser import Recogniser
from engine.ml.evaluation.arrangements import places_of, same_arrangement
from engine.ml.masks.geometry import match
from engine.ml.masks.rle import Box
from engine.training.features import FeatureStore
from engine.training.outlines import Outliner
from engine.training.records import find_model

INSPECTIONS = 10
Truths = list[tuple[str, list[float]]]


def divide(data: Path, table_set: TableSet) -> tuple[list[Any], list[Any]]:
    """Pick tables to inspect, evenly through the set, and tables unlike them to test on."""
    truths, taught = table_set.objects(data, table_set.everything), table_set.classes(data)
    numbers = {name: n for n, name in enumerate({n for own in truths.values() for n, _ in own})}

    def on(table: Any) -> Truths:
        return truths[Path(table["file_name"]).name]

    def alike(one: Any, other: Any) -> bool:
        pair = ([(numbers[n], rounded(box)) for n, box in on(each)] for each in (one, other))
        return one == other or same_arrangement(*map(places_of, pair))

    tables = table_set.listing(data, "tables.json")["images"]
    tables = [table for table in tables if any(name in taught for name, _ in on(table))]
    inspected = tables[1 :: len(tables) // INSPECTIONS][:INSPECTIONS]
    tests = [t for t in table_set.tables(data) if not any(alike(t, own) for own in inspected)]
    return inspected, tests


def rounded(box: list[float]) -> Box:
    return Box(*map(round, box))


def inspect(workspace: Workspace, model: Recogniser, file: Path, truths: Truths) -> None:
    """Inspect one table against a list of the taught items that are on it."""
    run, owner = model.run, workspace.owner_id
    wanted = Counter(name for name, _ in truths if name in run.classes)
    items = [ChecklistItem(name, quantity) for name, quantity in wanted.items()]
    save_checklist(workspace, run.dataset, name := file.stem[-60:], items, owner)
    key = steps.start_inspection(
        workspace, find_checklist(workspace, run.dataset, name), run, owner
    )
    photo = photos.add_photo(workspace, key, file.read_bytes(), owner)
    digest, stored = photos.photo_picture(workspace, photo)
    photos.add_detections(workspace, key, photo, model.recognise_stored(digest), owner)

    def say(number: int, label: str | None) -> None:
        identity = Identity.ITEM if label in wanted else Identity.UNLISTED
        identity = identity if label else Identity.NOT_AN_ITEM
        change = steps.Identify(object=number, identity=identity, name=label)
        steps.take_step(workspace, key, change, owner)

    inspection = read_inspection(workspace, key)
    asked = {doubt.object for doubt in doubts_of(inspection)}
    objects, boxes = inspection.photos[0].objects, [rounded(box) for _, box in truths]
    pairs = match(boxes, [seen.mask for seen in objects if seen.mask])
    for place, seen in enumerate(objects):
        label = truths[pairs[place]][0] if place in pairs else None
        if seen.name != label and (seen.ticked or label in wanted or seen.number in asked):
            say(seen.number, label)
    for place, ((label, _), box) in enumerate(zip(truths, boxes, strict=True)):
        missed = label in wanted and place not in pairs.values()
        region = Region(Layout.TABLE, digest, stored, box, None)
        if missed and (outline := Outliner(workspace).outline(region)):
            say(photos.add_outline(workspace, key, photo, outline.mask, None, owner), label)
    finish = steps.Finish(seen=read_inspection(workspace, key).last_step)
    steps.take_step(workspace, key, finish, owner)


def before_and_after(data: Path, root: Path, table_set: TableSet) -> None:
    name, folder = f"{table_set.name}, inspected", data / table_set.name
    inspected, tests = divide(data, table_set)
    wardlens(
        root, "import", name, folder / "singles.json", "--kind=equipment", "--no-suggest-masks"
    )
    table_set.bring_in_tables(data, root, name, tests, "--tables")
    training = (name, "--classes", ",".join(table_set.classes(data)))
    measure(data, root, table_set, f"{table_set.name}, before", *training)

    workspace, truths = Workspace(root), table_set.objects(data, table_set.everything)
    model = Recogniser(FeatureStore(workspace), find_model(workspace, name), silent)
    for table in inspected:
        file = folder / table["file_name"]
        inspect(workspace, model, file, truths[file.name])
    taught = teach_lessons(workspace, model.run.dataset, workspace.owner_id, keep_back=False)
    print(taught.sentence)
    measure(data, root, table_set, f"{table_set.name}, after {len(inspected)}", *training)


if __name__ == "__main__":
    data_folder, workspace_folder, *wanted_sets = sys.argv[1:]
    for set_name in wanted_sets or ("medbin", "surgical", "dental"):
        before_and_after(Path(data_folder), Path(workspace_folder), SETS[set_name])
