"""Gallery: a dataset's images, its classes, its history, its bin and its export."""

from dashboard.views.gallery import bin, classes, export, history, images
from dashboard.widgets import address
from dashboard.widgets.header import dataset_header
from dashboard.widgets.outcome import show_outcome
from dashboard.widgets.visit import Visit

VIEWS = {"images": images, "classes": classes, "history": history, "bin": bin, "export": export}


def show(visit: Visit) -> None:
    dataset, bar = dataset_header(visit, "Gallery")
    with bar:
        view = address.switch("view", "View", {name: name.capitalize() for name in VIEWS}, ["page"])
    show_outcome(visit, dataset)
    VIEWS[view].show(visit, dataset)
