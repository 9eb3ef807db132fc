"""Error against the share of answers that is accepted."""

from plotly.graph_objects import Figure, Scatter

from dashboard import palette
from dashboard.charts.style import styled
from engine.analysis.results.trust import Trust


def error_against_accepted(trust: Trust, wanted: float) -> Figure:
    hover = "%{x:.0%} accepted, %{y:.1%} of them wrong<extra></extra>"
    figure = Figure(
        Scatter(
            x=trust.accepted,
            y=trust.errors,
            mode="lines",
            line_color=palette.RIGHT,
            name="The most reliable answers first",
            hovertemplate=hover,
        )
    )
    if trust.confident:
        x, y = trust.confident / trust.count, trust.confidently_wrong / trust.confident
        marker = {"color": palette.INK, "size": 12, "symbol": "diamond"}
        figure.add_trace(
            Scatter(
                x=[x],
                y=[y],
                mode="markers",
                marker=marker,
                name="The confident ones",
                hovertemplate=hover,
                cliponaxis=False,
            )
        )
    figure.add_trace(
        Scatter(
            x=[0, 1],
            y=[wanted] * 2,
            mode="lines",
            line={"color": palette.WRONG, "dash": "dot"},
            name="The error rate asked for",
            hoverinfo="skip",
        )
    )
    styled(figure, 320).update_layout(legend={"orientation": "h", "y": 1.02, "yanchor": "bottom"})
    figure.update_xaxes(
        title_text="Share of answers accepted", tickformat=".0%", range=[0, 1.01], showgrid=False
    )
    return figure.update_yaxes(
        title_text="Wrong among them", tickformat=".0%", rangemode="tozero", gridcolor=palette.PANEL
    )
