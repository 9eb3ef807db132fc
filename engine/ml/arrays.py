"""Names for the arrays that cross module boundaries, and a way to thin one."""

from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Pixels: TypeAlias = NDArray[np.uint8]  # (height, width, 3) in RGB, or (height, width) in grey
Bitmap: TypeAlias = NDArray[np.bool_]  # (height, width), true on the object
Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Scalar = TypeVar("Scalar", bound=np.generic)


def evenly(rows: NDArray[Scalar], most: int) -> NDArray[Scalar]:
    """Pick at most so many rows, at even steps."""
    return rows[:: max(1, -(-len(rows) // most))]
