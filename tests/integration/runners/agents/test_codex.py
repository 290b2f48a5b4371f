import shlex
import tomllib

from runners.agents import AGENTS
from runners.execution.hook_config import build_hook_config, write_hook_settings
from tests.support.samples.recordings import NOW, RECORDINGS, lines_of, meter_of


def test_reconnecting_without_end_is_an_outage_which_we_end(project):
    back = [*lines_of("codex-conn-refused"), lines_of("codex-success")[2]]
    assert meter_of("codex", back).current_outage("", NOW) is None
    script = f"cat {shlex.quote(str(RECORDINGS / 'codex-conn-refused.jsonl'))}; barrier never"
    project.loop().agent(script, format="codex", stall=0.1).cli("run", "--once", code=None)
    [run] = project.runs()
    assert (run["outcome"], run["usd"]) == ("api_error", None)
    assert "waiting for network" in project.cli("logs", "--lane", "main").stdout


def test_any_folder_name_survives_in_the_toml_of_the_hooks(project):
    reader, folder = project.loop().configure().reader(), project.scratch / 'é "a=b", \\ 🙂'
    hook_config = build_hook_config(
        reader, reader.read_repo(), reader.read_named_worker("main"), project.root, None, None
    )
    hooks = tomllib.loads(AGENTS["codex"].hook_settings_argument(write_hook_settings(hook_config, folder)))["hooks"]
    assert str(folder) in shlex.split(hooks["Stop"][0]["hooks"][0]["command"])
    assert len(hooks["state"]) == len(hooks) - 1 == 4
