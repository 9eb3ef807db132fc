"""Heat maps with a column for each fold."""

from collections.abc import Callable, Mapping, Sequence

from plotly.graph_objects import Figure

from dashboard.charts.grid import Cell, cell_grid, share_right
from engine.analysis.results.predictions import PredictionRow

Table = Mapping[str, Sequence[Sequence[PredictionRow]]]  # from a row's name to each fold's objects


def found_by_fold(
    table: Table, rows: Sequence[int], folds: Sequence[str], selected: tuple[int, int] | None
) -> Figure:
    """Draw how many objects of each of these `rows` each fold named correctly."""

    def cell(name: str, fold: str, predictions: Sequence[PredictionRow], _total: int) -> Cell:
        if not predictions:
            return Cell("", f"{fold} has no {name}", 0)
        right = sum(prediction.right for prediction in predictions)
        hover = f"{fold}: {right:,} of {len(predictions):,} {name} right"
        return Cell(f"{right:,}/{len(predictions):,}", hover, share_right(right / len(predictions)))

    return _grid(table, rows, folds, selected, cell)


def held_by_fold(
    table: Table, rows: Sequence[int], folds: Sequence[str], selected: tuple[int, int] | None
) -> Figure:
    """Draw what each fold holds, shaded within each row so that small imbalances show."""

    def cell(name: str, fold: str, predictions: Sequence[PredictionRow], total: int) -> Cell:
        held = len(predictions)
        return Cell(f"{held:,}", f"{fold} holds {held:,} of {total:,} {name}", held / total)

    return _grid(table, rows, folds, selected, cell)


def _grid(
    table: Table,
    rows: Sequence[int],
    folds: Sequence[str],
    selected: tuple[int, int] | None,
    cell: Callable[[str, str, Sequence[PredictionRow], int], Cell],
) -> Figure:
    every_name = list(table)
    names = [every_name[row] for row in rows]
    cells = [
        [
            cell(name, fold, own, sum(map(len, table[name])))
            for fold, own in zip(folds, table[name], strict=True)
        ]
        for name in names
    ]
    return cell_grid(cells, names, folds, selected, 44 if len(table) <= 10 else 24, row_ids=rows)
