import pytest

from db.errors import NotAllowed, UserError
from engine.operations import starting
from engine.training.launch import start_run
from engine.training.recipes import RunRequest
from engine.training.records import list_runs
from tests.films import cohort, ward


def test_a_large_run_is_started_in_another_process_but_only_for_who_may(
    workspace, tmp_path, monkeypatch
):
    def start(view):
        request = RunRequest(positive="covid")
        return starting.start_from_page(start_run, view, dataset, request, workspace.owner_id)

    def refuse(role):
        raise NotAllowed("A viewer cannot.")

    dataset = ward(workspace, tmp_path, cohort(6, "clear") + cohort(6, "covid"))
    monkeypatch.setattr(starting, "MOST_IN_THE_SERVER", 11)
    with pytest.raises(NotAllowed):
        start(workspace.guarded(refuse, workspace.db.hidden))
    with pytest.raises(UserError):
        start(workspace.guarded(workspace.db.require, lambda connection: [dataset.id]))
    monkeypatch.setattr("engine.training.launch.take_stock", None)  # in this process only
    assert [start(workspace)] == list_runs(workspace, dataset)
