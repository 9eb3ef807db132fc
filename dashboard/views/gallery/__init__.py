"""Gallery: a dataset's images, its classes, its history, its bin and its export."""

from dashboard.views.gallery import bin, classes, export, history, images
from dashboard.widgets import address
from dashboard.widgets.header import dataset_header
from dashboard.widgets.visit import Visit
from db.words import UserRole

VIEWS = {"images": images, "classes": classes, "history": history, "bin": bin, "export": export}


def show(visit: Visit) -> None:
    dataset, bar = dataset_header(visit, "Gallery")
    with bar:
        titles = {name: name.capitalize() for name in VIEWS}
        offered = visit.views(titles, {"export": UserRole.ADMINISTRATOR})
        view = address.switch("view", "View", offered, ["page"])
    VIEWS[view].show(visit, dataset)
