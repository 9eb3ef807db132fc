"""Gallery: a dataset's images, its classes, its history and its bin."""

from dashboard.views.gallery import bin, classes, history, images
from dashboard.widgets import address
from dashboard.widgets.header import dataset_header
from dashboard.widgets.outcome import show_outcome
from dashboard.widgets.visit import Visit

VIEWS = {"images": images, "classes": classes, "history": history, "bin": bin}


def show(visit: Visit) -> None:
    dataset, bar = dataset_header(visit, "Gallery")
    with bar:
        view = address.switch("view", "View", {name: name.capitalize() for name in VIEWS}, ["page"])
    show_outcome(visit, dataset)
    VIEWS[view].show(visit, dataset)
