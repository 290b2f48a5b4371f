"""SSH addresses, frames, patches, the calls that are accepted, and clock skew."""

import json
import pkgutil
from importlib import import_module
from typing import get_type_hints

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import inspect

import runners.api
from lanes.util import times
from lanes.util.errors import UsageError
from lanes.views.snapshot import Snapshot
from runners.api.base import Query, Request
from runners.ssh import framing, messages
from runners.ssh.address import SshAddress
from runners.ssh.clock_skew import TIMESTAMP_FIELDS, estimate_skew
from runners.ssh.patches import apply_patch, make_patch
from tests.support.frames import frames
from tests.support.samples.history import HOUR, NOW


@pytest.mark.parametrize(
    ("word", "host", "path", "short"),
    [
        ("box:shop", "box", "shop", "box:shop"),
        ("me@box.example.com:~/work/shop/", "me@box.example.com", "work/shop", "box:shop"),
        ("10.0.0.7:/srv/a:b", "10.0.0.7", "/srv/a:b", "10.0.0.7:a:b"),
        ("me@[::1]:~you/shop", "me@[::1]", "~you/shop", "::1:shop"),
        ("box:", "box", "", "box:~"),
        ("box:-rf $(x)", "box", "-rf $(x)", "box:-rf $(x)"),
    ],
)
def test_an_address_is_read_as_scp_reads_it(word, host, path, short):
    address = SshAddress.parse(word, {})
    assert (address.host, address.path, address.short_name) == (host, path, short)
    *_, dashes, destination, line = address.serve_command()
    assert (dashes, destination) == ("--", host.replace("[::1]", "::1"))
    assert line == SshAddress("other", "place").serve_command()[-1]


def test_what_is_no_address_or_a_bad_one():
    assert [SshAddress.parse(word, {}) for word in ("shop", "./a:b", "/a:b", ":b")] == [None] * 4
    for word in ("-oProxyCommand=x:shop", "me@-x:shop", "a b:shop", "$(x):shop", "box\n:shop", "ssh://box:22/shop"):
        with pytest.raises(UsageError):
            SshAddress.parse(word, {})
    with pytest.raises(UsageError, match="--far-program"):
        SshAddress.parse("box:shop", {"": "it's"})
    programs = {"box": "one", "": "other"}
    assert [SshAddress.parse(word, programs).program for word in ("me@box:a", "gpu:a")] == ["one", "other"]


JSON = st.recursive(
    st.none() | st.integers(0, 3) | st.sampled_from(["", "n"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["n", "0", "a"]), inner),
    max_leaves=8,
)


@settings(max_examples=80, deadline=None, database=None)
@given(JSON, JSON, JSON)
def test_a_patch_gives_the_new_value(old, new, same):
    before, after = {"x": [same, old], "y": old}, {"x": [same, new, old], "y": new}
    assert apply_patch(before, json.loads(json.dumps(make_patch(before, after)))) == after
    assert apply_patch(after, make_patch(after, before)) == before


def test_frames_are_found_among_chatter_and_a_garbled_one_is_refused():
    sent = [messages.Greeting("1"), messages.SnapshotError("caf\udce9 ☕")]
    first, both = frames(sent[0]), frames(*sent)
    receiver, stream = (
        framing.FrameReader(messages.ServerMessage),
        b"hi\0\xff" + first + b"a job is done\n" + both[len(first) :],
    )
    assert [message for byte in stream for message in receiver.read(bytes([byte]))] == sent
    assert receiver.noise == b"hi\0\xffa job is done\n"
    with pytest.raises(ValueError, match="garbled"):
        list(framing.FrameReader(messages.ServerMessage).read(first[:14] + b"oops" + first[14:]))


@pytest.mark.parametrize(
    "kind", ["os:system", "runners.api.control:LocalControl", "runners.nothing:Send", "runners.client.multi_repo:No"]
)
def test_only_our_own_operations_are_accepted(kind):
    with pytest.raises(ValueError, match="does not know"):
        messages.decode_call(messages.RpcCall(0, kind, {}))


def test_every_float_that_is_sent_is_known_to_be_a_timestamp_or_not():
    """A new one belongs in TIMESTAMP_FIELDS if it is a timestamp, and otherwise here."""
    amounts = {"cap", "max_diff_kib", "minutes", "roi", "seconds", "spent_before", "target", "ttl", "usd", "value"}
    for module in pkgutil.walk_packages(runners.api.__path__, "runners.api."):
        import_module(module.name)
    queries = Query.__subclasses__()
    roots = [Snapshot, *Request.__subclasses__(), *queries, *(get_type_hints(q.answer)["return"] for q in queries)]
    pending, visited, figures = [("", each) for each in inspect.multi_type_info(roots)], set(), set()
    while pending:
        name, kind = pending.pop()
        assert not isinstance(kind, inspect.CustomType | inspect.AnyType), f"{name} cannot be sent"
        if isinstance(kind, inspect.StructType) and kind.cls not in visited:
            visited.add(kind.cls)
            pending += [(field.name, field.type) for field in kind.fields]
        figures |= {name} if isinstance(kind, inspect.FloatType) else set()
        pending += [(name, each) for each in getattr(kind, "types", ())]
        inner = [getattr(kind, "item_type", None), getattr(kind, "value_type", None), *getattr(kind, "item_types", ())]
        pending += [("", each) for each in inner if each]
    assert figures - amounts - {""} == TIMESTAMP_FIELDS


def test_clocks_are_set_apart_only_when_they_surely_differ(monkeypatch):
    assert estimate_skew(0, sent=100, host_time=101.5, received=100.2) == 0
    assert estimate_skew(0, sent=100, host_time=109, received=110) == 0  # a slow answer proves nothing
    assert estimate_skew(0, sent=100, host_time=400.3, received=100.2) == 300
    monkeypatch.setattr(times, "_viewer_offset", None)
    times.set_viewer_offset(-8 * HOUR)
    assert times.format_clock_time(NOW, NOW) == "00:02"
