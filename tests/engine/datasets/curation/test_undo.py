"""The law of the history: whatever was done can be taken back."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import inspect, select

from db.errors import UserError
from db.tables import Action, Checklist, Class, Image, Object
from db.words import Role
from engine.datasets.curation import classes
from engine.datasets.curation.bin import restore, restore_class
from engine.datasets.curation.bulk import Selection
from engine.datasets.curation.undo import undo_action
from engine.datasets.curation.versions import object_history, restore_object
from engine.inference.recognition import checklists
from tests.kits import in_one_workspace, one_of_each, unique
from tests.support import edit

OWNER = 1
NAMES = ["bag", "syringe", "tube"]


class Curator:
    """Each `do_` method is one thing that a user can do. Its numbers choose what it is done to."""

    def __init__(self, workspace, folder):
        self.workspace = workspace
        self.dataset = one_of_each(workspace, folder, *NAMES, name=unique())
        self.place = (workspace, self.dataset.id)
        self.do_save_checklist(0, 0)

    def rows(self, table):
        query = select(table).join(Image) if table is Object else select(table)
        with self.workspace.db.read() as session:
            mine = query.filter_by(dataset_id=self.dataset.id).order_by(table.id)
            return session.scalars(mine).all()

    def pick(self, table, number):
        rows = self.rows(table)
        return rows[-1 - number % len(rows)]

    def state(self):
        """Every column, but for the count of a checklist's versions."""
        return {
            (table.__name__, row.id): {
                name: getattr(row, name)
                for name in set(inspect(table).columns.keys()) - {"version"}
            }
            for table in (Class, Image, Object, Checklist)
            for row in self.rows(table)
        }

    def change(self, number, **values):
        row = self.pick(Object, number)
        edit(self.workspace, row.image_id, {"key": row.key} | values)

    def do_label(self, a, b):
        self.change(a, label=self.pick(Class, b).id)

    def do_change(self, a, b):
        changes = [{"label": None}, {"mask": [9, 3, 36]}, {"status": "unsure"}, {"deleted": True}]
        self.change(a, **changes[b])

    def do_add_object(self, a, b):
        new = {"key": unique(), "mask": [b, 2, 46 - b], "label": self.pick(Class, b).id}
        edit(self.workspace, self.pick(Image, a).id, new)

    def do_bulk(self, a, b):
        some = Selection(*self.place, [self.pick(Image, n).id for n in range(a + 1)], OWNER)
        [some.exclude, some.include, some.delete, lambda: some.set_role(Role.TEST)][b]()

    def do_restore(self, a, b):
        images, objects = [self.pick(Image, a).id], [self.pick(Object, b).id]
        restore(*self.place, OWNER, image_ids=images, object_ids=objects)

    def do_restore_version(self, a, b):
        versions = object_history(self.workspace, key := self.pick(Object, a).id)
        restore_object(self.workspace, key, versions[-1 - b % len(versions)].edit_id, OWNER)

    def do_rename(self, a, b):
        classes.rename_class(*self.place, self.pick(Class, a).id, [*NAMES, "mask"][b], OWNER)

    def do_set_key(self, a, b):
        classes.set_digit(*self.place, self.pick(Class, a).id, b + 1, OWNER)

    def do_merge(self, a, b):
        classes.merge_classes(*self.place, self.pick(Class, a).id, self.pick(Class, b).id, OWNER)

    def do_delete_class(self, a, _):
        classes.delete_class(*self.place, self.pick(Class, a).id, OWNER)

    def do_restore_class(self, a, _):
        restore_class(*self.place, self.pick(Class, a).id, OWNER)

    def do_save_checklist(self, a, b):
        item = checklists.ChecklistItem("", b + 1, class_id=self.pick(Class, a).id)
        earlier = checklists.checklist_named(self.workspace, self.dataset, "Tray")
        checklists.save_checklist(self.workspace, self.dataset, "Tray", [item], OWNER, earlier)

    def do_delete_checklist(self, *_):
        tray = checklists.find_checklist(self.workspace, self.dataset, "Tray")
        checklists.delete_checklist(self.workspace, tray, OWNER)

    def do_undo(self, a, b):
        undo_action(*self.place, self.pick(Action, a + b // 3 * 4).id, OWNER)


numbers = st.integers(0, 3)
deeds = st.sampled_from([name for name in vars(Curator) if name.startswith("do_")])
often = st.sampled_from(["do_merge", "do_undo"])


@pytest.mark.both_databases
@settings(in_one_workspace, max_examples=25)
@given(st.lists(st.tuples(deeds | often, numbers, numbers), min_size=4, max_size=14))
def test_any_edits_undone_from_the_last_leave_things_as_they_were(workspace, tmp_path, steps):
    curator = Curator(workspace, tmp_path)
    done = []
    for deed, *chosen in steps:
        before, latest = curator.state(), curator.pick(Action, 0).id
        with suppress(UserError):
            getattr(curator, deed)(*chosen)
        if (action := curator.pick(Action, 0).id) == latest:
            assert curator.state() == before
        else:
            done.append((action, before))
        live = [row for row in curator.rows(Class) if not row.deleted]
        assert len({row.name for row in live}) == len({row.digit for row in live}) == len(live)
        assert {row.class_id for row in curator.rows(Object)} <= {None, *(row.id for row in live)}

    for action, before in reversed(done):
        assert undo_action(*curator.place, action, OWNER).sentence == "Undone."
        now = curator.state()
        assert {key: now[key] for key in before} == before
        assert all(now[key]["deleted"] for key in now.keys() - before.keys())
