"""Loads the operator's display preferences from config.yaml, their theme files, the environment and the flags."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import environ
from pathlib import Path
from typing import Any

import yaml
from msgspec import Struct
from platformdirs.unix import Unix
from rich.console import Console

import themes
from lanes.formats.yaml_tree import YamlNode, parse_yaml
from lanes.settings import values as read
from lanes.util.errors import FileError, SettingsError, UsageError
from lanes.util.files import decode, edit_text, line_end, list_names, read_bytes, read_text, write_bytes
from lanes.util.text import one_line
from themes import ThemePalette
from tui.keymap import KeyOverrides, read_keys


class Preferences(Struct, frozen=True):
    """The operator's theme, keys and terminal options."""

    theme: str = "dark"
    keys: KeyOverrides = {}
    mouse: bool = False  # off by default, so that the terminal's own text selection works
    ascii_only: bool = False


def config_path() -> Path:
    return Unix("loop-tui").user_config_path / "config.yaml"


def load_preferences(*, theme: str | None = None, mouse: bool | None = None, ascii_only: bool = False) -> Preferences:
    """Return the validated preferences. The arguments are command-line flags, which take precedence."""
    config = _read_fields(config_path(), {"theme": _read_theme_name, "keys": read_keys, "mouse": read.boolean})
    if theme and theme not in theme_names():
        raise UsageError(_unknown_theme_message(theme))
    theme = theme or ("no-colour" if environ.get("NO_COLOR") else config.get("theme")) or _theme_for_terminal()
    load_palette(theme)  # to refuse a bad one before anything is started
    return Preferences(
        theme, config.get("keys", {}), config.get("mouse", False) if mouse is None else mouse, ascii_only
    )


def theme_names() -> list[str]:
    return list(dict.fromkeys([*themes.BUILT_IN, *_user_themes()]))


def load_palette(name: str) -> ThemePalette:
    """Return the named theme's palette. A user theme hides a built-in one of the same name."""
    user_file = _user_themes().get(name)
    if user_file is None:
        return _built_in_palette(name)
    given = _read_fields(user_file, _THEME_READERS)
    base = _built_in_palette(given.get("base") or ("dark" if given.get("dark", True) else "light"))
    return ThemePalette(name, given.get("dark", base.dark), base.colours | given.get("colours", {}))


def save_theme(name: str) -> None:
    """Save the theme's name in config.yaml, leaving every other byte of the file unchanged."""
    path = config_path().resolve()  # it is often a link into a repository of dotfiles
    before = read_bytes(path.parent, str(path)) or b""
    with _as_settings_error(path):
        expected = read.mapping(parse_yaml(decode(before), str(path))).keys() | {"theme"}
    try:
        after = edit_text(before, lambda text: _with_theme(text, name))
        found = read.mapping(parse_yaml(decode(after), str(path)))
        if found.keys() == expected and found["theme"].value == name:
            return write_bytes(path, after)
    except (FileError, read.InvalidValue, yaml.YAMLError):
        pass
    raise FileError(path, f"cannot be edited safely as it is written; set `theme: {name}` there yourself")


def _with_theme(text: str, name: str) -> str:
    """Return the YAML text with `theme` set to this name."""
    value: str = yaml.safe_dump([name], default_flow_style=True, allow_unicode=True, width=1000).strip()[1:-1]
    top = yaml.compose(text, yaml.SafeLoader)
    pairs, in_braces = (top.value, top.flow_style) if isinstance(top, yaml.MappingNode) else ([], False)
    for key, old in pairs:
        if key.value == "theme" and isinstance(old, yaml.ScalarNode):
            start, end = int(old.start_mark.index), int(old.end_mark.index)
            return text[:start] + (" " if start == end else "") + value + text[end:]
    if pairs and in_braces:
        start = pairs[0][0].start_mark.index
        return f"{text[:start]}theme: {value}, {text[start:]}"
    indent, newline = " " * (pairs[0][0].start_mark.column if pairs else 0), line_end(text)
    ended = text if text[-1:] in "\r\n" else text + newline
    return f"{ended}{indent}theme: {value}{newline}"


def _theme_for_terminal() -> str:
    return "16-colour" if Console(force_terminal=True).color_system == "standard" else "dark"


def _user_themes() -> dict[str, Path]:
    folder = config_path().with_name("themes")
    paths = (folder / name for name in list_names(folder) if not name.startswith("."))
    return {path.stem: path for path in paths if path.suffix in (".yaml", ".yml")}


def _built_in_palette(name: str) -> ThemePalette:
    return ThemePalette(name, **_read_fields(themes.FOLDER / f"{name}.yaml", _THEME_READERS))


def _unknown_theme_message(name: str) -> str:
    return f"unknown theme `{one_line(name, 60)}`; {read.suggestion(name, theme_names())}"


def _read_theme_name(node: YamlNode) -> str | None:
    if (name := read.optional_text(node)) is None:
        return None
    if (known := read.known_word(name, theme_names())) is None:
        raise read.InvalidValue(node, _unknown_theme_message(name))
    return known


def _read_colour(node: YamlNode, *extra_names: str) -> str:
    if node.value is None:
        raise read.InvalidValue(
            node, 'expected a colour; put it in quotes, as in "#7aa9f7", or YAML takes it for a comment'
        )
    colour, names = read.text(node).lower(), (*themes.TERMINAL_COLOURS, *extra_names)
    if re.fullmatch(r"#[0-9a-f]{3}", colour):
        return "#" + "".join(digit * 2 for digit in colour[1:])
    if colour in names or re.fullmatch(r"#[0-9a-f]{6}", colour):
        return colour
    raise read.InvalidValue(
        node, f'`{one_line(colour, 60)}` is neither "#rrggbb" nor a name; {read.suggestion(colour, names)}'
    )


_COLOUR_READERS: dict[str, read.ValueReader] = {
    **dict.fromkeys((*themes.BACKGROUNDS, *themes.FOREGROUNDS), _read_colour),
    "selection": lambda node: _read_colour(node, themes.REVERSE),
}
_THEME_READERS: dict[str, read.ValueReader] = {
    "base": read.choice(*themes.BUILT_IN),
    "dark": read.boolean,
    "colours": lambda node: read.fields(node, _COLOUR_READERS),
}


def _read_fields(path: Path, readers: Mapping[str, read.ValueReader]) -> dict[str, Any]:
    with _as_settings_error(path):
        return read.fields(parse_yaml(read_text(path.parent, str(path)) or "", str(path)), readers)


@contextmanager
def _as_settings_error(path: Path) -> Iterator[None]:
    """Convert an invalid value or an unreadable file into a SettingsError."""
    try:
        yield
    except read.InvalidValue as refusal:
        raise SettingsError(path, (refusal.key and f"{refusal.key}: ") + refusal.cause, refusal.line) from None
    except FileError as error:
        raise SettingsError(error.path, error.cause, error.line) from None
