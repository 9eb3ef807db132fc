"""A press acts exactly once, wherever Streamlit stops the run that should answer it."""

import sys
from types import SimpleNamespace

import pytest
from streamlit.runtime.scriptrunner import StopException
from streamlit.testing.v1 import AppTest

from dashboard.widgets import writes


@pytest.fixture(autouse=True)
def _own_main(monkeypatch):
    """AppTest leaves its script as the main module, which each later fork would run."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


def script(show):
    show()


def writes_after_a_press(workspace, stopped_at):
    """Press a button, stop that run at one moment, and let two more runs follow."""
    visit = SimpleNamespace(workspace=workspace, may=lambda role: True)
    stops, written = [], []

    def reach(moment):
        if moment in stops:
            stops.clear()
            raise StopException

    def act():
        reach("before the write")
        with workspace.db.write():
            written.append(1)
        reach("after the write")

    def show():
        reach("before the button")
        writes.button(visit, "Save", act, shown=1)

    app = AppTest.from_function(script, args=(show,), default_timeout=60).run()
    stops.append(stopped_at)
    app.button[0].click().run()
    assert stops == []
    assert not app.run().run().exception
    return len(written)


@pytest.mark.parametrize("moment", ["before the button", "before the write", "after the write"])
def test_a_press_whose_run_is_stopped_writes_once(workspace, moment):
    assert writes_after_a_press(workspace, moment) == 1


def test_a_press_that_nothing_took_does_not_act_on_a_later_visit(workspace, monkeypatch):
    monkeypatch.setattr(writes, "PRESS_LASTS_SECONDS", 0)
    assert writes_after_a_press(workspace, "before the button") == 0
