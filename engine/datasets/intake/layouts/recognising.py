"""Decides which layouts an import is in, once, and gives its images what they say."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from db.errors import UserError
from engine.basics.wording import counted, listed
from engine.datasets.intake.draft import Draft
from engine.datasets.intake.entries import Drawing, Entry, Remark
from engine.datasets.intake.labels.matching import NotFound
from engine.datasets.intake.layouts import coco, cvat, label_studio, labelme, voc, yolo
from engine.datasets.intake.layouts.contract import Description, Reading
from engine.datasets.intake.layouts.tree import Tree
from engine.datasets.intake.paths.splits import listing_roles
from engine.datasets.intake.plan import LAYOUTS, LooseDrawing
from engine.datasets.intake.sources.files import InputFile

READERS: dict[str, Callable[[Tree], Reading]] = {
    "coco": coco.read,
    "voc": voc.read,
    "yolo": yolo.read,
    "cvat": cvat.read,
    "labelme": labelme.read,
    "label-studio": label_studio.read,
}
UNKNOWN = {
    ".json": "It is not a COCO, LabelMe or Label Studio file.",
    ".xml": "It is not a Pascal VOC or CVAT file.",
}


def recognise(tree: Tree) -> dict[str, Reading]:
    """Read every layout that has files in the tree."""
    readings = {name: read(tree) for name, read in READERS.items()}
    return {name: reading for name, reading in readings.items() if reading.files}


def unrecognised(tree: Tree, claimed: set[InputFile]) -> dict[InputFile, str]:
    """Say why each JSON or XML file that no layout claimed is of no use."""
    files = (file for file in tree.with_suffix(*UNKNOWN) if file not in claimed)
    return {file: tree.faults.get(file, UNKNOWN[file.suffix]) for file in files}


def add_readings(draft: Draft, readings: dict[str, Reading]) -> None:
    """Apply the layouts that were found, or the one that was chosen."""
    plan, chosen = draft.plan, draft.options.layout
    plan.layouts_found = list(readings)
    if chosen in READERS and chosen not in readings:
        plan.question = f"These files are not in the {LAYOUTS[chosen]} layout."
    layouts_of: dict[InputFile, set[str]] = defaultdict(set)
    for name, reading in readings.items():
        if chosen in (None, name):
            for file in _add_reading(draft, name, reading):
                layouts_of[file].add(name)
    if rivals := next((sorted(names) for names in layouts_of.values() if len(names) > 1), None):
        plan.question = (
            f"The same images are described as {listed([LAYOUTS[name] for name in rivals])}. "
            f"Choose which layout to read, on the Import page or as in --layout {rivals[0]}."
        )


def _add_reading(draft: Draft, name: str, reading: Reading) -> list[InputFile]:
    plan = draft.plan
    plan.skipped += reading.skipped
    plan.classes |= reading.classes
    plan.notes += reading.notes
    plan.notes += [f"{what}: {counted(n, 'shape')}." for what, n in (+reading.oddities).items()]
    if reading.descriptions:
        draft.has_listing = True
        plan.layouts.append(LAYOUTS[name])
    # A file that is named after its image says nothing of a split.
    roles = listing_roles({each.listing.name for each in reading.descriptions if not each.image})
    files = []
    for image in _with_tables(reading.descriptions):
        drawing = Drawing(image.annotations, image.size)
        try:
            file = _find(draft, image)
        except NotFound:
            plan.drawings.append(LooseDrawing(image.name, [image.name], drawing))
            continue
        except UserError as error:
            plan.skipped.append(Remark(image.name, str(error)))
            continue
        entry = Entry(
            file,
            details=image.details,
            drawing=drawing,
            is_table=bool(image.is_table),
            role=image.role or roles.get(image.listing.name),
            findings=image.findings,
            kin=image.kin,
        )
        earlier = draft.entries.pop(file)  # so that images come in the listing's order
        draft.entries[file] = [*earlier, entry] if file in draft.described else [entry]
        draft.described.add(file)
        if image.kin:
            draft.exported.add(file)
        files.append(file)
    return files


def _with_tables(images: Sequence[Description]) -> list[Description]:
    """Take images for tables if most hold several objects. A table may hold just one.

    That is decided for each listing of many images, and for all files of one image together.
    """
    listings = defaultdict(list)
    for image in images:
        listings[image.listing].append(image)
    is_each_alone = all(len(some) == 1 for some in listings.values())
    marked = []
    for some in [images] if is_each_alone else listings.values():
        placed = (sum(bool(a.box or a.segmentation) for a in image.annotations) for image in some)
        sizes = list(filter(None, placed))
        tables = sum(size > 1 for size in sizes) > len(sizes) / 2
        marked += [replace(i, is_table=tables) if i.is_table is None else i for i in some]
    return marked


def _find(draft: Draft, image: Description) -> InputFile:
    if image.image and image.image in draft.entries:
        return image.image
    try:
        named = draft.beside(image.listing, image.name)
        return named or draft.images.named(image.name, image.listing.name)
    except NotFound:
        if image.embedded is None:
            raise
    draft.add(image.embedded)
    return image.embedded
