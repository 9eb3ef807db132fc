"""The one-file report for the Python interface. It is here since the engine draws no charts."""

from engine.api.arguments import PathLike
from engine.api.run import Run


def write_report(run: Run, file: PathLike, *, images: bool = False) -> None:
    """Write a run's report as HTML. With `images`, it shows the surest mistakes and their names."""
    from dashboard.report.document import html_report  # only now, since it loads Plotly

    run.save(
        file,
        "the report, with images" if images else "the report",
        lambda progress: html_report(run.store, run.results, progress, with_images=images),
    )
