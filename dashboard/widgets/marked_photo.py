"""A photo with its objects outlined and numbered, above their names."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

import streamlit as st

from dashboard.widgets import text
from engine.ml.masks.geometry import outlines
from engine.ml.masks.label_places import LabelPlace, Rings, place_labels
from engine.ml.masks.rle import Box, Rle


@dataclass(frozen=True)
class Mark:
    shape: Rle | Box
    text: str  # it carries the meaning, and the colour only repeats it
    colour: str


def marked_photo(source: str, size: tuple[int, int], marks: Sequence[Mark], tallest: int) -> None:
    """Show the picture at `source`, an address or a data URL. No number covers an outline."""
    shapes = [outlines(mark.shape) for mark in marks]
    labels = place_labels(size, shapes)
    x, y, width, height = labels.view
    drawn = (
        _drawn(number, mark.colour, rings, place, labels.radius)
        for number, (mark, rings, place) in enumerate(
            zip(marks, shapes, labels.places, strict=True), start=1
        )
    )
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{x} {y} {width} {height}" '
        'font-family="sans-serif" font-weight="bold" text-anchor="middle" '
        f'stroke-linejoin="round">{"".join(drawn)}</svg>'
    )
    # Streamlit strips SVG from HTML, so the outlines are a second picture on top of the photo.
    overlay = "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
    frame = f"aspect-ratio: {width / height}; max-width: {tallest * width / height:.0f}px"
    photo = f"left: {-x / width:%}; top: {-y / height:%}; width: {size[0] / width:%}"
    st.html(
        f'<div class="wl-marked" style="{frame}"><img src="{escape(source)}" alt="The photo" '
        f'style="{photo}"><img src="{overlay}" alt=""></div>'
    )
    text.chips((f"{number} {mark.text}", mark.colour) for number, mark in enumerate(marks, start=1))


def _drawn(number: int, colour: str, rings: Rings, place: LabelPlace, radius: float) -> str:
    path = "".join(f"M{' '.join(f'{x},{y}' for x, y in ring)}Z" for ring in rings)
    (x, y), (to_x, to_y) = place.centre, place.points_at
    path += f"M{x},{y} {to_x},{to_y}"
    lines = (
        f'<path d="{path}" fill="none" stroke="{ink}" stroke-width="{width}"/>'
        for ink, width in (("white", radius / 4), (colour, radius / 8))
    )
    return (
        f'{"".join(lines)}<circle cx="{x}" cy="{y}" r="{radius * 0.8}" fill="{colour}"/>'
        f'<text x="{x}" y="{y}" dy="0.35em" font-size="{radius}" fill="white">{number}</text>'
    )
