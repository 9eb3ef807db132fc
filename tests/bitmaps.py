"""Masks for property tests."""

from itertools import groupby

from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays


@st.composite
def bitmaps(draw):
    """Stretched by whole factors, so that there are runs of one pixel and of thousands."""
    cells = draw(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=8)))
    tall, wide = (draw(st.sampled_from([1, 3, 17])) for _ in range(2))
    return cells.repeat(tall, axis=0).repeat(wide, axis=1)


def runs_of(bitmap):
    """COCO's plain run lengths, counted pixel by pixel: down the columns, background first."""
    pixels = bitmap.flatten(order="F").tolist()
    return [0] * pixels[0] + [len(list(run)) for _, run in groupby(pixels)]
