import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lanes.util.text import abbreviate_count, first_line, format_usd, last_line, one_line, to_printable


@settings(derandomize=True, database=None, deadline=None)
@given(st.text(st.characters() | st.sampled_from("\x1b[]m\x07\x9b\r\n\ud800")))
def test_plain_text_has_no_control_character_but_the_line_end(text):
    assert not {unicodedata.category(letter) for letter in to_printable(text).replace("\n", "")} & {"Cc", "Cs"}
    assert to_printable(to_printable(text)) == to_printable(text)


def test_lines_are_taken_without_their_ends():
    text = " " * 2000 + "[/]one\r\ntwo\r\n"
    assert (first_line(text), last_line(text), one_line(text, 8)) == ("[/]one", "two", "[/]one …")


@pytest.mark.parametrize(("usd", "text"), [(None, "?"), (0, "$0.00"), (0.001, "<$0.01"), (1234.5, "$1,234.50")])
def test_money(usd, text):
    assert format_usd(usd) == text


def test_thousands():
    assert list(map(abbreviate_count, [999, 91_400, 999_999])) == ["999", "91k", "1.0M"]
