"""How a connection reads the result of a call."""

import time
from types import SimpleNamespace

import pytest

from lanes.util.errors import LoopError
from runners.api.work.logs import GetLogPosition
from runners.ssh.address import SshAddress
from runners.ssh.connection import SshConnection
from runners.ssh.messages import RpcResult


def call_answered_with(**result):
    """Make a query that may answer None, over a connection that is never opened."""
    connection = SshConnection(SshAddress("box", "shop"), False, time.time, lambda: None)
    connection._sender = SimpleNamespace(send=lambda call: connection._handle(RpcResult(call.id, **result)))
    return connection.call(GetLogPosition("main", 0))


def test_an_error_with_no_message_is_not_a_success():
    assert call_answered_with(value=None) is None
    with pytest.raises(LoopError):
        call_answered_with(error="")
