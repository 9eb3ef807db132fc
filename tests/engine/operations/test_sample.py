from engine.datasets.curation.datasets import count_contents, list_datasets
from engine.operations.sample import load_sample
from engine.training.records import training_queue
from tests.support import bring_in


def test_the_sample_loads_once_marked_synthetic_with_a_run_of_each_kind(workspace):
    load_sample(workspace, workspace.owner_id)
    load_sample(workspace, workspace.owner_id)
    runs = training_queue(workspace)
    assert [(r.dataset.kind, r.dataset.synthetic, len(r.classes), r.notes) for r in runs] == [
        ("radiograph", True, 2, []),
        ("equipment", True, 8, []),
    ]
    assert count_contents(workspace, runs[1].dataset).tables == 10


def test_the_sample_stays_out_of_a_workspace_in_use(workspace):
    dataset, _ = bring_in(workspace)
    load_sample(workspace, workspace.owner_id)
    assert list_datasets(workspace) == [dataset]
