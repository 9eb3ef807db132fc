"""Each finding's AUROC, with its interval."""

from plotly.graph_objects import Bar, Figure

from dashboard import palette
from dashboard.charts.style import as_text, styled, with_choices
from engine.analysis.results.findings import FindingsTable
from engine.analysis.results.tables import written
from engine.ml.evaluation.intervals import Estimate

CHANCE = 0.5


def auroc_chart(table: FindingsTable, chosen: int) -> Figure:
    """Draw a bar for each finding. A click gives the number of its run."""
    rows = table.trained
    aurocs = [each.estimates.get("auroc", Estimate()) for each in rows]
    values = [each.value or 0 for each in aurocs]
    bars = Bar(
        x=values,
        orientation="h",
        customdata=[[each.run] for each in rows],
        hovertext=[f"AUROC {written('auroc', each)}" for each in aurocs],
        hovertemplate="%{hovertext}<extra></extra>",
        marker_color=[palette.RIGHT if each.run == chosen else palette.LINE for each in rows],
        error_x={
            "array": [(e.high or value) - value for e, value in zip(aurocs, values, strict=True)],
            "arrayminus": [v - (e.low or v) for e, v in zip(aurocs, values, strict=True)],
            "color": palette.INK,
            "thickness": 1,
        },
    )
    figure = styled(Figure(bars), 60 + 26 * len(rows))
    names = [("▸ " if each.run == chosen else "") + as_text(each.finding, 24) for each in rows]
    figure.update_yaxes(tickvals=list(range(len(rows))), ticktext=names, autorange="reversed")
    figure.update_xaxes(range=[0, 1], title="AUROC", gridcolor=palette.PANEL)
    figure.add_vline(CHANCE, line={"dash": "dot", "color": palette.INK, "width": 1})
    return with_choices(figure, {each.run: each.finding for each in rows})
