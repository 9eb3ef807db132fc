"""Heat maps with a column for each fold."""

from collections.abc import Callable, Sequence

from plotly.graph_objects import Figure

from dashboard.charts.grid import Cell, cell_grid, share_right
from engine.analysis.comparing.folds import FoldTable


def found_by_fold(
    table: FoldTable, rows: Sequence[int], folds: Sequence[str], selected: tuple[int, int] | None
) -> Figure:
    """Draw how many objects of each of these `rows` each fold named correctly."""

    def cell(row: int, column: int) -> Cell:
        held, right = int(table.held[row, column]), int(table.right[row, column])
        if not held:
            return Cell("", f"{folds[column]} has no {table.names[row]}", 0)
        hover = f"{folds[column]}: {right:,} of {held:,} {table.names[row]} right"
        return Cell(f"{right:,}/{held:,}", hover, share_right(right / held))

    return _grid(table, rows, folds, selected, cell)


def held_by_fold(
    table: FoldTable, rows: Sequence[int], folds: Sequence[str], selected: tuple[int, int] | None
) -> Figure:
    """Draw what each fold holds, shaded within each row so that small imbalances show."""

    def cell(row: int, column: int) -> Cell:
        held, total = int(table.held[row, column]), int(table.held[row].sum())
        hover = f"{folds[column]} holds {held:,} of {total:,} {table.names[row]}"
        return Cell(f"{held:,}", hover, held / total)

    return _grid(table, rows, folds, selected, cell)


def _grid(
    table: FoldTable,
    rows: Sequence[int],
    folds: Sequence[str],
    selected: tuple[int, int] | None,
    cell: Callable[[int, int], Cell],
) -> Figure:
    cells = [[cell(row, column) for column in range(len(folds))] for row in rows]
    names, height = [table.names[row] for row in rows], 44 if len(table.names) <= 10 else 24
    return cell_grid(cells, names, folds, selected, height, row_ids=rows)
