"""What changes between the drawing of a page and its write is refused in the write itself."""

import pytest

from db.errors import UserError
from db.words import Decision, Kind
from engine.analysis.review.decisions import decisions, settle
from engine.datasets.curation.bulk import Selection
from engine.datasets.curation.classes import rename_class
from engine.datasets.curation.datasets import ensure_dataset
from engine.datasets.curation.history import Seen
from engine.datasets.curation.labels import set_label
from tests.films import cohort, ward
from tests.support import labels_of

pytestmark = pytest.mark.both_databases


def test_a_row_that_someone_edited_since_is_refused_with_all_its_action(workspace, tmp_path):
    dataset, owner = ward(workspace, tmp_path, cohort(3, "clear")), workspace.owner_id
    seen = Seen.now(workspace)
    set_label(workspace, dataset.id, [2], "covid", owner)
    rename_class(workspace, dataset.id, 1, "normal", owner)
    with seen.required():
        for write in (
            lambda: Selection(workspace, dataset.id, [1, 2], owner).label("mass"),
            lambda: settle(workspace, dataset.id, 2, Decision.LABEL_STANDS, owner),
            lambda: rename_class(workspace, dataset.id, 1, "healthy", owner),
        ):
            with pytest.raises(UserError, match="changed since you saw it"):
                write()
        for label in ("nodule", "mass"):  # another row, and then one's own edit of it
            set_label(workspace, dataset.id, [3], label, owner)
    assert list(labels_of(workspace, dataset).values()) == [["normal"], ["covid"], ["mass"]]
    assert decisions(workspace, dataset.id) == []


def test_a_new_dataset_is_never_an_old_one_of_the_same_name(workspace):
    ensure_dataset(workspace, "Ward A", Kind.RADIOGRAPH, workspace.owner_id)
    with pytest.raises(UserError, match='called "Ward A" already'):
        ensure_dataset(workspace, "ward a", Kind.RADIOGRAPH, workspace.owner_id, only_new=True)
