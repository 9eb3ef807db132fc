"""A grid of thumbnails, which can be opened and ticked."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field
from functools import cache

import streamlit as st
from streamlit.components.v2.types import ComponentRenderer

from dashboard import palette
from dashboard.assets import asset
from dashboard.server.picture_routes import picture_url
from db.words import Role, Status
from engine.basics.wording import counted
from engine.datasets.curation.gallery import ImageCard

CLASSES_A_TILE = 2


@dataclass(frozen=True)
class Chip:
    text: str
    colour: str


@dataclass(frozen=True)
class Tile:
    id: int
    src: str | None  # None for what has been erased
    description: str
    chips: Sequence[Chip] = ()
    note: str = ""


@dataclass
class Ticks:
    """What is ticked in one grid, over all its pages."""

    scope: object = None
    ids: set[int] = field(default_factory=set)
    epoch: int = 0  # goes up when the page, and not the user, sets the ticks
    drawn: dict[int, Tile] = field(default_factory=dict)

    def follow(self, listed: Iterable[int], tiles: Sequence[Tile]) -> None:
        """Untick what has left the list. That, or a change to a ticked tile, is a new epoch."""
        changed = any(self.drawn.get(t.id, t) != t for t in tiles if t.id in self.ids)
        self.drawn = {tile.id: tile for tile in tiles}
        if (kept := self.ids.intersection(listed)) != self.ids or changed:
            self.set(kept)

    def set(self, ids: Iterable[int] = ()) -> None:
        self.ids = {*ids}
        self.epoch += 1


def ticks_for(name: str, scope: object) -> Ticks:
    """Return the ticked tiles. A new `scope` clears them, so none stays ticked out of sight."""
    ticks: Ticks = st.session_state.setdefault(f"{name} ticks", Ticks())
    if ticks.scope != scope:
        ticks.scope = scope
        ticks.set()
    return ticks


@cache
def _component() -> ComponentRenderer:
    return st.components.v2.component(
        "wardlens_tiles",
        html='<div class="tiles"></div>',
        css=asset("tiles.css"),
        js=asset("tiles.js"),
    )


def tile_grid(
    tiles: Sequence[Tile],
    key: str,
    ticks: Ticks | None = None,
    *,
    opens: bool = True,
    large: bool = False,
    on_ticks: Callable[[dict[int, bool]], object] = lambda changed: None,
) -> int | None:
    """Show tiles, and return the id of one just opened. Without `opens`, a click ticks."""

    def take_ticks() -> None:
        sent = st.session_state[key].ticks
        if ticks and sent and sent["epoch"] == ticks.epoch:
            changed = {item: on for item, on in sent["ticks"] if on != (item in ticks.ids)}
            ticks.ids ^= changed.keys()
            on_ticks(changed)

    data = {
        "tiles": [asdict(tile) for tile in tiles],
        "ticked": ticks and [tile.id for tile in tiles if tile.id in ticks.ids],
        "epoch": ticks and ticks.epoch,
        "opens": opens,
        "large": large,
    }
    result = _component()(
        data=data, key=key, on_opened_change=lambda: None, on_ticks_change=take_ticks
    )
    return next((tile.id for tile in tiles if tile.id == result.opened and tile.src), None)


def image_tile(image: ImageCard) -> Tile:
    labels = {item.label or "No label": palette.class_colour(item.colour) for item in image.objects}
    chips = [Chip(*label) for label in labels.items()]
    if len(chips) > CLASSES_A_TILE or not chips:
        chips = [Chip(counted(len(image.objects), "object"), palette.class_colour(None))]
    marks = {item.status.capitalize() for item in image.objects if item.status is not Status.ACTIVE}
    if image.role is Role.TEST:
        marks.add("Test")
    if image.burned_in:
        marks.add("Text")
    short_name = image.name.rpartition("/")[2]
    url = picture_url(image.picture_digest, "thumbnail")
    return Tile(image.id, url, short_name, chips, " · ".join([*sorted(marks), short_name]))
