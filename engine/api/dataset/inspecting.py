"""A dataset's checklists, and the inspections that were held against them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING, Any, TypeAlias

from engine.api.arguments import PathLike, as_names
from engine.api.dataset.base import DatasetBase
from engine.api.frames import frame
from engine.api.inspections import (
    InspectionRecord,
    as_day,
    erase_numbered,
    find_inspections,
    sheet_items,
)
from engine.api.outcome import Erased
from engine.inference.inspections.records import InspectionFilter
from engine.inference.recognition import checklists
from engine.inference.recognition.checklists import Checklist, ChecklistItem

if TYPE_CHECKING:
    import pandas as pd

# Classes, each by itself or with its quantity.
Items: TypeAlias = Mapping[str, int] | Iterable[str | tuple[str, int]]


class Inspecting(DatasetBase):
    def checklist(
        self,
        name: str,
        items: Items = (),
        *,
        critical: Items = (),
        sheet: PathLike | None = None,
        places: Sequence[str] | None = None,
        every_days: int | None = None,
    ) -> Checklist:
        """Give the checklist of this name. With anything more, first define or change it."""
        given = _items(critical, critical=True) + _items(items, critical=False)
        given += sheet_items(self.store, self.info, sheet) if sheet else []
        if given or places is not None or every_days is not None:
            earlier = checklists.checklist_named(self.store, self.info, name)
            checklists.save_checklist(
                self.store,
                self.info,
                name,
                given or (earlier.items if earlier else []),
                self._owner,
                earlier,
                places=places and as_names(places),
                every_days=every_days,
            )
        return checklists.find_checklist(self.store, self.info, name)

    def checklists(self) -> "pd.DataFrame":
        """Give a row for each item of each checklist."""
        columns = ("checklist", "item", "quantity", "critical")
        rows = (
            (each.name, item.name, item.quantity, item.critical)
            for each in checklists.list_checklists(self.store, self.info)
            for item in each.items
        )
        return frame((dict(zip(columns, row, strict=True)) for row in rows), columns)

    def inspections(
        self,
        *,
        checklist: str | None = None,
        place: str | None = None,
        since: date | str | None = None,
        until: date | str | None = None,
        practice: bool = False,
        csv: PathLike | None = None,
    ) -> list[InspectionRecord]:
        """List its inspections, the latest first. `csv` also gets a row for each of their items."""
        of = checklists.find_checklist(self.store, self.info, checklist).id if checklist else None
        wanted = InspectionFilter(self.info.id, practice, of, place, as_day(since), as_day(until))
        return find_inspections(self.store, wanted, csv)

    def erase_inspection(
        self,
        number: int,
        *,
        photos_only: bool = False,
        confirm: bool | Callable[[str], bool] = False,
    ) -> Erased:
        """Erase an inspection, or only its photos, for good. `confirm` is as for a patient."""
        return erase_numbered(
            self.store, self.info.id, number, photos_only=photos_only, confirm=confirm
        )


def _items(items: Items, *, critical: bool) -> list[ChecklistItem]:
    given: Iterable[Any] = [items] if isinstance(items, str) else items
    given = given.items() if isinstance(given, Mapping) else given
    pairs = ((each, 1) if isinstance(each, str) else each for each in given)
    return [ChecklistItem(name, int(quantity), critical) for name, quantity in pairs]
