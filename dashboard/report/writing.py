"""The report and its charts for the Python interface. They are here since the engine draws none."""

from dashboard.report.document import html_report
from dashboard.report.print_charts import chart_files
from db.words import ChartFormat
from engine.api.arguments import PathLike, as_path, one_of, write_private
from engine.api.console import user_errors
from engine.api.run import Run
from engine.platform.people.events import note_export


def write_report(run: Run, file: PathLike, *, images: bool = False) -> None:
    """Write a run's report as HTML. With `images`, it shows the surest mistakes and their names."""
    run.save(
        file,
        "the report, with images" if images else "the report",
        lambda progress: html_report(run.store, run.results, progress, with_images=images),
    )


def write_charts(run: Run, folder: PathLike, format: str = ChartFormat.SVG) -> None:
    """Write each of the report's charts into a folder, as `svg` or `png`, fit to print."""
    files = list(chart_files(run.store, run.results, one_of(ChartFormat, format)))
    with user_errors():
        as_path(folder).mkdir(parents=True, exist_ok=True)
    for name, content in files:
        write_private(as_path(folder) / name, content)
    note_export(run.store, run.store.owner_id, f"Run {run.id}: the charts", run.info.dataset.id)
