"""`python -m benchmarks.recognition DATA WORKSPACE`: final models in use, on dental tables.

It takes the runs of the `frozen` part of `benchmarks.equipment`, and makes them if there are none.
"""

import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import cv2
import numpy as np

from benchmarks.equipment import frozen
from db.words import JobState, Verdict
from db.workspace import Workspace
from engine.basics.progress import silent
from engine.datasets.curation.datasets import find_dataset
from engine.datasets.decoding.pixels import clean
from engine.datasets.intake.labels.coco import read_coco
from engine.datasets.intake.labels.outlines import place
from engine.inference.recognition.checklists import ChecklistItem
from engine.inference.recognition.recogniser import Detection, Recogniser
from engine.inference.recognition.ticking import Presence, tick
from engine.ml.arrays import Pixels
from engine.ml.masks.rle import Rle
from engine.ml.segmenters.registry import DEFAULT_SEGMENTER, load_segmenter
from engine.training.features import FeatureStore
from engine.training.records import RunInfo, list_runs
from engine.training.verdicts import verdicts_of

RECIPES = ("quick", "thorough")
LOOK_ALIKES = (
    {"double_ended_probe_a", "double_ended_probe_b", "double_ended_probe_c"},
    {"tweezers_a", "tweezers_b", "tweezers_angled"},
    {"retractor_a", "retractor_b"},
    {"long_clamp", "short_clamp", "needle_holder"},
)


def tables(listing: Path) -> Iterator[tuple[str, Pixels, list[tuple[str, Rle]]]]:
    for image in read_coco(listing.read_bytes()):
        picture = clean((listing.parent / image.name).read_bytes(), lossless=False)
        outlines = (place(annotation, image.size, picture) for annotation in image.annotations)
        yield (
            image.name,
            np.asarray(picture.image),
            [(o.label, o.mask) for o in outlines if o.label and o.mask],
        )


def unknown_items(recogniser: Recogniser, listing: Path) -> str:
    verdicts: Counter[Verdict] = Counter()
    for _, pixels, objects in tables(listing):
        if others := [mask for label, mask in objects if label not in recogniser.run.classes]:
            verdicts.update(
                verdicts_of(
                    recogniser.classifier.predict(pixels, others)[0], recogniser.run.thresholds
                )
            )
    return (
        f"of {verdicts.total()} other instruments, {verdicts[Verdict.CONFIDENT]} confident and "
        f"{verdicts[Verdict.UNKNOWN]} unknown"
    )


def rescaled(recogniser: Recogniser, listing: Path, scale: float) -> str:
    def resized(array: Pixels) -> Pixels:
        method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
        return np.asarray(
            cv2.resize(array, None, fx=scale, fy=scale, interpolation=method), np.uint8
        )

    right = []
    for _, pixels, objects in tables(listing):
        masks = [Rle.encode(resized(mask.decode() * np.uint8(255)) > 127) for _, mask in objects]
        predicted = recogniser.classifier.predict(resized(pixels), masks)[0].predicted
        right += [
            recogniser.run.classes[p] == label
            for p, (label, _) in zip(predicted, objects, strict=True)
        ]
    return f"{np.mean(right):.1%} at {scale} times the size"


def tally(
    run: RunInfo, detections: list[Detection], whole: set[str], there: set[str]
) -> Counter[tuple[str, Presence]]:
    """Asks for one of every class. `there` also has the items that the photo's edge cuts."""
    items = [ChecklistItem(name) for name in run.classes]
    seen = [(run.classes[each.label], each.verdict) for each in detections]
    counts: Counter[tuple[str, Presence]] = Counter()
    for line in tick(items, seen, run.classes).lines:
        if (name := line.item.name) in whole:
            counts["on the table", line.presence] += 1
        elif name not in there:
            alike = any(name in group and group & there for group in LOOK_ALIKES)
            counts[
                "absent, with a look-alike there" if alike else "absent otherwise", line.presence
            ] += 1
    return counts


def main(data: Path, workspace: Workspace) -> None:
    listing = data / "tables.json"
    segmenter = load_segmenter(DEFAULT_SEGMENTER, workspace.models_folder, silent)
    runs = {
        (r.recipe, len(r.classes)): r
        for r in list_runs(workspace, find_dataset(workspace, "dental"))
        if r.job.state is JobState.DONE
    }
    models = {
        key: Recogniser(FeatureStore(workspace), run, lambda: segmenter, silent)
        for key, run in runs.items()
        if key[0] in RECIPES
    }
    for recipe in RECIPES:
        print(f"{recipe}, Dental-8: {unknown_items(models[recipe, 8], listing)}")
        print(
            f"{recipe}, Dental-18: "
            f"{', '.join(rescaled(models[recipe, 18], listing, scale) for scale in (0.5, 2))}"
        )

    everything = {
        name: {label for label, _ in objects}
        for name, _, objects in tables(data / "tables-with-cut-objects.json")
    }
    counts = {recipe: Counter[tuple[str, Presence]]() for recipe in RECIPES}
    ratios: dict[str, list[float]] = {recipe: [] for recipe in RECIPES}
    encoding = []
    for name, pixels, objects in tables(listing):
        started = time.perf_counter()
        scene = segmenter.prepare(pixels)
        encoding.append(time.perf_counter() - started)
        found = segmenter.find(scene, single=False)
        searching = time.perf_counter() - started
        for recipe in RECIPES:
            started = time.perf_counter()
            detections = models[recipe, 18].predict(pixels, found) if found else []
            counts[recipe] += tally(
                runs[recipe, 18], detections, {label for label, _ in objects}, everything[name]
            )
            ratios[recipe].append((searching + time.perf_counter() - started) / encoding[-1])
    for recipe in RECIPES:
        print(
            f"{recipe}: a photo to its checklist in {median(ratios[recipe]):.2f} times the "
            f"encoder's {median(encoding):.2f} s"
        )
        for (truth, presence), count in sorted(counts[recipe].items()):
            print(f"  {truth}: {count} {presence}")


if __name__ == "__main__":
    folder, root = map(Path, sys.argv[1:])
    if not root.exists():
        frozen(root, folder)
    main(folder / "dental", Workspace(root))
