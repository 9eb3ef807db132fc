import shutil
import sqlite3

from sqlalchemy import select

from db.tables import Reading, Round
from db.workspace import Workspace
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
    with Workspace(tmp_path).db.read() as session:
        assert session.scalars(select(Round.created_by).order_by(Round.id)).all() == [OWNER, SAM]
        rows = session.scalars(select(Reading).filter_by(round_id=2, voice="adjudicator"))
        assert {row.object_id: row.class_id for row in rows} == {1: CLEAR, 3: COVID}
