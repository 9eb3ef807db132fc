"""Holds what was seen against a checklist. The list never steers what is seen."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from db.words import Verdict
from engine.basics.wording import counted
from engine.inference.recognition.checklists import ChecklistItem


class Presence(StrEnum):
    PRESENT = "present"
    TO_CHECK = "to check"
    MISSING = "missing"


@dataclass(frozen=True)
class ChecklistLine:
    item: ChecklistItem
    presence: Presence
    confident: int
    remark: str = ""


@dataclass(frozen=True)
class Ticked:
    lines: list[ChecklistLine]
    extra: dict[str, int]  # from a class's name to how many more were seen than are listed
    unresolved: int  # objects that are to check or unknown

    @property
    def complete(self) -> bool:
        return not self.unresolved and all(line.presence is Presence.PRESENT for line in self.lines)

    @property
    def sentence(self) -> str:
        if self.complete:
            return "Complete: every item on the list was recognised."
        counts = Counter(line.presence for line in self.lines)
        critical = sum(
            line.item.critical and line.presence is Presence.MISSING for line in self.lines
        )
        parts = [
            f"{counts[Presence.PRESENT]} of {counted(len(self.lines), 'item')} present",
            counts[Presence.MISSING]
            and f"{counts[Presence.MISSING]} missing"
            + (f" ({critical} critical)" if critical else ""),
            counts[Presence.TO_CHECK] and f"{counts[Presence.TO_CHECK]} to check",
        ]
        look = (
            f" Look at {counted(self.unresolved, 'object')} on the photo yourself."
            if self.unresolved
            else ""
        )
        return f"Not complete: {', '.join(part for part in parts if part)}.{look}"


def tick(
    items: Sequence[ChecklistItem], seen: Sequence[tuple[str, Verdict]], known: Sequence[str]
) -> Ticked:
    """Hold objects, each a class's name and a verdict, against a list.

    `known` are the model's classes. Only a confident object ticks an item. An unknown one is unlike
    every class, so it cannot stand in for the one that happens to be nearest.
    """
    confident = Counter(name for name, verdict in seen if verdict is Verdict.CONFIDENT)
    doubtful = Counter(name for name, verdict in seen if verdict is Verdict.CHECK)

    def line(item: ChecklistItem) -> ChecklistLine:
        if item.name not in known:
            return ChecklistLine(item, Presence.TO_CHECK, 0, "This model has not learned it.")
        if not seen:
            return ChecklistLine(
                item, Presence.TO_CHECK, 0, "Nothing at all was found on the photo."
            )
        sure, unsure = confident[item.name], doubtful[item.name]
        if sure >= item.quantity:
            return ChecklistLine(item, Presence.PRESENT, sure)
        remark = f"{counted(unsure, 'object')} may be this." if unsure else ""
        return ChecklistLine(
            item,
            Presence.TO_CHECK if sure + unsure >= item.quantity else Presence.MISSING,
            sure,
            remark,
        )

    wanted = Counter({item.name: item.quantity for item in items})
    unresolved = len(seen) - confident.total()
    return Ticked([line(item) for item in items], dict(confident - wanted), unresolved)
