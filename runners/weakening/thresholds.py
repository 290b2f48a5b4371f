"""Finds lint, type and coverage settings that a change lowers, and whole files that it silences.

What a check's own script or recipe says is left to the gate that pins those.
"""

import posixpath
import re
from collections.abc import Iterator

from lanes.util.text import format_names
from runners.gates.commit_range import ContentChange
from runners.gates.file_kinds import is_generated
from runners.weakening.change import Change, is_test_side, text_diff
from runners.weakening.outlines import language_of
from runners.weakening.results import Weakening, weakening
from runners.weakening.tool_settings import Setting, is_settings_file, read_settings

_MINIMUM = re.compile(r"fail_under|lines|branches|functions|statements")
_MAXIMUM = re.compile(r"max_(?:complexity|warnings)")
_STRICT = re.compile(
    r"strict.*|disallow_.*|warn_.*|check_?(?:untyped_defs|js|coverage)|no(?:implicit|unused|unchecked).*|100"
)
_LAX = re.compile(r"ignore_errors|ignore_missing_imports|allow_untyped.*|nocheck|disable_all")
_ENABLED = re.compile(r"(?:extend_)?select|enable|enable_error_code")
_DISABLED = re.compile(
    r"(?:extend_)?(?:ignore|exclude|per_file_ignores)|omit|disable|disable_error_code|ignorepatterns"
)
_LEVELS = {
    **dict.fromkeys(("off", "allow", "none"), 0),
    **dict.fromkeys(("warn", "warning", "basic"), 1),
    **dict.fromkeys(("error", "deny", "forbid", "standard"), 2),
    "strict": 3,
}
_ESLINT_LEVELS = {"0": "off", "1": "warn", "2": "error"}
_SILENCES_FILE = re.compile(
    r"^(?:# *(?:(?:ruff|flake8): *noqa *$|mypy: *ignore-errors|pylint: *(?:skip-file|disable=all)|type: *ignore *$)"
    r"|// *@ts-nocheck|/\* *(?:eslint-disable *(?:--.*)?\*/|(?:istanbul|c8|v8) ignore file)"
    r"|#!\[allow\((?:warnings|unused|clippy::all)\)\]|//nolint(?::all)? *$)",
    re.MULTILINE,
)


def find_lowered_thresholds(change: Change) -> Iterator[Weakening]:
    yield from _find_lowered_settings(change)
    yield from _find_silenced_files(change)


def _find_silenced_files(change: Change) -> Iterator[Weakening]:
    for file in change.contents(each for each in change.changes if each.after and language_of(each.path)):
        path = file.change.path
        added = set(_SILENCES_FILE.findall(file.new_text)) - set(_SILENCES_FILE.findall(file.old_text))
        is_sample = not file.change.before and re.search(r"(?:^|/)(?:testdata|_*fixtures_*|vendor)/", path)
        if added and not is_sample and not is_generated(path, file.new_text):
            yield weakening(f"`{min(added).strip()}` silences all of {path}", paths=(path,))


def _find_lowered_settings(change: Change) -> Iterator[Weakening]:
    """Compare the settings of each folder as a whole, so that they may move from one file to another."""
    changes = (each for each in change.changes if is_settings_file(each.path) and not _is_sample(each.path))
    files = list(change.contents(changes))
    for folder in sorted({posixpath.dirname(file.change.path) for file in files}):
        here = [file for file in files if posixpath.dirname(file.change.path) == folder]
        old: dict[Setting, str] = {}
        new: dict[Setting, str] = {}
        origins: dict[Setting, ContentChange] = {}
        for file in here:
            was, now = (
                read_settings(file.change.paths[0], file.old_text),
                read_settings(file.change.path, file.new_text),
            )
            old |= was
            new |= now
            origins |= dict.fromkeys([*was, *now], file)
        # The first settings of a tool that is being introduced lower nothing.
        introduced = {each.tool for each in new if _demands_something(each)} - {each.tool for each in old}
        for setting, file in origins.items():
            if setting.tool not in introduced and (how := _describe_lowering(setting, old, new)):
                path = file.change.path
                diff = text_diff(file.old_text, file.new_text, file.change.paths[0], path)
                name = ".".join((setting.tool, *setting.scope, setting.key))
                yield weakening(f"{path} lowers {name}: {how}", diff, paths=(path,))


def _is_sample(path: str) -> bool:
    return is_test_side(posixpath.dirname(path) + "/")


def _demands_something(setting: Setting) -> bool:
    is_rule = setting.tool in ("eslint", "typescript", "lints")
    return is_rule or any(pattern.fullmatch(setting.key) for pattern in (_MINIMUM, _STRICT, _ENABLED))


def _describe_lowering(setting: Setting, old: dict[Setting, str], new: dict[Setting, str]) -> str | None:
    """Return how the setting was lowered, or None if it was not."""
    key, was, now = setting.key, old.get(setting, ""), new.get(setting, "")
    if was == now:
        return None
    change = f"from {was or 'unset'} to {now or 'unset'}"
    if setting.tool == "pytest":
        return _describe_pytest_lowering(key, was, now)
    if _MINIMUM.fullmatch(key):
        return change if _number(was) and (_number(now) or 0) < (_number(was) or 0) else None
    if _MAXIMUM.fullmatch(key):
        return change if _number(was) is not None and (not now or (_number(now) or 0) > (_number(was) or 0)) else None
    if _STRICT.fullmatch(key):
        is_strict = new.get(Setting(setting.tool, (), "strict")) == "true"
        was_strict = any(old.get(Setting(setting.tool, (), each)) == "true" for each in ("strict", key))
        return change if (now == "false" and was_strict) or (was == "true" and not is_strict) else None
    if _LAX.fullmatch(key):
        # Missing imports are commonly ignored for one dependency that has no types.
        return change if now == "true" and not (key == "ignore_missing_imports" and setting.scope) else None
    if _ENABLED.fullmatch(key):
        kept = [
            word
            for each, value in new.items()
            if each.tool == setting.tool and _ENABLED.fullmatch(each.key)
            for word in _words(value)
        ]
        dropped = [word for word in _words(was) if "all" not in kept and not word.startswith(tuple(kept))]
        return f"drops {format_names(dropped)}" if dropped else None
    if _DISABLED.fullmatch(key) or any(each.endswith("per_file_ignores") for each in setting.scope):
        added = [word for word in _words(now) if word not in _words(was)]
        return f"adds {format_names(added)}" if added else None
    return change if _is_lower_level(setting, was, now) else None


def _is_lower_level(setting: Setting, was: str, now: str) -> bool:
    levels = [next(iter(_words(value)), "") for value in (was, now)]
    if setting.tool == "eslint":
        levels = [_ESLINT_LEVELS.get(level, level) for level in levels]
    before, after = map(_LEVELS.get, levels)
    if not was:
        return after == 0 and setting.tool in ("eslint", "lints", "pyright")
    return before is not None and after is not None and after < before


def _describe_pytest_lowering(key: str, was: str, now: str) -> str | None:
    if key == "filterwarnings" and "error" in was.split() and "error" not in now.split():
        return "warnings are no longer errors"
    before, after = (max(map(float, re.findall(r"--cov-fail-under[= ](\d+)", text)), default=0) for text in (was, now))
    return f"--cov-fail-under from {before:g} to {after:g}" if after < before else None


def _number(text: str) -> float | None:
    return float(text) if re.fullmatch(r"-?\d+(?:\.\d+)?", text) else None


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s,]+", text)
