"""`wardlens report`."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from dashboard.cli.terminal import (
    AsJson,
    RunId,
    open_workspace,
    print_json,
    print_rows,
    say,
    showing_progress,
)
from db.errors import UserError
from db.words import Kind, MaskOrigin

if TYPE_CHECKING:
    from db.workspace import Workspace
    from engine.analysis.results.metrics import RunMetrics
    from engine.analysis.results.sections import Section


app = typer.Typer()


@app.command()
def report(
    context: typer.Context,
    run_id: RunId,
    html: Annotated[Path | None, Option(metavar="FILE", help="Write a one-file report.")] = None,
    images: Annotated[bool, Option("--images", help="Put images and file names in it.")] = False,
    tables: Annotated[Path | None, Option(metavar="FILE", help="Write the tables as CSV.")] = None,
    predictions: Annotated[
        Path | None, Option(metavar="FILE", help="Write each prediction as CSV.")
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
    from engine.analysis.results.downloads import figures_json, tables_csv
    from engine.analysis.results.metrics import load_metrics
    from engine.analysis.results.sections import all_sections
    from engine.platform.people.events import note_export
    from engine.training.records import get_run

    workspace = open_workspace(context)
    metrics = load_metrics(workspace, get_run(workspace, run_id))
    asked = {"prevalence": prevalence, "threshold": threshold, "sensitivity": sensitivity}
    trial = _trial(metrics, {name: value for name, value in asked.items() if value is not None})
    if predictions:
        predictions.write_bytes(_predictions(workspace, metrics, method, masks))
    if tables:
        tables.write_bytes(tables_csv(all_sections(workspace, metrics)))
    if html:
        from dashboard.report.document import html_report

        with showing_progress() as progress:
            html.write_bytes(html_report(workspace, metrics, progress, with_images=images))
    written = {
        "the predictions, with file names": predictions,
        "the tables": tables,
        "the report" + ", with images" * images: html,
    }
    for what in filter(written.get, written):
        note_export(workspace, workspace.owner_id, f"Run {run_id}: {what}", metrics.run.dataset.id)
    if as_json:
        print_json(figures_json(workspace, metrics) | ({"trade_off": trial} if trial else {}))
    else:
        _print_sections(all_sections(workspace, metrics))
        for sentence in trial.get("summary", ()):
            say(sentence, style="bold")


def _trial(metrics: "RunMetrics", asked: dict[str, float]) -> dict[str, Any]:
    from engine.analysis.results.film_tables import describe_trade_off
    from engine.analysis.results.imbalance import trade_off

    run = metrics.run
    if not asked:
        return {}
    if run.dataset.kind is not Kind.RADIOGRAPH or run.positive is None:
        raise UserError("A threshold needs a run on radiographs that has a positive class.")
    if {"threshold", "sensitivity"} <= asked.keys():
        raise UserError("Give either a threshold or a sensitivity, which picks one.")
    trade = trade_off(metrics, metrics.evaluations[0], run.positive, **asked)
    return {
        "threshold": trade.threshold,
        "prevalence": trade.prevalence,
        "sensitivity": asdict(trade.sensitivity),
        "specificity": asdict(trade.specificity),
        "missed_per_1000": trade.missed_per_thousand,
        "false_alarms_per_1000": trade.false_alarms_per_thousand,
        "summary": describe_trade_off(run.classes[run.positive], trade),
    }


def _predictions(
    workspace: "Workspace", metrics: "RunMetrics", method: str | None, masks: MaskOrigin
) -> bytes:
    from engine.analysis.results.downloads import predictions_csv
    from engine.basics.wording import listed
    from engine.datasets.curation.file_names import file_names

    if method not in (None, *metrics.methods):
        raise UserError(
            f'This run has no method "{method}": it has {listed(list(metrics.methods), 20)}.'
        )
    if masks is MaskOrigin.AUTOMATIC and not metrics.raw:
        raise UserError(
            "This run was not tested from raw photos: train with --set raw_photos=true."
        )
    given = metrics.methods[method] if method else metrics.predictions
    names = file_names(workspace, {example.image_id for example in metrics.examples})
    return predictions_csv(
        metrics.run, given if masks is MaskOrigin.GIVEN else metrics.raw_answers, names
    )


def _print_sections(sections: Iterable["Section"]) -> None:
    for section in sections:
        say(section.title, style="bold underline" if section.opens_part else "bold")
        for warning in section.warnings:
            say(warning, style="yellow")
        for sentence in section.sentences:
            say(sentence)
        if section.rows:
            print_rows("", section.rows)
        else:
            say()
