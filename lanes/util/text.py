"""Makes untrusted text safe to display, and formats counts, lists and money consistently."""

import re

_ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# Python calls these printable, but they draw nothing: fillers, joiners, variation selectors and blank symbols.
_INVISIBLE = (
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\ufffc\U0001d159\U000e0100-\U000e01ef]"
)


def to_printable(text: str, *, keep_tabs: bool = False) -> str:
    """Strip escape sequences and replace control characters, so that the text cannot control a terminal.

    All text from agents and files passes through here before it is shown. Tabs are expanded unless `keep_tabs` is set.
    """
    if text.isprintable():
        return text
    text = _ESCAPE_SEQUENCE.sub("", text).replace("\r\n", "\n")
    return _UNPRINTABLE.sub("\ufffd", text if keep_tabs else text.expandtabs(4))


def with_invisible_shown(line: str) -> str:
    """Return the line with each character that cannot be seen, other than a space, written out as in `<U+200B>`."""
    hidden = set(re.findall(_INVISIBLE, line))
    return "".join(each if each.isprintable() and each not in hidden else f"<U+{ord(each):04X}>" for each in line)


def clip(text: str, limit: int) -> str:
    """Shorten text to `limit` characters, ending in an ellipsis if it was cut."""
    return text if len(text) <= limit else text[: limit - 1] + "…"


def one_line(text: str, limit: int = 300) -> str:
    """Return the text as one safe line of at most `limit` characters."""
    return clip(" ".join(to_printable(text.strip()[: limit * 4]).split()), limit)


def first_line(text: str, limit: int = 300) -> str:
    return one_line(text.strip().partition("\n")[0], limit)


def last_line(text: str, limit: int = 300) -> str:
    return one_line(text.strip().rpartition("\n")[2], limit)


def alnum_key(text: str) -> str:
    """Reduce text to lower-case letters and digits, so that `Resource caps` equals `resource_caps`."""
    return "".join(filter(str.isalnum, text.casefold()))


def format_count(number: int, noun: str, plural: str = "") -> str:
    """Format a number with its noun: "1 run", "2 runs"."""
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def format_names(names: list[str] | tuple[str, ...], limit: int = 3) -> str:
    """Join the first few names with commas, and say how many more there are."""
    more = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more


def format_usd(usd: float | None, *, partial: bool = False, estimated: bool = False) -> str:
    """Format dollars, or "?" for None. `partial` marks a sum that leaves out runs of unknown cost."""
    if usd is None:
        return "?"
    usd = round(usd, 9)  # sums of the same amounts differ in their last bits, which decide at half a cent
    figure = "<$0.01" if 0 < usd < 0.005 else f"${usd:,.2f}"
    return ("~" if estimated else "") + figure + ("+?" if partial else "")


def abbreviate_count(number: int) -> str:
    """Abbreviate a count: "950", "12k", "1.5M"."""
    if number >= 999_500:
        return f"{number / 1_000_000:.1f}M"
    return f"{number / 1000:.0f}k" if number >= 1000 else str(number)
