"""Warnings for the operator before loop-tui takes over a loop that has a harness of its own."""

import json
import re
import shlex
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec import structs

from lanes.agent_settings import SUPPORTED_KEYS, AgentSettings, read_agent
from lanes.errors import FileError
from lanes.files import decode, list_names, read_text
from lanes.layouts import LAYOUTS
from lanes.layouts.base import HarnessDefaults
from lanes.settings import SETTINGS_FILES, EffectiveSettings
from lanes.site import RepoState
from lanes.survey import RepoReader
from lanes.text import one_line
from lanes.times import format_exact_duration, parse_duration
from lanes.yaml_tree import YamlNode
from runners.schedulers.workflow_file import is_generated

WORKFLOWS = ".github/workflows"
CRONTAB_TIMEOUT = 5

_FormatSetting = Callable[[str, str], str]
_PERMISSIONS = {True: "skipped", False: "enforced"}
_BARE_YAML_WORD = re.compile(r"(?!(?:null|true|false)$)[a-z][\w./-]*")
_CALLS_LOOP_TUI = re.compile(r"(?<![\w.-])loop-tui\s(?:[^;&|]*\s)?(?:run|tick)\b")
_OUR_JOB = re.compile(r" --json --scheduled \w+ '")  # matches our own job, whatever its paths are called
_ASSIGNMENT = re.compile(r"\s*(\w+)\s*=\s*(.*?)\s*")
_COMMENT = re.compile(r"(?:^|\s)#.*")


def external_schedule_warnings(reader: RepoReader, repo_state: RepoState, lane: str) -> list[str]:
    """Return a warning for each crontab line and each workflow that starts the lane's own harness."""
    pattern = LAYOUTS[(repo_state.specs | repo_state.on_demand)[lane].layout].launch_line_pattern
    if not pattern:
        return []
    root, launch_pattern = reader.repo.root, re.compile(pattern)
    found = [*_find_in_crontab(root, launch_pattern), *_find_in_workflows(root, launch_pattern)]
    return [f"{place} also starts this loop: {one_line(line, 200)}" for place, line in found]


def harness_differences(reader: RepoReader, repo_state: RepoState, lane: str, *, skip_permissions: bool) -> list[str]:
    """Describe each way in which our runs will differ from the harness's, with the setting that restores it."""
    spec = (repo_state.specs | repo_state.on_demand)[lane]
    harness = LAYOUTS[spec.layout].harness_defaults(reader.layout_context(repo_state, spec.layout), spec)
    if harness is None:
        return []
    settings = repo_state.settings_of(lane)
    own = repo_state.settings.lanes[lane].values if lane in repo_state.settings.lanes else {}
    mixed = any(other.layout != spec.layout for other in repo_state.specs.values())

    def format_setting(key: str, value: str) -> str:
        return f"`lanes: {{{lane}: {{{key}: {value}}}}}`" if mixed or key in own else f"`{key}: {value}`"

    found = [
        *_agent_differences(harness, settings.agent, format_setting, skip_permissions=skip_permissions),
        *_workflow_differences(
            harness, settings, format_setting, pushes=repo_state.settings.push and settings.may_push
        ),
    ]
    return [one_line(text, 2000) for text in found]


def first_run_differences(
    reader: RepoReader, repo_state: RepoState, lane: str, *, skip_permissions: bool = False
) -> list[str]:
    """Return the differences from the harness, or an empty list once we have run the lane."""
    history = repo_state.histories.get(lane)
    return (
        []
        if history and history.runs
        else harness_differences(reader, repo_state, lane, skip_permissions=skip_permissions)
    )


def overriding_settings_file(root: Path) -> str:
    """Return the settings file that takes precedence: the local one if it exists."""
    return SETTINGS_FILES[(root / SETTINGS_FILES[1]).exists()]


def _agent_differences(
    harness: HarnessDefaults, agent: AgentSettings, format_setting: _FormatSetting, *, skip_permissions: bool
) -> Iterator[str]:
    """Yield the differences in agent, model and permissions.

    A file can hold `agent:` only once, so each suggested setting includes the earlier ones.
    """
    our_agent = Path(agent.command[0]).name if agent.command else agent.use
    first = wanted = agent if not agent.command and harness.agent in (None, agent.use) else None

    def restore_advice(**fields: object) -> str:
        nonlocal wanted
        if wanted is None or not fields.keys() <= {*SUPPORTED_KEYS[wanted.use]}:
            return "set it in the agent's own arguments"
        includes_earlier, wanted = wanted != first, structs.replace(wanted, **fields)
        what = "this and the above " if includes_earlier else ""
        return f"restore {what}with {format_setting('agent', _agent_yaml(wanted))}"

    if harness.agent is None:
        yield f"agent: not known for its harness; now {our_agent}"
    elif harness.agent != our_agent and harness.agent in SUPPORTED_KEYS:
        wanted = AgentSettings(use=harness.agent)
        yield f"agent: was {harness.agent}, now {our_agent}; restore with {format_setting('agent', _agent_yaml(wanted))}"
    elif harness.agent != our_agent:
        yield f"agent: was {harness.agent}, now {our_agent}; give its command line as the `command` of `agent`"

    model = "as your command says" if agent.command else agent.model or "the agent's default"
    if harness.model is None:
        yield f"model: not known for its harness; now {model}"
    elif harness.model != (wanted.model if wanted else None) and harness.model not in agent.command:
        yield f"model: was {harness.model}, now {model}; {restore_advice(model=harness.model)}"

    skips = skip_permissions or agent.permissions == "skip"
    now = "as your command says" if agent.command else _PERMISSIONS[skips]
    if harness.skips_permissions is None:
        yield f"permissions: not known for its harness; now {now}"
    elif skip_permissions and not (harness.skips_permissions or agent.command):
        yield f"permissions: were {_PERMISSIONS[False]}, now {now}; leave out --skip-permissions"
    elif agent.command or harness.skips_permissions != (
        skips if wanted and wanted.use == agent.use else skip_permissions
    ):
        remedy = restore_advice(permissions="skip" if harness.skips_permissions else "default")
        yield f"permissions: were {_PERMISSIONS[harness.skips_permissions]}, now {now}; {remedy}"


def _workflow_differences(
    harness: HarnessDefaults, settings: EffectiveSettings, format_setting: _FormatSetting, *, pushes: bool
) -> Iterator[str]:
    """Yield the differences in pushing, in the wait between runs and in the workspace."""
    now = "pushed" if pushes else "not pushed"
    if harness.pushes is None:
        yield f"pushing: not known for its harness; now work is {now}"
    elif harness.pushes != pushes:
        autonomy_advice = "" if pushes or settings.may_push else f" and {format_setting('autonomy', 'L4')}"
        was = "pushed" if harness.pushes else "not pushed"
        yield f"pushing: work was {was}, now is {now}; restore with `push: {json.dumps(harness.pushes)}`{autonomy_advice}"
    now = f"{_format_duration(settings.wait)} between runs"
    if harness.wait is None:
        yield f"cadence: not known for its harness; now {now}"
    elif harness.wait != settings.wait:
        was = _format_duration(harness.wait)
        yield f"cadence: was {was}, now {now}; restore with {format_setting('wait', was)}"
    if not settings.in_place:
        yield f"workspace: was your checkout, now a worktree; restore with {format_setting('workspace', 'in-place')}"


def _format_duration(seconds: float) -> str:
    """Format a duration as it is written in the settings, without rounding."""
    return (
        format_exact_duration(seconds)
        if parse_duration(format_exact_duration(seconds)) == seconds
        else f"{seconds:.15g}s"
    )


def _agent_yaml(agent: AgentSettings) -> str:
    """Format agent settings as one line of YAML, leaving out the defaults."""
    defaults = structs.asdict(AgentSettings(permissions=read_agent(YamlNode(0, agent.use)).permissions))
    fields = {key: value for key, value in structs.asdict(agent).items() if value != defaults[key]}
    if agent.permissions == "skip":
        fields.pop("tools", None)  # "skip" allows all tools, and the two settings cannot be combined
    pairs = (
        f"{key}: {value if isinstance(value, str) and _BARE_YAML_WORD.fullmatch(value) else json.dumps(value)}"
        for key, value in (fields or {"use": agent.use}).items()
    )
    return f"{{{', '.join(pairs)}}}"


def _find_in_crontab(root: Path, launch_pattern: re.Pattern[str]) -> Iterator[tuple[str, str]]:
    variables = {"HOME": str(Path.home())}
    for number, line in enumerate(_read_crontab().split("\n"), 1):
        if assigned := _ASSIGNMENT.fullmatch(line):
            variables[assigned[1]] = assigned[2].strip("'\"")
        elif _starts_harness(line, launch_pattern) and _names_path_in(root, _COMMENT.sub("", line), variables):
            yield f"line {number} of your crontab", line


def _read_crontab() -> str:
    try:
        done = subprocess.run(
            ["crontab", "-l"], stdin=subprocess.DEVNULL, capture_output=True, timeout=CRONTAB_TIMEOUT, check=False
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return "" if done.returncode else decode(done.stdout)


def _names_path_in(root: Path, line: str, variables: dict[str, str]) -> bool:
    """Return whether a crontab line names a path in the repository. Cron starts jobs in the home folder."""
    line = re.sub(r"\$\{?(\w+)\}?", lambda found: variables.get(found[1], found[0]), line)
    home = Path(variables["HOME"])
    return any((home / word.removeprefix("~/")).resolve().is_relative_to(root) for word in _shell_words(line))


def _shell_words(line: str) -> Iterator[str]:
    """Yield a shell line's words, including those of a quoted command as in `bash -lc 'cd shop && ./run.sh'`."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        words = list(lexer)
    except ValueError:
        words = line.split()
    for word in words:
        yield word.rpartition("=")[2][:255]
        if word != line and " " in word:
            yield from _shell_words(word)


def _find_in_workflows(root: Path, launch_pattern: re.Pattern[str]) -> Iterator[tuple[str, str]]:
    for name in (f"{WORKFLOWS}/{name}" for name in list_names(root / WORKFLOWS) if name.endswith((".yml", ".yaml"))):
        try:
            text = read_text(root, name) or ""
        except FileError:
            continue  # GitHub could not run it either
        if is_generated(text):
            continue
        for number, line in enumerate(text.split("\n"), 1):
            if _starts_harness(line, launch_pattern) and not re.match(
                r"[\s-]*(?:name|description|paths(?:-ignore)?):", line
            ):
                yield f"{name}:{number}", line.strip().removeprefix("- ")
                break


def _starts_harness(line: str, launch_pattern: re.Pattern[str]) -> bool:
    code = _COMMENT.sub("", line)
    return bool(launch_pattern.search(code)) and not (_CALLS_LOOP_TUI.search(code) or _OUR_JOB.search(line))
