"""Which failures of a push will happen again."""

import pytest

from runners.git.push_errors import read_push_error

ATOMIC = " ! [remote rejected] abc -> refs/loop/shared/ledger (atomic transaction failed)\n"
WORKFLOW = "refusing to allow a GitHub App to create or update workflow `ci.yml` without `workflows` permission"


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        (f"To host:shop\n{ATOMIC} ! [remote rejected] main -> main ({WORKFLOW})\n", WORKFLOW),
        ("remote: \nremote: error: GH013: No\n ! [remote rejected] a -> a (declined)\n", "declined; GH013: No"),
        ("remote: Permission to a/b.git denied to bot.\nfatal: 403\n", "Permission to a/b.git denied to bot."),
        (" ! [rejected]        main -> main (non-fast-forward)\n", None),
        (f"{ATOMIC} ! [remote rejected] a -> a (cannot lock ref 'a': is at 1 but expected 2)\n", None),
        (" ! [remote rejected] main -> main (Internal Server Error)\n", None),
        ("fatal: unable to access 'https://host/': Could not resolve host: host\n", None),
    ],
)
def test_only_a_rule_of_the_remote_lasts(output, cause):
    error = read_push_error(output)
    assert (error.text if error.is_lasting else None) == cause
