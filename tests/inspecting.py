"""Inspections of made-up photos, on which a made-up model sees what a test tells it to."""

from itertools import count
from types import SimpleNamespace

import numpy as np

from db.words import Verdict
from engine.inference.inspections import photos, steps
from engine.inference.inspections.records import read_inspection
from engine.inference.recognition.recogniser import Detection
from engine.ml.masks.rle import Rle
from engine.ml.segmenters.contract import Proposal
from tests.support import encoded, noise

CLASSES = ["bag", "syringe", "tube"]
RUN = SimpleNamespace(id=7, name=None, description="quick", class_ids=[1, 2, 3], classes=CLASSES)
VERDICTS = {"": Verdict.CONFIDENT, "?": Verdict.CHECK, "??": Verdict.UNKNOWN}
OWNER = 1
SEEDS = count(100)


def square(place):
    bitmap = np.zeros((30, 40), bool)
    bitmap[10:14, 6 * place + 1 : 6 * place + 5] = True
    return Rle.encode(bitmap)


def detection(place, word):
    """A "tube" is confident, a "tube?" is to check, and a "tube??" is unknown."""
    name, mask = word.rstrip("?"), square(place)
    scores, verdict = [float(each == name) for each in CLASSES], VERDICTS[word.removeprefix(name)]
    return Detection(mask.box, Proposal(mask, 1), CLASSES.index(name), scores, 0.9, verdict, "", [])


class Inspector:
    def __init__(self, workspace, checklist, run=RUN, **options):
        self.workspace = workspace
        self.key = steps.start_inspection(workspace, checklist, run, OWNER, **options)

    @property
    def now(self):
        return read_inspection(self.workspace, self.key)

    @property
    def lines(self):
        return {n.name: (n.state, n.by_model, n.by_person) for n in self.now.lines}

    def photograph(self, *words, data=None, **options):
        data = data or encoded(noise(next(SEEDS)))
        photo = photos.add_photo(self.workspace, self.key, data, OWNER, **options)
        found = [detection(place, word) for place, word in enumerate(words)]
        photos.add_detections(self.workspace, self.key, photo, found, OWNER)
        return photo

    def take(self, change):
        steps.take_step(self.workspace, self.key, change, OWNER)

    def say(self, number, name, identity="item", **more):
        self.take(steps.Identify(object=number, identity=identity, name=name, **more))

    def count(self, name, **details):
        number = next(line.number for line in self.now.lines if line.name == name)
        self.take(steps.Count(line=number, **details))

    def finish(self, note=""):
        self.take(steps.Finish(seen=self.now.last_step, note=note))
        return self.now
