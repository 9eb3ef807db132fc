"""A grid of numbered cells that can be clicked."""

from collections.abc import Sequence
from dataclasses import dataclass

from plotly.graph_objects import Figure, Heatmap, Scatter

from dashboard import palette
from dashboard.charts.style import as_text, styled, with_choices

LONGEST_NAME = 24
ROW_HEIGHTS = {3: 100, 10: 44, 25: 27}  # for up to so many rows


@dataclass(frozen=True)
class Cell:
    text: str
    hover: str
    shade: float  # from -1, most wrong, through 0, blank, to 1, most right


def share_right(share: float) -> float:
    """Turn a share of right answers into a shade in which one mistake among many shows."""
    return 0.2 if share == 1 else -0.1 - 0.9 * (1 - share)


def cell_grid(
    cells: Sequence[Sequence[Cell]],
    rows: Sequence[str],
    columns: Sequence[str],
    selected: tuple[int, int] | None,
    side: int | None = None,
    *,
    row_ids: Sequence[int] = (),
    column_ids: Sequence[int] = (),
) -> Figure:
    """Draw a grid of cells, each `side` high. A click gives "row-column".

    A grid that is a sorted part of a larger one gives the places that it has there as ids.
    """
    ys, xs = row_ids or range(len(rows)), column_ids or range(len(columns))
    side = side or next((height for most, height in ROW_HEIGHTS.items() if len(rows) <= most), 20)
    places = [(y, x, cell) for y, row in enumerate(cells) for x, cell in enumerate(row)]
    shading = Heatmap(
        z=[[cell.shade for cell in row] for row in cells],
        zmin=-1,
        zmax=1,
        colorscale=[[0, palette.WRONG], [0.5, palette.PANEL], [1, palette.RIGHT]],
        showscale=False,
        xgap=2,
        ygap=2,
        hoverinfo="skip",
    )
    # A click on a heat map selects nothing, so the numbers are points that can be.
    colours = ["white" if abs(cell.shade) > 0.7 else palette.INK for _, _, cell in places]
    numbers = Scatter(
        x=[x for _, x, _ in places],
        y=[y for y, _, _ in places],
        mode="markers+text",
        marker={"opacity": 0, "symbol": "square"},
        text=[as_text(cell.text) for _, _, cell in places],
        textfont={"color": colours, "size": min(20, max(9, 6 + side // 4))},
        customdata=[[f"{ys[y]}-{xs[x]}"] for y, x, _ in places],
        hovertext=["<br>".join(map(as_text, cell.hover.splitlines())) for _, _, cell in places],
        hoverinfo="text",
    )
    slanted = len(columns) > 4 and max(map(len, columns)) * len(columns) > 100
    figure = styled(Figure([shading, numbers]), len(rows) * side + (150 if slanted else 70))
    figure.update_layout(
        hovermode="closest", hoverdistance=-1, dragmode=False, margin_r=70 if slanted else 8
    )
    figure.update_xaxes(
        _axis(columns),
        side="top",
        range=[-0.5, len(columns) - 0.5],
        tickangle=(-90 if len(columns) > 25 else -40) if slanted else None,
    )
    figure.update_yaxes(_axis(rows), range=[len(rows) - 0.5, -0.5], ticklabelstandoff=6)
    figure.update_layout(font_size=min(13, side - 2))
    if selected:
        y, x = ys.index(selected[0]), xs.index(selected[1])
        figure.add_shape(
            type="rect",
            x0=x - 0.48,
            x1=x + 0.48,
            y0=y - 0.47,
            y1=y + 0.47,
            line={"color": palette.INK, "width": 3},
            fillcolor="rgba(0,0,0,0)",
            opacity=1,
        )
    filled = {
        f"{ys[y]}-{xs[x]}": cell.hover.replace("\n", " ") for y, x, cell in places if cell.text
    }
    return with_choices(figure, filled)


def _axis(names: Sequence[str]) -> dict[str, object]:
    labels = [as_text(name, LONGEST_NAME) for name in names]
    return {
        "tickvals": list(range(len(names))),
        "ticktext": labels,
        "showgrid": False,
        "ticks": "",
        "ticklabeloverflow": "allow",
    }
