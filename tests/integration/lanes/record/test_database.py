import sqlite3
from contextlib import closing

import psutil
import pytest

from lanes.record.database import MIGRATIONS, RecordDatabase
from lanes.repo.paths import Repo
from lanes.util.errors import FileError


def test_a_record_of_a_newer_format_is_not_left_open(project):
    database = RecordDatabase(Repo(project.root))
    database.repo.make_state_dir()
    with closing(sqlite3.connect(database.path)) as connection:
        connection.execute(f"PRAGMA user_version = {len(MIGRATIONS) + 1}")
    with pytest.raises(FileError) as raised:  # its traceback would keep an unclosed connection alive
        database.query("SELECT 1")
    assert raised.value.path == database.path
    assert str(database.path.resolve()) not in [file.path for file in psutil.Process().open_files()]
