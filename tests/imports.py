"""Imports of files that exist only in memory, planned and with their objects placed."""

import json

from engine.datasets.intake.labels.sheets import SheetChoices
from engine.datasets.intake.plan import ImportOptions
from engine.datasets.intake.planner import plan_import
from engine.datasets.intake.prepare import look_at
from engine.datasets.intake.sources.files import InputFile
from engine.datasets.kinds import TRAITS
from tests.support import encoded, noise

PHOTO = encoded(noise(0, (64, 48)), "JPEG")


def as_bytes(content):
    if isinstance(content, dict | list):
        content = json.dumps(content, ensure_ascii=False, indent=1)
    return content.encode() if isinstance(content, str) else content


def planned(files, kind="equipment", encoding=None, **options):
    """`files` map names to bytes, text or JSON. A list of names stands for photos."""
    files = files if isinstance(files, dict) else dict.fromkeys(files, PHOTO)
    inputs = [InputFile(name, lambda c=content: as_bytes(c)) for name, content in files.items()]
    sheet = SheetChoices(encoding=encoding)
    return plan_import(inputs, ImportOptions(kind=kind, sheet=sheet, **options))


def objects(plan, kind="equipment"):
    """Each image's objects as (label, box, the mask's area)."""
    return {
        entry.file.name: [
            (o.label, o.box and tuple(o.box), o.mask and o.mask.area)
            for o in look_at(entry, TRAITS[kind])[2]
        ]
        for entry in plan.entries
    }
