import json
import shutil

import pytest

from db.migrations import format_of
from db.workspace import Workspace
from engine.basics.progress import silent
from engine.operations.verifying import verify
from engine.platform.people.access import sign_in
from tests.formats.contents import FOLDER, contents
from tests.serving import PASSWORD


@pytest.mark.parametrize("archive", sorted(FOLDER.glob("*.zip")), ids=lambda path: path.stem)
def test_a_workspace_of_each_released_format_opens_whole(archive, tmp_path):
    shutil.unpack_archive(archive, tmp_path)
    workspace = Workspace(tmp_path)
    assert contents(workspace) == json.loads(archive.with_suffix(".json").read_text())
    assert verify(workspace, silent).problems == []
    assert sign_in(workspace, "Sam", PASSWORD)


def test_the_present_format_has_a_kept_workspace(workspace):
    assert (FOLDER / f"{format_of(workspace.db)}.zip").exists()
