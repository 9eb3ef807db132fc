"""Counts an inspection's objects against its list. No item counts twice unless a person says so."""

from collections import Counter, defaultdict

from db.tables import Inspection, InspectionLine, InspectionObject
from db.words import LineRemark, Verdict


def name_of(row: InspectionObject) -> str | None:
    """Name the item that an object stands for: by a person's word, or else by the model's tick."""
    if row.identity:
        return row.name
    return row.guess if is_tick(row) else None


def is_tick(row: InspectionObject) -> bool:
    return row.verdict is Verdict.CONFIDENT and not row.tapped


def repeats(inspection: Inspection) -> dict[int, int]:
    """Map each object that may have been photographed twice to the one that it may be, by number.

    An item counts on the first photo that shows it. On a later one it counts only if a person has
    said that it is another.
    """
    first: dict[str, InspectionObject] = {}
    found = {}
    for photo in inspection.photos:
        for row in photo.objects:
            if (name := name_of(row)) and not row.another:
                earlier = first.setdefault(name, row)
                if earlier not in photo.objects:
                    found[row.number] = earlier.number
    return found


def recount(inspection: Inspection) -> None:
    """Bring the lines' counts, and the model's record, up to date with the objects."""
    objects = [row for photo in inspection.photos for row in photo.objects]
    twice = repeats(inspection)
    counted = defaultdict(list)
    for row in objects:
        if row.number not in twice:
            counted[name_of(row)].append(row)
    ticks = [row for row in objects if is_tick(row)]
    renamed = Counter(row.guess for row in ticks if name_of(row) != row.guess)
    inspection.ticks = inspection.overturned = 0
    for line in inspection.lines:
        seen = counted[line.name]
        stand = sum(is_tick(row) and row.guess == line.name and not row.another for row in seen)
        stand, found = min(stand, line.quantity), _found(line, len(seen))
        line.by_model = min(stand, found)
        line.by_person = found - line.by_model
        inspection.ticks += stand + renamed[line.name]
        inspection.overturned += stand - line.by_model + renamed[line.name]


def _found(line: InspectionLine, on_photos: int) -> int:
    """Count a line's items. A count by hand is of them all, so it is never added to the photos'."""
    if line.remark is LineRemark.REPLACED:
        return line.quantity
    if line.remark is LineRemark.MISSING:
        return min(on_photos if line.by_hand is None else line.by_hand, line.quantity - 1)
    return min(max(on_photos, line.by_hand or 0), line.quantity)


def reopen(inspection: Inspection, name: str | None) -> None:
    """Take back the note that an item is missing, now that one has turned up."""
    for line in inspection.lines:
        if line.name == name and line.remark is LineRemark.MISSING:
            line.remark = None


def forget_comparisons(inspection: Inspection, name: str | None) -> None:
    """Ask again which of an item's objects are the same, now that one of them has gone."""
    for photo in inspection.photos:
        for row in photo.objects:
            if name_of(row) == name:
                row.another = None
