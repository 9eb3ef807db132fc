"""A grid of thumbnails, each of which opens on a click."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache

import streamlit as st
from streamlit.components.v2.types import ComponentRenderer

from dashboard.assets import asset


@dataclass(frozen=True)
class Chip:
    text: str
    colour: str


@dataclass(frozen=True)
class Tile:
    id: int
    src: str
    description: str
    chips: list[Chip]
    note: str


@cache
def _component() -> ComponentRenderer:
    return st.components.v2.component(
        "wardlens_tiles",
        html='<div class="tiles"></div>',
        css=asset("tiles.css"),
        js=asset("tiles.js"),
    )


def tile_grid(tiles: Sequence[Tile], key: str) -> int | None:
    """The id of the tile that was just clicked, if one was."""
    result = _component()(
        data=[asdict(tile) for tile in tiles], key=key, on_opened_change=lambda: None
    )
    return next((tile.id for tile in tiles if tile.id == result.opened), None)
