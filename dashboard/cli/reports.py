"""`wardlens report` and `compare`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from dashboard.cli.terminal import (
    AsJson,
    RunId,
    interface,
    show,
)
from db.words import ChartFormat, MaskOrigin, Role

app = typer.Typer()

Finding = Annotated[str | None, Option(metavar="NAME", help="One finding of a run of several.")]


@app.command()
def report(
    context: typer.Context,
    run_id: RunId,
    finding: Finding = None,
    html: Annotated[Path | None, Option(metavar="FILE", help="Write a one-file report.")] = None,
    images: Annotated[bool, Option("--images", help="Put images and file names in it.")] = False,
    tables: Annotated[Path | None, Option(metavar="FILE", help="Write the tables as CSV.")] = None,
    predictions: Annotated[
        Path | None, Option(metavar="FILE", help="Write each prediction as CSV.")
    ] = None,
    analysis: Annotated[
        Path | None, Option(metavar="FILE", help="Write a row for each film as CSV.")
    ] = None,
    charts: Annotated[
        Path | None, Option(metavar="DIR", help="Write the charts as SVG and PNG.")
    ] = None,
    method: Annotated[
        str | None, Option(help="Whose predictions, if not the main method's.")
    ] = None,
    masks: Annotated[MaskOrigin, Option(help="Whose masks they are from.")] = MaskOrigin.GIVEN,
    prevalence: Annotated[
        float | None, Option(min=0, max=1, help="The share of positive films.")
    ] = None,
    threshold: Annotated[float | None, Option(min=0, max=1, help="Try this threshold.")] = None,
    sensitivity: Annotated[
        float | None, Option(min=0, max=1, help="Try the one that finds this share.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show a finished run's figures."""
    from dashboard.report.writing import write_charts, write_report

    run = interface(context).run(run_id)
    run = run.finding(finding) if finding else run
    figures = run.report(prevalence=prevalence, threshold=threshold, sensitivity=sensitivity)
    if predictions:
        run.write_predictions(predictions, method, masks)
    if tables:
        run.write_tables(tables)
    if analysis:
        run.write_analysis(analysis)
    if charts:
        for form in ChartFormat:
            write_charts(run, charts, form)
    if html:
        write_report(run, html, images=images)
    show(figures, as_json)


@app.command()
def compare(
    context: typer.Context,
    run_ids: Annotated[list[int], Argument(metavar="RUN...", help="Two or more runs.")],
    finding: Finding = None,
    on: Annotated[Role | None, Option(help="Test images, or held-out teaching ones.")] = None,
    as_json: AsJson = False,
) -> None:
    """Compare runs on the objects that they share."""
    workspace = interface(context)
    runs = [workspace.run(key).finding(finding) if finding else key for key in run_ids]
    show(workspace.compare(*runs, on=on), as_json)
