"""What still needs a person in an inspection. Each doubt can be settled with one answer."""

from collections import Counter
from dataclasses import dataclass

from db.words import Verdict
from engine.inference.inspections.records import LineState, Photo, SeenObject, WholeInspection


@dataclass(frozen=True)
class Doubt:
    """An object that may be a line's item, a line without an object, or the other way round."""

    line: int | None
    object: int | None
    twin: int | None = None  # an object of that item which counts on an earlier photo


def doubts_of(inspection: WholeInspection) -> list[Doubt]:
    """List the objects that would fill a line, and then the lines that none would fill.

    Clutter that could fill no line is no doubt, so it never holds an inspection up.
    """
    short = {line.name: line for line in inspection.lines if line.state is LineState.TO_CHECK}
    needed = Counter({name: line.quantity - line.found for name, line in short.items()})
    waiting = [(p, seen) for p in inspection.photos for seen in p.objects if _is_open(seen)]
    doubts = []
    for photo, seen in sorted(waiting, key=lambda pair: _rank(pair[1])):
        if needed[name := seen.name or seen.guess or ""] > 0:
            needed[name] -= 1
            doubts.append(Doubt(short[name].number, seen.number, _twin(inspection, photo, name)))
        elif seen.tapped and not seen.identity:
            doubts.append(Doubt(None, seen.number))
    doubts.sort(key=lambda doubt: doubt.object or 0)
    return doubts + [Doubt(line.number, None) for name, line in short.items() if needed[name]]


def _is_open(seen: SeenObject) -> bool:
    if seen.repeats:
        return seen.another is None
    return not (seen.identity or seen.ticked)


def _rank(seen: SeenObject) -> tuple[bool, bool, float]:
    """Put first what a person pointed at, and then what the model is surest of."""
    return not seen.tapped, seen.verdict is Verdict.UNKNOWN, -(seen.reliability or 0)


def _twin(inspection: WholeInspection, photo: Photo, name: str) -> int | None:
    earlier = inspection.photos[: inspection.photos.index(photo)]
    counted = (s for each in earlier for s in each.objects if s.name == name and not s.repeats)
    return next((seen.number for seen in counted), None)
