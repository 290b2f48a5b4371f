"""Generates the parts of `docs/reference/` that the code declares. `make docs` runs this module.

A page marks each part with `<!-- generated:NAME -->` and `<!-- end -->`. `PARTS` has the function for each name.
"""

import ast
import inspect
import itertools
import re
from typing import get_args, get_type_hints

import msgspec
import yaml

from lanes.layouts import LAYOUTS
from lanes.model.side_effects import GATE_BY_RULE, GATES
from lanes.model.spending.budget import Budget
from lanes.model.spending.metrics import PRECONDITIONS, RESUME_EVENTS
from lanes.settings import values as read
from lanes.settings.agent import AgentSettings
from lanes.settings.agent_programs import AGENT_PROGRAMS
from lanes.settings.schema import EffectiveSettings, LaneSection, RepoSettings, SandboxSettings
from lanes.util.times import format_exact_duration
from runners.agents import AGENTS
from runners.agents.preset import PresetAgent
from runners.ledgers.catalogue import LEDGERS
from runners.ledgers.reports import REPORTS
from tests import ROOT
from tui.actions import ACTIONS
from tui.cli.arguments import OneOf
from tui.cli.commands import COMMAND_GROUPS, shared

PAGES = sorted((ROOT / "docs/reference").glob("*.md"))
# These are described once, and only named under each command.
SHARED_OPTIONS = (shared.ONE_LANE, shared.ITEM, shared.NO_WAIT, shared.NO_SANDBOX, *shared.JOB_OPTIONS, shared.JSON)
DETECTED_SETTINGS = ("checks", "setup", "after_edit")


def table(heading, rows):
    lines = (heading, ["---"] * len(heading), *rows)
    return "\n".join(" | ".join(cell.replace("|", r"\|") for cell in line).rstrip() for line in lines)


def code_list(names):
    return ", ".join(f"`{name}`" for name in names)


def as_sentence(text):
    return f"{text[0].upper()}{text[1:]}."


def flattened(arguments):
    return [argument for each in arguments for argument in (each.arguments if isinstance(each, OneOf) else [each])]


def is_option(argument):
    return argument.names[0].startswith("-")


def usage_of(argument):
    """Return the argument as it is typed, such as `--lane L`. An ellipsis marks one that may be repeated."""
    options = argument.options
    value = options.get("metavar") or "|".join(options.get("choices", ()))
    if not is_option(argument):
        return f"[{value}]" if options.get("nargs") == "?" else value
    words = (", ".join(argument.names), *(value if isinstance(value, tuple) else [value]))
    return " ".join(words).strip() + ("…" if options.get("action") == "append" else "")


def argument_list(arguments):
    helps = ((usage_of(each), each.options.get("help", "").removesuffix("; may be repeated")) for each in arguments)
    return "\n".join(f"- `{usage}`: {help}" for usage, help in helps if help)


def command_section(name, command):
    arguments = flattened(command.arguments)
    common = [each for each in arguments if each in (*SHARED_OPTIONS, shared.SOME_LANES)]
    positionals = " ".join(usage_of(each) for each in arguments if not is_option(each))
    names = [each.names[0] + ("…" if each is shared.SOME_LANES else "") for each in common]
    is_preformatted = "\n  " in command.details
    parts = (
        f"### {name}",
        f"    loop-tui {name} {positionals}" if positionals else "",
        as_sentence(command.summary) + (f" Takes {code_list(names)}." if names else ""),
        argument_list(each for each in arguments if each not in common),
        f"```\n{command.details}\n```" if is_preformatted else command.details,
    )
    return "\n\n".join(filter(None, parts))


def commands():
    sections = []
    for heading, group in COMMAND_GROUPS.items():
        sections.append(f"## {heading.capitalize()}")
        for name, command in group.items():
            actions = {f"{name} {action}": each for action, each in command.actions.items()}
            sections += [command_section(*each) for each in (actions or {name: command}).items()]
    return "\n\n".join(sections)


def written_value(struct, name, value):
    """Return a setting's value as it is written in the settings file, or "" if it is unset."""
    if value is None and name in DETECTED_SETTINGS:
        return "auto"
    if value in (None, (), {}):
        return ""
    if get_args(get_type_hints(struct, include_extras=True)[name])[-1] in (read.duration, read.positive_duration):
        return format_exact_duration(value)
    match value:
        case AgentSettings():
            value = value.use
        case SandboxSettings():
            value = True
        case Budget():
            value = {**value.limits, "period": value.period}
    return yaml.safe_dump([msgspec.to_builtins(value)], default_flow_style=True, sort_keys=False, width=200)[1:-2]


def settings_table(struct, internal=""):
    """Return a row for each field but the `internal` one, with the docstring that follows it in the source."""
    body = ast.parse(inspect.getsource(struct)).body[0].body
    meanings = {
        field.target.id: " ".join(following.value.value.split())
        for field, following in itertools.pairwise(body)
        if isinstance(field, ast.AnnAssign) and isinstance(following, ast.Expr)
    }
    rows = []
    for field in msgspec.structs.fields(struct):
        if field.name != internal:
            assert field.name in meanings, f"the setting `{field.name}` needs a docstring"
            default = field.default_factory() if field.default is msgspec.NODEFAULT else field.default
            written = written_value(struct, field.name, default)
            rows.append((f"`{field.name}`", f"`{written}`" if written else "unset", meanings[field.name]))
    return table(("Key", "Default", "Meaning"), rows)


def setting_words():
    words = {"allow": (*GATES, *GATE_BY_RULE), "requires": PRECONDITIONS, "resume_when": RESUME_EVENTS}
    return "\n".join(f"- `{name}`: {code_list(each)}" for name, each in words.items())


def keys():
    groups = {}
    for action in ACTIONS:
        pressed = " ".join(f"`{key}`" for key in action.keys) or f"`:{action.label}`"
        groups.setdefault(action.group, []).append(f"- {pressed} {action.help} (`{action.id}`)")
    return "\n\n".join("\n".join((f"### {group}\n", *lines)) for group, lines in groups.items())


def layout_defaults():
    rows = []
    for name, layout in LAYOUTS.items():
        if defaults := layout.default_settings.items():
            values = (f"{key}: {written_value(EffectiveSettings, key, value)}" for key, value in defaults)
            rows.append(f"- {name}: {code_list(values)}")
    return "\n".join(rows)


def presets():
    rows = (
        (f"`{name}`", f"`{agent.command_line}`", code_list(agent.auto_approve_args.split()) or "nothing")
        for name in AGENT_PROGRAMS
        if isinstance(agent := AGENTS[name], PresetAgent)
    )
    return table(("`use`", "Command", "`skip` adds"), rows)


def ledgers():
    return "\n".join(f"- `{each.name}` (`{each.file}`): {each.description}" for each in (*LEDGERS, *REPORTS))


PARTS = {
    "screen-options": lambda: argument_list(shared.MAIN_ARGUMENTS),
    "shared-options": lambda: argument_list(SHARED_OPTIONS),
    "commands": commands,
    "ledgers": ledgers,
    "lane-settings": lambda: settings_table(EffectiveSettings),
    "lane-only-settings": lambda: settings_table(LaneSection, internal="values"),
    "repository-settings": lambda: settings_table(RepoSettings, internal="lane_values"),
    "setting-words": setting_words,
    "keys": keys,
    "layout-defaults": layout_defaults,
    "presets": presets,
}


def regenerated(text):
    """Return the text of a page with each marked part generated anew."""
    marked = r"(?s)(<!-- generated:([\w-]+) -->\n).*?(<!-- end -->)"
    return re.sub(marked, lambda found: f"{found[1]}{PARTS[found[2]]()}\n\n{found[3]}", text)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(regenerated(page.read_text()))
