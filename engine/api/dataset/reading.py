"""A dataset's shared readings."""

from collections.abc import Sequence
from typing import Any

from engine.api.arguments import as_names
from engine.api.dataset.base import DatasetBase
from engine.api.readings import SharedReading
from engine.datasets.readings.design import Design
from engine.datasets.readings.managing import start_round
from engine.datasets.readings.rounds import list_rounds


class Reading(DatasetBase):
    def start_reading(
        self,
        readers: Sequence[str],
        *,
        each: int | None = None,
        sample: int | None = None,
        by: Sequence[str] = (),
        equal: bool = False,
        with_labels: bool = False,
        adjudicator: str | None = None,
        classes: Sequence[str] = (),
        seed: int | None = None,
    ) -> SharedReading:
        """Share its objects, or a `sample` stratified `by` some details, among blind readers."""
        drawing: dict[str, Any] = {"size": sample, "by": as_names(by), "equal": equal, "seed": seed}
        design = Design(readers=as_names(readers), each=each, with_labels=with_labels, **drawing)
        key = start_round(
            self.store,
            self.info,
            design,
            self._owner,
            adjudicator=adjudicator,
            classes=as_names(classes),
        )
        return SharedReading(self.store, key)

    def readings(self) -> list[SharedReading]:
        """List its shared readings, the newest first."""
        return [
            SharedReading(self.store, each.id) for each in list_rounds(self.store, self.info.id)
        ]
