"""Small confusion matrices side by side, with a table of the pairs that they confuse."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
import streamlit as st
from streamlit.components.v2.types import ComponentRenderer

from dashboard.assets import asset
from dashboard.widgets import address
from engine.analysis.results.confusions import (
    MANY_CLASSES,
    MOST_PAIRS,
    Cell,
    Matrix,
    classes_to_draw,
    confused_pairs,
)

FEW_CLASSES = 4  # whose matrix can be read on a phone


@dataclass(frozen=True)
class Panel:
    title: str
    note: str
    counts: Matrix  # (classes, classes)
    differs: np.ndarray | None = None  # the cells to mark


def chosen_cell(names: Sequence[str], n_classes: int) -> tuple[str, Cell] | None:
    """Read from the address which of these panels has a cell chosen, and which cell."""
    for name in names:
        if cell := address.cell(name, n_classes, n_classes):
            return name, cell
        if name in st.query_params:
            address.say_missing("a part of a chart", "None is chosen.")
    return None


def matrices(
    panels: Mapping[str, Panel],
    classes: Sequence[str],
    chosen: tuple[str, Cell] | None,
    key: str,
    *,
    above_chart: bool = False,
) -> None:
    """Show the panels. A click puts its cell into the address, under its panel's name.

    With many classes, or on a phone, the pairs come first. `above_chart` is for a page that has a
    large matrix of its own: it shows only what that cannot, and on a phone takes its place.
    """
    pooled = np.sum([np.asarray(panel.counts) for panel in panels.values()], axis=0)
    pairs = confused_pairs(pooled)
    drawn = classes_to_draw(pooled, chosen and chosen[1])
    cells = [*product(drawn, drawn), *pairs[:MOST_PAIRS]]
    named = {place for cell in cells for place in cell}

    def choose() -> None:
        if (clicked := st.session_state[f"{key}-matrices"].clicked) and clicked["panel"] in panels:
            address.put(clicked["panel"], clicked["cell"], [*panels, f"{key}_page"])

    data = {
        "panels": [_packed(name, panel, cells) for name, panel in panels.items()],
        "classes": {str(place): classes[place] for place in named},
        "drawn": drawn,
        "pairs": pairs[:MOST_PAIRS],
        "allPairs": len(pairs),
        "aboveChart": above_chart,
        "few": len(classes) <= FEW_CLASSES,
        "many": len(classes) > MANY_CLASSES and len(classes),
        "chosen": chosen and {"panel": chosen[0], "cell": "{}-{}".format(*chosen[1])},
    }
    _component()(data=data, key=f"{key}-matrices", on_clicked_change=choose)


def _packed(name: str, panel: Panel, cells: Sequence[Cell]) -> dict[str, object]:
    """Keep only the cells that hold something or are marked."""
    counts = np.asarray(panel.counts)
    totals = counts.sum(axis=1)
    differs = np.zeros(counts.shape, bool) if panel.differs is None else panel.differs
    kept = {
        f"{y}-{x}": [int(counts[y, x]), int(totals[y]), bool(differs[y, x])]
        for y, x in cells
        if counts[y, x] or differs[y, x]
    }
    return {"name": name, "title": panel.title, "note": panel.note, "cells": kept}


@cache
def _component() -> ComponentRenderer:
    return st.components.v2.component(
        "wardlens_matrices",
        html='<div class="frame"><div class="board"></div></div>',
        css=asset("matrices.css"),
        js=asset("matrices.js"),
    )
