import pytest

from lanes.knowledge.edit import add_counts, merge_entries


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"---\nfired: 1  # often\nhelped: '0'\n---\nfired: 7", b"---\nfired: 3  # often\nhelped: '1'\n---\nfired: 7"),
        (
            b"\xef\xbb\xbf---\r\nid: K-1\r\n---\r\n\xff",
            b"\xef\xbb\xbf---\r\nid: K-1\r\nfired: 2\r\nhelped: 1\r\n---\r\n\xff",
        ),
        (b"---\nhelped:\nfired: many\n---\n", b"---\nhelped: 1\nfired: 2\n---\n"),
        (b"---\n{id: K-1}\n---\n", b"---\n{id: K-1}\n---\n"),
        (b"no front matter\n", b"no front matter\n"),
    ],
)
def test_counting_keeps_every_other_byte(before, after):
    assert add_counts(before, (2, 1)) == after


@pytest.mark.parametrize(
    ("before", "after", "current", "merged"),
    [
        ("a", "a\nmine", "a\r\ntheirs", "a\r\ntheirs\r\nmine\r\n"),
        ("", "head\n\nmine\n", "head\n\ntheirs\n", "head\n\ntheirs\nmine\n"),
        ("a\nb\n", "a\nB\n", "a\nb\ntheirs\n", "a\ntheirs\nB\n"),
        ("a\nb\n", "mine\na\n", "a\nb\ntheirs\n", "mine\na\ntheirs\n"),
        ("a\n", "a\na\n", "a\ntheirs\n", "a\ntheirs\na\n"),
    ],
)
def test_lines_merge(before, after, current, merged):
    assert merge_entries(before.encode(), after.encode(), current.encode(), is_index=False).decode() == merged
