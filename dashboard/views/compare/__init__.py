"""Compare: the folds of one run, or several runs."""

from dashboard.views.compare import folds, runs
from dashboard.widgets import address
from dashboard.widgets.header import dataset_header
from dashboard.widgets.visit import Visit

VIEWS = {"folds": folds, "runs": runs}


def show(visit: Visit) -> None:
    dataset, bar = dataset_header(visit, "Compare")
    with bar:
        view = address.switch("view", "View", {name: name.capitalize() for name in VIEWS})
    VIEWS[view].show(visit, dataset)
