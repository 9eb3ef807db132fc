"""Puts the report together. Every text goes through `escape`."""

import base64
from collections.abc import Iterable, Iterator
from html import escape

from dashboard import palette
from dashboard.assets import asset
from dashboard.markup import table_html
from dashboard.report.print_charts import Chart, flow_chart, split_charts
from db.words import ChartFormat, UserRole
from db.workspace import Workspace
from engine.analysis.results.metrics import Evaluation, RunMetrics
from engine.analysis.results.sections import Section, all_sections
from engine.analysis.study.flow import FLOW
from engine.analysis.study.write_up import WriteUp
from engine.basics.progress import Progress
from engine.datasets.burned_in.gate import may_leave
from engine.datasets.curation.file_names import file_names
from engine.datasets.pictures import views
from engine.operations.report_background import background_sections

POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
MOST_IMAGES = 40


def html_report(
    workspace: Workspace, metrics: RunMetrics, progress: Progress, *, with_images: bool
) -> bytes:
    if with_images:
        workspace.db.require(UserRole.ADMINISTRATOR)
    write_up = WriteUp(workspace, metrics)
    sections = [
        *all_sections(workspace, metrics),
        *write_up.sections(),
        *background_sections(workspace, metrics, progress),
        *write_up.checklist(),
    ]
    parts: list[str] = []
    for place, section in enumerate(sections):
        parts += _section(section, 1 if place == 0 else 2 if section.opens_part else 3)
        if section.title == FLOW:
            parts.append(_figures([flow_chart(write_up.flow)]))
        if evaluation := section.evaluation:
            parts.append(_figures(split_charts(metrics, evaluation)))
            parts += _mistakes(workspace, metrics, evaluation, progress) if with_images else []
    return (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">'
        '<meta name="viewport" content="width=device-width">'
        f"<title>{escape(sections[0].title)}</title>"
        f"<style>{palette.css_variables()} {asset('report.css')}</style>"
        "</head><body>\n" + "\n".join(parts) + "\n</body></html>"
    ).encode()


def _section(section: Section, level: int) -> Iterator[str]:
    yield f"<h{level}>{escape(section.title)}</h{level}>"
    for warning in section.warnings:
        yield f'<p class="warning">{escape(warning)}</p>'
    for place, sentence in enumerate(section.sentences):
        style = ' class="lead"' if section.evaluation and place == 0 else ""
        yield f"<p{style}>{escape(sentence)}</p>"
    if section.rows:
        yield table_html(section.rows)


def _figures(charts: Iterable[Chart]) -> str:
    """Put charts into the page as SVG, in which Matplotlib has escaped every text."""
    figures = (
        f'<figure style="width: {chart.size[0]}in">'
        f"<svg{chart.render(ChartFormat.SVG).decode().partition('<svg')[2]}"
        f"<figcaption>{escape(chart.caption)}</figcaption></figure>"
        for chart in charts
    )
    return f'<div class="charts">{"".join(figures)}</div>'


def _mistakes(
    workspace: Workspace, metrics: RunMetrics, evaluation: Evaluation, progress: Progress
) -> Iterator[str]:
    wrong = evaluation.predictions[~evaluation.predictions.erased].mistakes()
    surest, classes = list(wrong[:MOST_IMAGES]), metrics.run.classes
    free = may_leave(workspace, {each.example.image_id for each in surest}, progress)
    shown = [each for each in surest if each.example.image_id in free]
    names = file_names(workspace, {prediction.example.image_id for prediction in shown})
    yield f"<h3>The {len(surest)} surest mistakes</h3>"
    if held := len(surest) - len(shown):
        yield f"<p>Not shown, as their images may have a name in their pixels: {held}.</p>"
    yield '<div class="mistakes">'
    for prediction in shown:
        item = prediction.example
        jpeg = views.thumbnail(workspace, item.picture_digest, item.box, item.mask_digest)
        caption = (
            f"{classes[prediction.label]}, called {classes[prediction.predicted]}. "
            f"{names.get(item.image_id, '')}"
        )
        yield (
            f'<figure><img alt="" src="data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}">'
            f"<figcaption>{escape(caption)}</figcaption></figure>"
        )
    yield "</div>"
