"""`python -m db.migrations "what changed"` drafts the migration for a change to the tables."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from alembic import command

from db.database import Database
from db.migrations import alembic_config, known_formats, migrate

config = alembic_config()
number = int(known_formats()[-1]) + 1
with TemporaryDirectory() as folder:
    database = Database(f"sqlite:///{Path(folder) / 'draft.sqlite'}")
    migrate(database)
    with database.engine.begin() as connection:
        config.attributes["connection"] = connection
        command.revision(config, sys.argv[1], autogenerate=True, rev_id=f"{number:04}")
    database.close()
