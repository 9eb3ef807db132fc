import shutil
import sqlite3

from db.workspace import Workspace
from engine.analysis.study.agreement import agreements
from engine.datasets.readings.rounds import THE_LABEL, list_rounds, load_round
from engine.datasets.readings.turns import reader_queue
from tests.formats.contents import FOLDER

COVID, CLEAR, OWNER, SAM = 1, 2, 1, 2


def test_second_readings_of_the_released_format_are_taken_over(tmp_path):
    """Films 1 to 4 were imported as covid, and film 1 has been relabelled clear since."""
    shutil.unpack_archive(FOLDER / "0001.zip", tmp_path)
    with (released := sqlite3.connect(tmp_path / "wardlens.sqlite")):
        released.executemany(
            "INSERT INTO readings (object_id, reader_id, first_id, second_id, settled, turn) "
            "VALUES (?, ?, ?, ?, ?, 0.5)",
            [
                (1, SAM, COVID, CLEAR, False),  # settled by the new label
                (3, SAM, COVID, CLEAR, True),  # settled for the label
                (4, SAM, COVID, CLEAR, False),  # still in dispute
                (5, SAM, CLEAR, CLEAR, False),
                (6, SAM, CLEAR, None, False),  # not read yet
                (5, OWNER, CLEAR, COVID, False),
            ],
        )
    released.close()
    workspace = Workspace(tmp_path)
    sams, owners = (load_round(workspace, each.id) for each in list_rounds(workspace, 1))
    assert {
        case.object_id: (
            {reader: answer.class_id for reader, answer in case.answers.items()},
            case.truth and (case.truth[0].class_id, case.truth[1]),
        )
        for case in sams.cases
    } == {
        1: ({THE_LABEL: COVID, "Sam": CLEAR}, (CLEAR, "adjudicated")),
        3: ({THE_LABEL: COVID, "Sam": CLEAR}, (COVID, "adjudicated")),
        4: ({THE_LABEL: COVID, "Sam": CLEAR}, None),
        5: ({THE_LABEL: CLEAR, "Sam": CLEAR}, (CLEAR, "agreed")),
        6: ({THE_LABEL: CLEAR}, None),
    }
    assert [[case.object_id for case in each.disputed] for each in (sams, owners)] == [[4], [5]]
    assert [(a.count, a.unanimous, a.statistic) for a in agreements(sams)] == [(4, 1, "Cohen's")]
    queue = reader_queue(workspace, sams.info.id, SAM)
    assert (queue.done, queue.left) == (4, 1)
