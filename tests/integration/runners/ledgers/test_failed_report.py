"""A report that cannot be rendered."""

import json

from lanes.record.facts import NoteLogged
from lanes.util.files import MAX_BYTES
from lanes.util.private_data import DENYLIST
from runners.ledgers.catalogue import APPEND_ONLY_LEDGERS
from runners.ledgers.writing import write_ledgers
from tests.support.samples.looper import FOLDER, looper_repo


def test_it_fails_like_any_other_ledger_and_the_progress_is_saved(project):
    looper_repo(project).configure(surfaces={"guide": {"paths": ["guide.md"]}})
    with (project.root / DENYLIST).open("wb") as denylist:
        denylist.truncate(MAX_BYTES + 1)  # too large to read, so no cell with text can be masked
    reader = project.reader()
    reader.record.add("api", NoteLogged(run="", grain="task", text="Seen"))
    messages = write_ledgers(reader, refresh=True)
    assert [message for message in messages if DENYLIST in message] == [messages[-1]]
    assert [path.name for path in (project.root / FOLDER).glob("*_REPORT*")] == ["ROI_REPORT.local.md"]
    progress = json.loads((reader.repo.state_dir / "ledgers.json").read_text())
    assert messages[-1].startswith("a ledger cannot be written")
    assert len(progress["cursors"]) == len(APPEND_ONLY_LEDGERS)
