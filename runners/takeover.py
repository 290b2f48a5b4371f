"""Warnings for the operator before loop-tui takes over a loop that has a harness of its own."""

import json
import re
import shlex
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec import structs

from lanes.agent_settings import PROGRAMS, AgentSettings, read_agent
from lanes.errors import FileError
from lanes.files import decode, names_in, read_text
from lanes.layouts import LAYOUTS
from lanes.layouts.base import Habits
from lanes.pattern import Pattern
from lanes.settings import SETTINGS_FILES, Policy
from lanes.site import Site
from lanes.survey import Survey
from lanes.text import one_line
from lanes.times import exact_span, parse_duration
from lanes.yaml_tree import Node
from runners.schedulers.workflow_file import is_ours

WORKFLOWS = ".github/workflows"
CRONTAB_TIMEOUT = 5

_Setting = Callable[[str, str], str]
_PERMISSIONS = {True: "skipped", False: "enforced"}
_BARE = Pattern(r"(?!(?:null|true|false)$)[a-z][\w./-]*")
_CALLS_US = Pattern(r"(?<![\w.-])loop-tui\s(?:[^;&|]*\s)?(?:run|tick)\b")
_OUR_JOB = Pattern(r" --json --scheduled \w+ '")  # matches our own job, whatever its paths are called
_ASSIGNMENT = Pattern(r"\s*(\w+)\s*=\s*(.*?)\s*")
_COMMENT = Pattern(r"(?:^|\s)#.*")


def schedulers(survey: Survey, site: Site, lane: str) -> list[str]:
    """Return a warning for each crontab line and each workflow that starts the lane's own harness."""
    pattern = LAYOUTS[(site.specs | site.on_demand)[lane].layout].launch_line
    if not pattern:
        return []
    root, launches = survey.repo.root, re.compile(pattern)
    found = [*_in_crontab(root, launches), *_in_workflows(root, launches)]
    return [f"{place} also starts this loop: {one_line(line, 200)}" for place, line in found]


def differences(survey: Survey, site: Site, lane: str, *, skip_permissions: bool) -> list[str]:
    """Describe each way in which our runs will differ from the harness's, with the setting that restores it."""
    spec = (site.specs | site.on_demand)[lane]
    habits = LAYOUTS[spec.layout].habits(survey.place(site, spec.layout), spec)
    if habits is None:
        return []
    policy = site.policy_of(lane)
    own = site.settings.lanes[lane].given if lane in site.settings.lanes else {}
    mixed = any(other.layout != spec.layout for other in site.specs.values())

    def setting(key: str, value: str) -> str:
        return f"`lanes: {{{lane}: {{{key}: {value}}}}}`" if mixed or key in own else f"`{key}: {value}`"

    found = [
        *_of_agent(habits, policy.agent, setting, skip_permissions=skip_permissions),
        *_of_work(habits, policy, setting, pushes=site.settings.push and policy.may_push),
    ]
    return [one_line(text, 2000) for text in found]


def first_differences(survey: Survey, site: Site, lane: str, *, skip_permissions: bool = False) -> list[str]:
    """Return the differences from the harness, or an empty list once we have run the lane."""
    history = site.histories.get(lane)
    return [] if history and history.runs else differences(survey, site, lane, skip_permissions=skip_permissions)


def settings_file(root: Path) -> str:
    """Return the settings file that takes precedence: the local one if it exists."""
    return SETTINGS_FILES[(root / SETTINGS_FILES[1]).exists()]


def _of_agent(habits: Habits, agent: AgentSettings, setting: _Setting, *, skip_permissions: bool) -> Iterator[str]:
    """Yield the differences in agent, model and permissions.

    A file can hold `agent:` only once, so each suggested setting includes the earlier ones.
    """
    ours = Path(agent.command[0]).name if agent.command else agent.use
    first = wanted = agent if not agent.command and habits.agent in (None, agent.use) else None

    def restore(**fields: object) -> str:
        nonlocal wanted
        if wanted is None or not fields.keys() <= {*PROGRAMS[wanted.use]}:
            return "set it in the agent's own arguments"
        again, wanted = wanted != first, structs.replace(wanted, **fields)
        what = "this and the above " if again else ""
        return f"restore {what}with {setting('agent', _spelled(wanted))}"

    if habits.agent is None:
        yield f"agent: not known for its harness; now {ours}"
    elif habits.agent != ours and habits.agent in PROGRAMS:
        wanted = AgentSettings(use=habits.agent)
        yield f"agent: was {habits.agent}, now {ours}; restore with {setting('agent', _spelled(wanted))}"
    elif habits.agent != ours:
        yield f"agent: was {habits.agent}, now {ours}; give its command line as the `command` of `agent`"

    model = "as your command says" if agent.command else agent.model or "the agent's default"
    if habits.model is None:
        yield f"model: not known for its harness; now {model}"
    elif habits.model != (wanted.model if wanted else None) and habits.model not in agent.command:
        yield f"model: was {habits.model}, now {model}; {restore(model=habits.model)}"

    skips = skip_permissions or agent.permissions == "skip"
    now = "as your command says" if agent.command else _PERMISSIONS[skips]
    if habits.skips_permissions is None:
        yield f"permissions: not known for its harness; now {now}"
    elif skip_permissions and not (habits.skips_permissions or agent.command):
        yield f"permissions: were {_PERMISSIONS[False]}, now {now}; leave out --skip-permissions"
    elif agent.command or habits.skips_permissions != (
        skips if wanted and wanted.use == agent.use else skip_permissions
    ):
        remedy = restore(permissions="skip" if habits.skips_permissions else "default")
        yield f"permissions: were {_PERMISSIONS[habits.skips_permissions]}, now {now}; {remedy}"


def _of_work(habits: Habits, policy: Policy, setting: _Setting, *, pushes: bool) -> Iterator[str]:
    """Yield the differences in pushing, in the wait between runs and in the workspace."""
    now = "pushed" if pushes else "not pushed"
    if habits.pushes is None:
        yield f"pushing: not known for its harness; now work is {now}"
    elif habits.pushes != pushes:
        leave = "" if pushes or policy.may_push else f" and {setting('autonomy', 'L4')}"
        was = "pushed" if habits.pushes else "not pushed"
        yield f"pushing: work was {was}, now is {now}; restore with `push: {json.dumps(habits.pushes)}`{leave}"
    now = f"{_duration(policy.wait)} between runs"
    if habits.wait is None:
        yield f"cadence: not known for its harness; now {now}"
    elif habits.wait != policy.wait:
        was = _duration(habits.wait)
        yield f"cadence: was {was}, now {now}; restore with {setting('wait', was)}"
    if not policy.in_place:
        yield f"workspace: was your checkout, now a worktree; restore with {setting('workspace', 'in-place')}"


def _duration(seconds: float) -> str:
    """Format a duration as it is written in the settings, without rounding."""
    return exact_span(seconds) if parse_duration(exact_span(seconds)) == seconds else f"{seconds:.15g}s"


def _spelled(agent: AgentSettings) -> str:
    """Format agent settings as one line of YAML, leaving out the defaults."""
    usual = structs.asdict(AgentSettings(permissions=read_agent(Node(0, agent.use)).permissions))
    fields = {key: value for key, value in structs.asdict(agent).items() if value != usual[key]}
    if agent.permissions == "skip":
        fields.pop("tools", None)  # "skip" allows all tools, and the two settings cannot be combined
    pairs = (
        f"{key}: {value if isinstance(value, str) and _BARE.fullmatch(value) else json.dumps(value)}"
        for key, value in (fields or {"use": agent.use}).items()
    )
    return f"{{{', '.join(pairs)}}}"


def _in_crontab(root: Path, launches: re.Pattern[str]) -> Iterator[tuple[str, str]]:
    variables = {"HOME": str(Path.home())}
    for number, line in enumerate(_crontab().split("\n"), 1):
        if assigned := _ASSIGNMENT.fullmatch(line):
            variables[assigned[1]] = assigned[2].strip("'\"")
        elif _starts(line, launches) and _concerns(root, _COMMENT.sub("", line), variables):
            yield f"line {number} of your crontab", line


def _crontab() -> str:
    try:
        done = subprocess.run(
            ["crontab", "-l"], stdin=subprocess.DEVNULL, capture_output=True, timeout=CRONTAB_TIMEOUT, check=False
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return "" if done.returncode else decode(done.stdout)


def _concerns(root: Path, line: str, variables: dict[str, str]) -> bool:
    """Return whether a crontab line names a path in the repository. Cron starts jobs in the home folder."""
    line = re.sub(r"\$\{?(\w+)\}?", lambda found: variables.get(found[1], found[0]), line)
    home = Path(variables["HOME"])
    return any((home / word.removeprefix("~/")).resolve().is_relative_to(root) for word in _words(line))


def _words(line: str) -> Iterator[str]:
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
            yield from _words(word)


def _in_workflows(root: Path, launches: re.Pattern[str]) -> Iterator[tuple[str, str]]:
    for name in (f"{WORKFLOWS}/{name}" for name in names_in(root / WORKFLOWS) if name.endswith((".yml", ".yaml"))):
        try:
            text = read_text(root, name) or ""
        except FileError:
            continue  # GitHub could not run it either
        if is_ours(text):
            continue
        for number, line in enumerate(text.split("\n"), 1):
            if _starts(line, launches) and not re.match(r"[\s-]*(?:name|description|paths(?:-ignore)?):", line):
                yield f"{name}:{number}", line.strip().removeprefix("- ")
                break


def _starts(line: str, launches: re.Pattern[str]) -> bool:
    code = _COMMENT.sub("", line)
    return bool(launches.search(code)) and not (_CALLS_US.search(code) or _OUR_JOB.search(line))
