"""Accuracy on each table photo, by each model."""

from collections.abc import Sequence

from plotly.graph_objects import Figure

from dashboard.charts.grid import Cell, cell_grid, share_right
from engine.analysis.results.metrics import TableScores
from engine.basics.wording import percent, span, whole_percent
from engine.training.records import RunInfo


def table_accuracy(
    run: RunInfo, tables: Sequence[TableScores], selected: tuple[int, int] | None
) -> Figure:
    """Draw each table's accuracy, with a column for each model and the folds' median."""

    def cell(text: str, hover: str, accuracy: float) -> Cell:
        return Cell(text, hover, share_right(accuracy))

    def row(table: TableScores) -> list[Cell]:
        cells = [
            cell(
                f"{table.correct[model]}/{table.objects}",
                f"Table {table.number}, {run.model_name(model).lower()}: {percent(accuracy)} right",
                accuracy,
            )
            for model, accuracy in table.accuracy.items()
        ]
        middle = table.spread
        quartiles = span(percent(middle.lower_quartile), percent(middle.upper_quartile))
        hover = f"Table {table.number}, the folds' IQR: {quartiles}"
        return [*cells, cell(whole_percent(middle.median), hover, middle.median)]

    return cell_grid(
        [row(table) for table in tables],
        [f"Table {table.number}" for table in tables],
        [*map(run.model_name, tables[0].accuracy), "Folds' median"],
        selected,
        row_ids=[table.number - 1 for table in tables],
    )
