"""Lines and outlines as arrays of (x, y) points."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline

from sample_data.draw.raster import Floats

Point = tuple[float, float]


def spline(knots: ArrayLike, *, closed: bool = False) -> Floats:
    """A smooth curve through the knots."""
    points = np.asarray(knots, dtype=float)
    if closed:
        points = np.vstack([points, points[:1]])
    # Centripetal spacing keeps the curve from looping where knots are close together.
    steps = np.linalg.norm(np.diff(points, axis=0), axis=1) ** 0.5
    along = np.concatenate([[0], steps.cumsum()])
    curve = CubicSpline(along, points, bc_type="periodic" if closed else "natural")
    return np.asarray(curve(np.linspace(0, along[-1], 100)))


def ellipse(centre: Point, radius_x: float, radius_y: float) -> Floats:
    angles = np.linspace(0, 2 * np.pi, 80)
    return np.column_stack(
        [centre[0] + radius_x * np.cos(angles), centre[1] + radius_y * np.sin(angles)]
    )


def turn(points: ArrayLike, angle: float) -> Floats:
    """The points rotated about the origin by `angle` radians."""
    cos, sin = np.cos(angle), np.sin(angle)
    return np.asarray(np.asarray(points) @ np.array([[cos, sin], [-sin, cos]]))


def heading(start: Floats, end: Floats) -> float:
    step_x, step_y = end - start
    return float(np.arctan2(step_y, step_x))
