"""Heat maps with a column for each fold."""

from collections.abc import Mapping, Sequence

from plotly.graph_objects import Figure

from dashboard.charts.grid import Cell, cell_grid, share_right
from engine.analysis.results.predictions import PredictionRow

Table = Mapping[str, Sequence[Sequence[PredictionRow]]]  # from a row's name to each fold's objects


def found_by_fold(table: Table, folds: Sequence[str], selected: tuple[int, int] | None) -> Figure:
    def cell(name: str, fold: str, predictions: Sequence[PredictionRow]) -> Cell:
        if not predictions:
            return Cell("", f"{fold} has no {name}", 0)
        right = sum(prediction.right for prediction in predictions)
        hover = f"{fold}: {right:,} of {len(predictions):,} {name} right"
        return Cell(f"{right:,}/{len(predictions):,}", hover, share_right(right / len(predictions)))

    cells = [
        [cell(name, *each) for each in zip(folds, row, strict=True)] for name, row in table.items()
    ]
    return cell_grid(cells, list(table), folds, selected, side=_side(table))


def held_by_fold(table: Table, folds: Sequence[str], selected: tuple[int, int] | None) -> Figure:
    """Draw what each fold holds, shaded within each row so that small imbalances show."""
    cells = [
        [
            Cell(
                f"{len(predictions):,}",
                f"{fold} holds {len(predictions):,} of {sum(map(len, row)):,} {name}",
                len(predictions) / sum(map(len, row)),
            )
            for fold, predictions in zip(folds, row, strict=True)
        ]
        for name, row in table.items()
    ]
    return cell_grid(cells, list(table), folds, selected, side=_side(table))


def _side(table: Table) -> int:
    return 44 if len(table) <= 10 else 24
