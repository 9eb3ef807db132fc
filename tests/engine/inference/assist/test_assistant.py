import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from db.errors import UserError
from engine.inference.assist import resident
from engine.inference.assist.assistant import Assistant, Attention
from engine.ml.masks.rle import Box
from engine.ml.segmenters.contract import Prompt
from engine.operations.blackout import black_out
from tests.support import bring_in, children, eventually, images_of, write_shapes

MIDDLE = Prompt((), Box(20, 10, 140, 110))


@pytest.fixture
def pictures(workspace, tmp_path):
    dataset, _ = bring_in(workspace, write_shapes(tmp_path, 1))
    return [image.picture_digest for image in images_of(workspace, dataset)]


def test_a_black_out_does_not_end_another_users_request(workspace, pictures):
    with closing(Assistant(workspace)) as assistant, ThreadPoolExecutor() as pool:
        waiting = pool.submit(assistant.attend, Attention(1))
        processes = eventually(lambda: children("inference"))
        assistant.forget()
        assert waiting.result().problems == assistant.attend(Attention(1)).problems == []
        assert children("inference") == processes


def test_a_blacked_out_photo_leaves_memory_and_the_others_stay_prepared(
    workspace, pictures, monkeypatch
):
    monkeypatch.setattr(resident, "DEFAULT_SEGMENTER", "opencv")
    inside = resident.Resident(workspace)
    before = [inside.outline(picture, MIDDLE) for picture in pictures]
    black_out(workspace, pictures[0], Box(0, 0, 10, 10), workspace.owner_id)
    monkeypatch.setattr(resident, "load_pixels", None)  # so that nothing can be prepared anew
    inside.forget()
    assert inside.outline(pictures[1], MIDDLE).box == before[1].box
    with pytest.raises(UserError, match="erased"):
        inside.outline(pictures[0], MIDDLE)


def test_the_server_starts_without_torch():
    code = "import sys, dashboard.server.app; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
