import re

from dashboard.report import document
from engine.analysis.results.metrics import load_metrics
from engine.basics.progress import silent
from engine.datasets.curation.bulk import Selection
from tests.films import cohort, fair, ward
from tests.support import train_here


def test_a_report_leaves_out_a_mistake_that_is_held_back_for_text(
    workspace, tmp_path, shrinker, monkeypatch
):
    monkeypatch.setattr(document, "background_sections", lambda *given: [])  # it needs a worker
    dataset = ward(workspace, tmp_path, cohort(1, "clear", shows="covid") + fair(8, 12))
    metrics = load_metrics(workspace, train_here(workspace, dataset, positive="covid"))

    def shown():
        report = document.html_report(workspace, metrics, silent, with_images=True).decode()
        return set(re.findall(r"called \w+\. (f\d+\.png)", report))

    before = shown()
    assert "f0.png" in before
    Selection(workspace, dataset.id, [1], workspace.owner_id).mark_burned_in(True)
    assert shown() == before - {"f0.png"}
